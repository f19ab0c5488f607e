// Contests: sorting the claims by target, and then by a ticket that each agent draws.
#include "space/sorter.h"

#include <skein/space.h>

enum { KEY_BITS = 24, MOST_TARGET_BITS = 12, BUCKET_SIZE = 2048 };

typedef enum claim_kind { NUMBER, CELL, ENTITY } claim_kind;

typedef struct contest {
    skein_standings standings; // first, so that it leads here
    skein_contest_desc desc;
    claim_kind kind;
    const skein_world *world;
    skein_component resource;
    skein_query *query;
    sk_sorter sorter;
    SK_ARRAY(uint32_t) starts;
    int target_bits; // a bucket has 2^this targets; the rest of a key is the ticket's top
    uint64_t salt, version;
    _Atomic uint64_t stray; // the lowest id, counted from 1, that claims what is not there
} contest;

// Negative for no claim, and at least standings.targets for one that is out of range.
SKEIN_INLINE int64_t target_of(const contest *contest, char *const *columns, size_t row,
                               claim_kind kind) {
    if (kind == ENTITY) {
        skein_entity entity = ((const skein_entity *)columns[1])[row];
        return sk_record_of(contest->world, entity) ? (int64_t)sk_index_of(entity) : -1;
    }
    int64_t x = ((const int32_t *)columns[1])[row], width = contest->desc.lattice.width;
    if (kind == NUMBER) return x;
    int64_t y = ((const int32_t *)columns[2])[row];
    return (x | y) < 0 ? -1 : x < width ? y * width + x : INT64_MAX;
}

static void note_stray(contest *contest, uint64_t id) {
    uint64_t lowest = atomic_load(&contest->stray);
    while ((!lowest || id + 1 < lowest) &&
           !atomic_compare_exchange_weak(&contest->stray, &lowest, id + 1)) {
    }
}

SKEIN_INLINE void classify_as(const sk_sorter *sorter, size_t sheet, sk_entry *restrict entries,
                              claim_kind kind) {
    contest *contest = sorter->data;
    char *const *columns = sk_columns_of(&sorter->roster, sheet);
    const uint64_t *ids = (const uint64_t *)columns[sorter->roster.width - 1];
    uint32_t *ranks = contest->desc.rank.id ? (uint32_t *)columns[sorter->roster.width - 2] : NULL;
    int bits = contest->target_bits;
    for (size_t row = 0, count = sorter->roster.sheets.items[sheet].count; row < count; row++) {
        int64_t target = target_of(contest, columns, row, kind);
        if ((uint64_t)target < contest->standings.targets) {
            uint64_t key = (uint64_t)target << (KEY_BITS - bits) |
                           sk_ticket(sorter->lottery, ids[row]) >> (64 - KEY_BITS + bits);
            entries[row] = (sk_entry){(float)(int32_t)(key & ((1 << KEY_BITS) - 1)),
                                      (uint32_t)(key >> KEY_BITS)};
            continue;
        }
        entries[row].ref = (uint32_t)sorter->bucket_count;
        if (ranks) ranks[row] = SKEIN_NO_RANK;
        if (target >= 0) note_stray(contest, ids[row]);
    }
}

static void classify(const sk_sorter *sorter, size_t sheet, sk_entry *entries) {
    claim_kind kind = ((const contest *)sorter->data)->kind;
    if (kind == CELL)
        classify_as(sorter, sheet, entries, CELL);
    else
        classify_as(sorter, sheet, entries, kind);
}

static void award(const sk_sorter *sorter, size_t index) {
    const contest *contest = sorter->data;
    const sk_entry *entries = sorter->entries.items;
    sk_bucket bucket = sorter->buckets.items[index];
    size_t first = index << contest->target_bits,
           count = SK_MIN((size_t)1 << contest->target_bits, contest->standings.targets - first);
    int shift = KEY_BITS - contest->target_bits;
    uint32_t *restrict starts = memset(contest->starts.items + first, 0, count * sizeof *starts);
    for (uint32_t slot = bucket.begin; slot < bucket.end; slot++) {
        uint32_t rank = starts[(int32_t)entries[slot].key >> shift]++;
        if (contest->desc.rank.id)
            *(uint32_t *)sk_row_list_value(&sorter->roster, entries[slot].ref,
                                           sorter->roster.width - 2, sizeof rank) = rank;
    }
    for (uint32_t i = 0, start = bucket.begin; i < count; i++) {
        uint32_t claims = starts[i];
        starts[i] = start;
        start += claims;
    }
}

static void update(const skein_view *view) {
    contest *contest = view->data;
    sk_sorter *sorter = &contest->sorter;
    const skein_standings **published = skein_resource(view->world, contest->resource);
    *published = NULL;
    if (!sk_row_list_fill(&sorter->roster, contest->query)) return;
    size_t targets =
        contest->kind == ENTITY ? view->world->store.records.count : contest->desc.targets;
    contest->standings.targets = targets;
    contest->target_bits = MOST_TARGET_BITS;
    while (contest->target_bits &&
           (sorter->roster.count << contest->target_bits) > BUCKET_SIZE * targets)
        contest->target_bits--;
    sorter->bucket_count = sk_divide_up(SK_MAX(targets, 1), (size_t)1 << contest->target_bits);
    sorter->lottery = sk_lottery_for(view, contest->salt);
    sorter->data = contest;
    contest->stray = 0;
    if (!sk_reserve(&view->world->allocator, contest->starts, targets + 1) ||
        !sk_sorter_run(sorter, &view->world->allocator, sk_workers_of(view))) {
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for a contest over %zu targets",
                     targets);
        return;
    }
    if (contest->stray)
        sk_view_fail(view, SKEIN_FAILED, "agent %llu claims something outside the %zu targets",
                     (unsigned long long)contest->stray - 1, targets);
    contest->starts.items[targets] = (uint32_t)sorter->entries.count;
    contest->standings.starts = contest->starts.items;
    contest->version = view->world->version;
    *published = &contest->standings;
}

static void finalize(const skein_view *view) {
    contest *contest = view->data;
    const skein_standings **published = skein_resource(view->world, contest->resource);
    if (published) *published = NULL;
    skein_query_destroy(contest->query);
    sk_sorter_release(&view->world->allocator, &contest->sorter);
    sk_release(&view->world->allocator, contest->starts);
}

static skein_status check(skein_world *world, contest *contest) {
    skein_contest_desc *desc = &contest->desc;
    if (sk_has_fields(world, desc->claim, SKEIN_ENTITY, 1))
        contest->kind = ENTITY;
    else if (sk_has_fields(world, desc->claim, SKEIN_I32, 2))
        contest->kind = CELL;
    else if (!sk_has_fields(world, desc->claim, SKEIN_I32, 1))
        return sk_world_fail(world, SKEIN_INVALID,
                             "contest '%s': a claim is one or two int32_t, or one entity",
                             desc->name);
    if (contest->kind == CELL)
        desc->targets = desc->lattice.width > 0 && desc->lattice.height > 0
                            ? skein_cell_count(desc->lattice)
                            : 0;
    if (contest->kind != ENTITY && (!desc->targets || desc->targets > INT32_MAX))
        return sk_world_fail(world, SKEIN_INVALID,
                             "contest '%s' needs from 1 to 2^31 - 1 targets or cells", desc->name);
    if (desc->rank.id && !sk_has_fields(world, desc->rank, SKEIN_U32, 1))
        return sk_world_fail(world, SKEIN_INVALID, "contest '%s': a rank is one uint32_t",
                             desc->name);
    return SKEIN_OK;
}

skein_status skein_contest_add(skein_schedule *schedule, const skein_contest_desc *given,
                               skein_component *standings) {
    skein_world *world = schedule->world;
    contest contest = {.world = world,
                       .sorter = {.classify = classify, .sorted = award, .by_ticket = true}};
    const skein_contest_desc *desc = &contest.desc;
    SKEIN_TRY(SK_DESC_READ(contest.desc, given, &world->error));
    if (!desc->name) return sk_world_fail(world, SKEIN_INVALID, "a contest needs a name");
    SKEIN_TRY(check(world, &contest));
    // As a host-owned resource, the pointer to the standings stays out of hashes and snapshots.
    SKEIN_TRY(skein_component_register(
        world, SKEIN_DESC(component, .name = desc->name, .host_owned = true), &contest.resource));
    const skein_term terms[] = {{desc->claim, SKEIN_READ}, {desc->rank, SKEIN_WRITE}};
    SKEIN_TRY(sk_row_list_query(world, terms, desc->rank.id ? 2 : 1, desc->id, desc->filter,
                                &contest.query));
    contest.salt = sk_hash(desc->name, strlen(desc->name), 0);
    skein_status status = skein_system_add(
        schedule,
        SKEIN_DESC(system, .name = desc->name, .update = update, .finalize = finalize,
                   .data = &contest, .data_size = sizeof contest, .phase = desc->phase,
                   .queries = {contest.query}, .resources = {{contest.resource, SKEIN_WRITE}}));
    if (status != SKEIN_OK)
        skein_query_destroy(contest.query);
    else if (standings)
        *standings = contest.resource;
    return status;
}

const skein_standings *skein_standings_of(const skein_world *world, skein_component standings) {
    const skein_standings **published = skein_resource(world, standings);
    return published ? *published : NULL;
}

skein_entity skein_claimant(const skein_standings *standings, size_t target, uint32_t rank) {
    const contest *contest = (const struct contest *)standings;
    if (rank >= skein_claims(standings, target) || contest->version != contest->world->version)
        return (skein_entity){0};
    return sk_row_list_entity(&contest->sorter.roster,
                              contest->sorter.entries.items[standings->starts[target] + rank].ref);
}
