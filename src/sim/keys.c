// Picking agents out on all threads and sorting them by a key.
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
