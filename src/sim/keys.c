// Picking agents out on all threads and sorting them by a key; and a key's place among all ranks'.
#include "sim/sim.h"

sk_keys *sk_keys_for(skein_sim *sim, const skein_view *view) {
    sk_keys *found = &sim->finders[view->worker].found;
    if (sk_reserve(sk_allocator_of(sim), *found, found->count + view->count)) return found;
    skein_fail(view, "out of memory for a list of agents");
    return NULL;
}

skein_status sk_keys_gather(skein_sim *sim, skein_view_fn *find, const sk_keyed **sorted,
                            size_t *count) {
    skein_query *agents;
    size_t seats = skein_pool_seats(sim->parts.pool);
    for (size_t i = 0; i < seats; i++) sim->finders[i].found.count = 0;
    SKEIN_TRY(sk_agents_query(sim, sim->parts.id, false, &agents));
    SKEIN_TRY(skein_query_spread(agents, sim->parts.pool, find, sim));
    *count = 0;
    for (size_t i = 0; i < seats; i++) *count += sim->finders[i].found.count;
    if (!sk_reserve(sk_allocator_of(sim), sim->keys, 2 * *count + 1))
        return sk_no_memory(&sim->refusal, "a list of agents");
    for (size_t i = 0, used = 0; i < seats; used += sim->finders[i++].found.count)
        if (sim->finders[i].found.count)
            memcpy(sim->keys.items + used, sim->finders[i].found.items,
                   sim->finders[i].found.count * sizeof(sk_keyed));
    *sorted = sk_sort(NULL, sim->keys.items, sim->keys.items + *count, *count);
    return SKEIN_OK;
}

void sk_keys_release(skein_sim *sim) {
    for (size_t i = 0; sim->finders && i < skein_pool_seats(sim->parts.pool); i++)
        sk_release(sk_allocator_of(sim), sim->finders[i].found);
    sk_release(sk_allocator_of(sim), sim->keys);
}

// Each rank sorts the keys of one range, and answers in the order in which it was asked.
static void answer(skein_ranks *ranks, sk_keyed *asked, size_t count, uint64_t *places) {
    for (size_t from = 0, used = 0; from < ranks->count; from++)
        for (size_t i = 0; i < ranks->in[from].size / sizeof(uint64_t); i++, used++)
            asked[used] =
                (sk_keyed){((const uint64_t *)ranks->in[from].bytes)[i], {used | from << 40}};
    const sk_keyed *sorted = sk_sort(NULL, asked, asked + count, count);
    uint64_t first = 0;
    if (!sk_allgather(ranks, &(uint64_t){count}, sizeof(uint64_t))) return;
    for (unsigned i = 0; i < ranks->rank; i++) first += *(const uint64_t *)ranks->in[i].bytes;
    for (size_t i = 0; i < count; i++) {
        places[sorted[i].index & (((size_t)1 << 40) - 1)] = first + i;
        ranks->out[sorted[i].index >> 40].size += sizeof *places;
    }
    sk_lay_parcels(ranks, places);
    sk_alltoall(ranks);
}

skein_status sk_keys_to_places(skein_sim *sim, uint64_t *keys, size_t count) {
    skein_ranks *ranks = sim->desc.ranks;
    double low = count ? (double)keys[0] : HUGE_VAL,
           high = count ? (double)keys[count - 1] : -HUGE_VAL;
    sk_allreduce_range(ranks, &low, &high);
    for (size_t i = 0; i < count; i++)
        ranks
            ->out[(size_t)fmin(((double)keys[i] - low) / (high - low + 1) * ranks->count,
                               ranks->count - 1)]
            .size += sizeof *keys;
    sk_lay_parcels(ranks, keys);
    if (!sk_alltoall(ranks)) return ranks->failure.status;
    size_t asked = 0;
    for (unsigned i = 0; i < ranks->count; i++) asked += ranks->in[i].size / sizeof *keys;
    size_t size = asked * (2 * sizeof(sk_keyed) + sizeof *keys) + 1;
    sk_keyed *memory = sk_new(sk_allocator_of(sim), size);
    if (!memory) return sk_no_memory(&sim->refusal, "a list of agents");
    answer(ranks, memory, asked, (uint64_t *)(memory + 2 * asked));
    sk_delete(sk_allocator_of(sim), memory, size);
    for (size_t i = 0, used = 0; !ranks->failure.status && i < ranks->count;
         used += ranks->in[i++].size)
        if (ranks->in[i].size) memcpy((char *)keys + used, ranks->in[i].bytes, ranks->in[i].size);
    return ranks->failure.status;
}
