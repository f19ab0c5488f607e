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
    // Relaxed: it is read once the systems are done. Reading first keeps the line shared.
    if (!atomic_load_explicit(&sim->sim->has_newborn, memory_order_relaxed))
        atomic_store_explicit(&sim->sim->has_newborn, true, memory_order_relaxed);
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
    sk_keys *found = sk_keys_for(sim, view);
    if (!found) return;
    sk_keyed *next = found->items + found->count;
    for (size_t row = 0; row < view->count; row++) {
        *next = (sk_keyed){.key = ids[row], .pointer = &ids[row]};
        next += ids[row] >> 63;
    }
    found->count = (size_t)(next - found->items);
}

static skein_status number_among_ranks(skein_sim *sim, const sk_keyed *sorted, size_t count,
                                       uint64_t first) {
    if (!sk_reserve(sk_allocator_of(sim), sim->luggage, count * sizeof(uint64_t) + 1))
        return sk_no_memory(&sim->refusal, "the newborn");
    uint64_t *places = (uint64_t *)sim->luggage.items;
    for (size_t i = 0; i < count; i++) places[i] = sorted[i].key ^ NEWBORN;
    SKEIN_TRY(sk_keys_to_places(sim, places, count));
    for (size_t i = 0; i < count; i++) *(uint64_t *)sorted[i].pointer = first + places[i];
    return SKEIN_OK;
}

skein_status sk_name_newborn(skein_world *world, void *data) {
    skein_sim *sim = data;
    const sk_keyed *sorted = NULL;
    size_t count = 0;
    if (atomic_exchange(&sim->has_newborn, false))
        SKEIN_TRY(sk_keys_gather(sim, find_newborn, &sorted, &count));
    uint64_t *next = skein_resource(world, sim->next_id), first = *next;
    *next += sk_allreduce_sum(sim->desc.ranks, count);
    if (*next == first) return SKEIN_OK;
    if ((double)(*next - 1) > SK_MOST_ID)
        return sk_fail(&sim->refusal, SKEIN_FAILED, "the ids of the newborn would pass 2^53");
    for (size_t i = 0; i < count; i++) {
        if (i && sorted[i].key == sorted[i - 1].key)
            return sk_fail(&sim->refusal, SKEIN_FAILED,
                           "agent %llu has two young with one sibling number",
                           (unsigned long long)((sorted[i].key ^ NEWBORN) >> SIBLING_BITS));
        *(uint64_t *)sorted[i].pointer = first + i;
    }
    return sim->desc.ranks ? number_among_ranks(sim, sorted, count, first) : SKEIN_OK;
}
