// Ids for the newborn. Until the commands have been applied, a newborn's id is a mark, its parent's
// id and its sibling number. Sorting those gives an order that owes nothing to rows or threads.
#include "sim/sim.h"

enum { SIBLING_BITS = 10 };
#define NEWBORN ((uint64_t)1 << 63)

skein_entity skein_birth(const skein_view *view, size_t row, const skein_parts *sim,
                         uint64_t parent, unsigned sibling) {
    if (sibling >> SIBLING_BITS || row >= view->count) {
        skein_fail(view, "a birth needs a row of the view, and a sibling number below 1,024");
        return (skein_entity){0};
    }
    skein_entity young = skein_defer_clone(view, row, view->entities[row]);
    skein_defer_set(view, row, young, sim->id,
                    &(uint64_t){NEWBORN | parent << SIBLING_BITS | sibling});
    return young;
}

static void find_newborn(const skein_view *view) {
    skein_sim *sim = view->data;
    uint64_t *ids = skein_column(view, 0, 0), any = 0;
    for (size_t row = 0; row < view->count; row++) any |= ids[row];
    if (!(any & NEWBORN)) return;
    sk_keys found = sim->newborn[view->worker]; // a copy, as the workers' lie side by side
    if (!sk_reserve(sk_allocator_of(sim), found, found.count + view->count)) {
        skein_fail(view, "out of memory for the newborn");
        return;
    }
    for (size_t row = 0; row < view->count; row++) {
        found.items[found.count] = (sk_keyed){.key = ids[row], .pointer = &ids[row]};
        found.count += ids[row] >> 63;
    }
    sim->newborn[view->worker] = found;
}

skein_status sk_name_newborn(skein_world *world, void *data) {
    skein_sim *sim = data;
    skein_query *agents;
    size_t seats = skein_pool_seats(sim->parts.pool), count = 0;
    for (size_t i = 0; i < seats; i++) sim->newborn[i].count = 0;
    SKEIN_TRY(sk_agents_query(sim, sim->parts.id, false, &agents));
    SKEIN_TRY(skein_query_spread(agents, sim->parts.pool, find_newborn, sim));
    for (size_t i = 0; i < seats; i++) count += sim->newborn[i].count;
    if (!count) return SKEIN_OK;
    if (!sk_reserve(sk_allocator_of(sim), sim->births, 2 * count))
        return sk_no_memory(&sim->refusal, "the newborn");
    for (size_t i = 0, used = 0; i < seats; used += sim->newborn[i++].count)
        if (sim->newborn[i].count)
            memcpy(sim->births.items + used, sim->newborn[i].items,
                   sim->newborn[i].count * sizeof(sk_keyed));
    const sk_keyed *sorted = sk_radix_sort(sim->births.items, sim->births.items + count, count);
    uint64_t *next = skein_resource(world, sim->next_id), first = *next;
    if ((double)(first + count - 1) > SK_MOST_ID)
        return sk_fail(&sim->refusal, SKEIN_FAILED, "the ids of the newborn would pass 2^53");
    for (size_t i = 0; i < count; i++) {
        if (i && sorted[i].key == sorted[i - 1].key)
            return sk_fail(&sim->refusal, SKEIN_FAILED,
                           "agent %llu has two young with one sibling number",
                           (unsigned long long)((sorted[i].key ^ NEWBORN) >> SIBLING_BITS));
        *(uint64_t *)sorted[i].pointer = first + i;
    }
    *next = first + count;
    return SKEIN_OK;
}
