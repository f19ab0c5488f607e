// When each system last ran. The world's store keeps that, so that a snapshot rewinds it.
#include "sched/schedule.h"

#define VACANT 0 // the key of a removed system's entry

static sk_last_run *find(const sk_store *store, uint64_t key) {
    SK_EACH (sk_last_run, run, store->last_runs)
        if (run->key == key) return run;
    return NULL;
}

static sk_last_run *add(skein_world *world, uint64_t key) {
    sk_store *store = &world->store;
    if (!find(store, VACANT) &&
        !sk_push(&world->allocator, store->last_runs, (sk_last_run){VACANT}))
        return NULL;
    sk_last_run *run = find(store, VACANT);
    *run = (sk_last_run){key, store->clock.step, sk_time_of(store->clock)};
    return run;
}

bool sk_last_run_find(skein_world *world, sk_system *system) {
    const sk_last_run *run = find(&world->store, system->key);
    if (!run) run = add(world, system->key);
    if (run) system->last_run = (size_t)(run - world->store.last_runs.items);
    return run;
}

// The entry stays, as the plans of other schedules hold the indices of those after it.
void sk_last_run_forget(skein_world *world, const sk_system *system) {
    sk_last_run *run = find(&world->store, system->key);
    if (run) run->key = VACANT;
}
