// Copying a batch of agents out of their rows, finishing them, and copying them back.
#include "space/search.h"

_Static_assert(SKEIN_SHEET == SK_CHUNK_ROWS, "rules decode references too");

sk_desk *sk_desk_of(const sk_search *search, unsigned worker) {
    sk_desk *desk = (sk_desk *)(search->desks + worker * search->desk_size);
    if (desk->batch.self) return desk;
    const skein_search_desc *desc = &search->desc;
    const sk_row_list *roster = &search->seekers.sorter.roster;
    desk->batch = (skein_batch){desc->data,
                                search->targets->records.items,
                                desk->columns,
                                desk->columns + desc->rule->self_size * SKEIN_PITCH,
                                desk->neighbors,
                                desk->own,
                                desk->refs,
                                roster->columns.items + roster->width - 1,
                                roster->width,
                                0,
                                search->view->seed,
                                search->view->step,
                                desc->nearest ? HUGE_VAL : desc->radius,
                                desc->box};
    desk->guess = 0;
    desk->pairs = desk->most = 0;
    desk->fewest = UINT32_MAX;
    return desk;
}

bool sk_desks_prepare(sk_search *search, const skein_view *view) {
    const skein_rule *rule = search->desc.rule;
    search->desk_count = skein_pool_seats(sk_workers_of(view).pool);
    search->desk_size =
        sk_round_up(sizeof(sk_desk) + (rule->self_size + rule->sum_size) * SKEIN_PITCH, SK_LINE);
    if (!search->desks)
        search->desks = sk_new(&view->world->allocator, search->desk_count * search->desk_size);
    for (size_t i = 0; search->desks && i < search->desk_count; i++)
        ((sk_desk *)(search->desks + i * search->desk_size))->batch.self =
            NULL; // not used yet in this run
    return search->desks;
}

// Between the rows and the desk, for `words` words from `first` on.
SKEIN_INLINE void transfer_words(const sk_row_list *roster, sk_desk *desk, size_t first,
                                 size_t words, size_t size, bool back) {
    char *const *sheets = roster->columns.items + 1 + first;
    char *values = desk->columns + first * SKEIN_PITCH * size;
    for (size_t i = 0, count = desk->batch.count, width = roster->width; i < count; i++) {
        size_t ref = desk->refs[i];
        char *const *columns = sheets + (ref >> SK_CHUNK_BITS) * width;
        for (size_t word = 0; word < words; word++) {
            char *cell = columns[word] + ref % SK_CHUNK_ROWS * size,
                 *value = values + (word * SKEIN_PITCH + i) * size;
            memcpy(back ? cell : value, back ? value : cell, size);
        }
    }
}

// For the words in `which`, as many at a time as it can.
SKEIN_INLINE void transfer(const sk_search *search, sk_desk *desk, uint32_t which, size_t size,
                           bool back) {
    const sk_row_list *roster = &search->seekers.sorter.roster;
    for (size_t first = 0, words; which >> first; first += words) {
        uint32_t rest = which >> first;
        words = (rest & 15) == 15 ? 4 : (rest & 3) == 3 ? 2 : 1;
        if (words == 4)
            transfer_words(roster, desk, first, 4, size, back);
        else if (words == 2)
            transfer_words(roster, desk, first, 2, size, back);
        else if (rest & 1)
            transfer_words(roster, desk, first, 1, size, back);
    }
}

// The records are in order, and were just written; the rows are neither.
SKEIN_INLINE void transpose(sk_desk *desk, const char *records, size_t words, size_t size) {
    char *restrict columns = desk->columns;
    for (size_t i = 0, count = desk->batch.count; i < count; i++)
        for (size_t word = 0; word < words; word++)
            memcpy(columns + (word * SKEIN_PITCH + i) * size, records + (i * words + word) * size,
                   size);
}

static void load_self(const sk_search *search, sk_desk *desk, size_t first) {
    size_t words = search->self_words, size = search->desc.rule->real_size;
    const char *records =
        search->mirrored ? search->seekers.records.items + first * words * size : NULL;
    if (records && size == sizeof(float) && words == 4)
        transpose(desk, records, 4, sizeof(float));
    else if (records && size == sizeof(float))
        transpose(desk, records, words, sizeof(float));
    else if (records)
        transpose(desk, records, words, sizeof(double));
    else if (size == sizeof(float))
        transfer(search, desk, (1u << words) - 1, sizeof(float), false);
    else
        transfer(search, desk, (1u << words) - 1, sizeof(double), false);
}

void sk_desk_load(const sk_search *search, sk_desk *desk, const sk_entry *entries, size_t count) {
    const sk_row_list *roster = &search->seekers.sorter.roster;
    const sk_strips *targets = search->targets;
    const sk_sorter *seen = &targets->sorter;
    desk->batch.count = count;
    uint32_t first = targets == &search->seekers && !targets->mapped
                         ? (uint32_t)(entries - seen->entries.items)
                         : (uint32_t)INT32_MAX + 1;
    for (uint32_t i = 0; i < count; i++) {
        desk->refs[i] = entries[i].ref;
        desk->own[i] = first + i; // or past all slots
    }

    for (size_t i = 0; targets->mapped && i < count; i++) {
        skein_entity entity = sk_row_list_entity(roster, desk->refs[i]);
        uint32_t slot = targets->slots.items[sk_index_of(entity)]; // stale if it is no target
        if (slot < seen->entries.count &&
            sk_row_list_entity(&seen->roster, seen->entries.items[slot].ref).bits == entity.bits)
            desk->own[i] = slot;
    }
    load_self(search, desk, first);
}

void sk_desk_clear(const sk_search *search, sk_desk *desk) {
    size_t size = search->desc.rule->real_size;
    for (size_t offset = 0; offset < search->desc.rule->sum_size; offset += size)
        memset((char *)desk->batch.sums + offset * SKEIN_PITCH, 0, desk->batch.count * size);
    memset(desk->neighbors, 0, desk->batch.count * sizeof *desk->neighbors);
}

void sk_desk_finish(const sk_search *search, sk_desk *desk, const skein_kernels *kernels) {
    kernels->finish(&desk->batch);
    if (search->desc.rule->real_size == sizeof(float))
        transfer(search, desk, search->written, sizeof(float), true);
    else
        transfer(search, desk, search->written, sizeof(double), true);
    uint64_t pairs = 0;
    int32_t fewest = INT32_MAX, most = 0;
    const uint32_t last_own = (uint32_t)(search->own_sheets << SK_CHUNK_BITS) - 1;
    for (size_t i = 0, count = search->own_sheets ? desk->batch.count : 0; i < count; i++) {
        uint32_t ghost = -(uint32_t)(desk->refs[i] > last_own), met = desk->neighbors[i] & ~ghost;
        pairs += met;
        fewest = SK_MIN(fewest, (int32_t)(met | ghost >> 1));
        most = SK_MAX(most, (int32_t)met);
    }
    desk->pairs += pairs;
    desk->fewest = SK_MIN(desk->fewest, (uint32_t)fewest);
    desk->most = SK_MAX(desk->most, (uint32_t)most);
}

skein_total sk_desks_total(const sk_search *search) {
    skein_total total = {0, HUGE_VAL, -HUGE_VAL, search->own_seekers};
    uint64_t pairs = 0;
    for (size_t i = 0; total.count && i < search->desk_count; i++) {
        const sk_desk *desk = (const sk_desk *)(search->desks + i * search->desk_size);
        if (!desk->batch.self) continue;
        pairs += desk->pairs;
        total.min = SK_MIN(total.min, desk->fewest);
        total.max = SK_MAX(total.max, desk->most);
    }
    total.sum = (double)pairs;
    return total;
}
