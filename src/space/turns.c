// Shuffled activation: a system that runs once, and calls the user's on one row after another.
#include "space/lottery.h"
#include "space/row_list.h"

#include <skein/contest.h>

typedef struct turns {
    skein_system_desc desc; // the user's
    skein_query *query;     // its terms, and then the id
    uint64_t salt;
    sk_row_list rows;
    SK_ARRAY(sk_keyed) tickets;      // each with the reference to its row; and room to sort them
    size_t sizes[SKEIN_MAX_COLUMNS]; // of a value in each of the user's columns
    sk_arena memory;                 // for the user's data
} turns;

static skein_view users_view(const skein_view *view) {
    skein_view own = *view;
    own.data = ((const turns *)view->data)->desc.data;
    return own;
}

// The rows by ascending ticket; NULL without memory.
static const sk_keyed *shuffle(turns *turns, const skein_view *view) {
    const sk_row_list *rows = &turns->rows;
    if (!sk_reserve(&view->world->allocator, turns->tickets, 2 * rows->count + 1)) return NULL;
    sk_lottery lottery = sk_lottery_for(view, turns->salt);
    sk_keyed *next = turns->tickets.items;
    for (size_t run = 0; run < rows->sheets.count; run++) {
        const uint64_t *ids = (const uint64_t *)sk_columns_of(rows, run)[rows->width - 1];
        for (size_t row = 0, count = rows->sheets.items[run].count; row < count; row++)
            *next++ = (sk_keyed){sk_ticket(lottery, ids[row]), .index = run << SK_CHUNK_BITS | row};
    }
    sk_workers workers = sk_workers_of(view);
    return sk_sort(&workers.parallel, turns->tickets.items, next, rows->count);
}

static void update(const skein_view *outer) {
    turns *turns = outer->data;
    const sk_row_list *rows = &turns->rows;
    if (!sk_row_list_fill(&turns->rows, turns->query)) return;
    const sk_keyed *order = shuffle(turns, outer);
    if (!order) {
        sk_view_fail(outer, SKEIN_NO_MEMORY, "out of memory for a shuffle");
        return;
    }
    const size_t column_count = rows->width - 2; // without the entities and the id
    void *columns[SKEIN_MAX_COLUMNS];
    skein_view view = users_view(outer);
    view.count = 1;
    view.columns = columns;
    view.first_column = turns->query->first_column;
    view.terms = turns->desc.terms;
    for (size_t turn = 0; turn < rows->count; turn++) {
        if (view.context->error.status) return;
        char *const *run = sk_columns_of(rows, order[turn].index >> SK_CHUNK_BITS);
        size_t row = order[turn].index % SK_CHUNK_ROWS;
        view.index = turn;
        view.entities = (const skein_entity *)run[0] + row;
        for (size_t i = 0; i < column_count; i++)
            columns[i] = run[i + 1] ? run[i + 1] + row * turns->sizes[i] : NULL;
        turns->desc.update(&view);
        sk_arena_rewind(&view.context->scratch);
    }
}

static bool condition(const skein_view *view) {
    skein_view own = users_view(view);
    return ((const turns *)view->data)->desc.condition(&own);
}

static void initialize(const skein_view *view) {
    skein_view own = users_view(view);
    ((const turns *)view->data)->desc.initialize(&own);
}

static void release(skein_world *world, turns *turns) {
    skein_query_destroy(turns->query);
    sk_row_list_release(&world->allocator, &turns->rows);
    sk_release(&world->allocator, turns->tickets);
    sk_arena_release(&world->allocator, &turns->memory);
}

static void finalize(const skein_view *view) {
    turns *turns = view->data;
    skein_view own = users_view(view);
    if (turns->desc.finalize) turns->desc.finalize(&own);
    release(view->world, turns);
}

skein_status skein_turns_add(skein_schedule *schedule, skein_component id,
                             const skein_system_desc *given) {
    skein_world *world = schedule->world;
    turns turns = {0};
    SKEIN_TRY(SK_DESC_READ(turns.desc, given, &world->error));
    skein_system_desc desc = turns.desc;
    size_t terms = 0;
    size_t queries = 0;
    while (terms < SKEIN_MAX_TERMS && desc.terms[terms].component.id) terms++;
    while (queries < SKEIN_MAX_LINKS && desc.queries[queries]) queries++;
    if (!desc.name || !desc.update || desc.exclusive || queries == SKEIN_MAX_LINKS)
        return sk_world_fail(world, SKEIN_INVALID,
                             "a system of turns has a name and an update, is not exclusive, and "
                             "lists at most 7 queries");
    SKEIN_TRY(sk_row_list_query(world, desc.terms, terms, id, desc.filter, &turns.query));
    for (const sk_part *part = turns.query->parts; part < turns.query->parts + terms; part++)
        for (size_t i = 0; i < part->component->desc.field_count; i++)
            turns.sizes[part->first_column + i] = part->component->desc.fields[i].size;
    turns.salt = sk_lottery_salt(desc.name);
    bool ok = true;
    if (desc.data_size)
        turns.desc.data =
            sk_arena_copy(&world->allocator, &turns.memory, desc.data, desc.data_size, &ok);

    // The system that the schedule sees has no rows of its own, and runs once.
    memset(desc.terms, 0, sizeof desc.terms);
    desc.size = sizeof desc;
    desc.filter = NULL;
    desc.queries[queries] = turns.query;
    desc.data = &turns;
    desc.data_size = sizeof turns;
    desc.update = update;
    desc.condition = desc.condition ? condition : NULL;
    desc.initialize = desc.initialize ? initialize : NULL;
    desc.finalize = finalize;
    skein_status status =
        ok ? skein_system_add(schedule, &desc) : sk_world_no_memory(world, "a system");
    if (status != SKEIN_OK) release(world, &turns);
    return status;
}
