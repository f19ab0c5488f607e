// Finding work in other workers' deques and in the inbox.
//
// An idle worker takes any task. A waiter takes only its own descendants: the tasks of the group it
// waits for, and those that their thieves have spawned since. That bounds its stack, and keeps
// unrelated work from running under its locks. A host's thread that is inside no job may take any
// task that descends from its call.
#include "base/clock.h"
#include "base/processor.h"
#include "jobs/pool.h"

#include <sched.h>

// Moving a task to another core costs several cache misses on both sides. So a thief that has seen
// a task waits before it takes it, and misses those that their owner was about to run anyway. The
// delay doubles after each stolen task that ran too briefly to be worth moving.
enum { SHORTEST_DELAY_NS = 400, LONGEST_DELAY_NS = 3200, WORTH_STEALING_NS = 2000 };

static bool may_run(const sk_worker *worker, const skein_group *awaited, const sk_task *task) {
    if (!awaited) return true;
    if (task->group == awaited || task->lineage.origin == awaited) return true;
    return worker->depth == 0 && task->lineage.root == worker->index;
}

// ---- The inbox. Accesses to its count are relaxed where the lock orders them. ----

static sk_task *inbox_at(skein_pool *pool, unsigned position) {
    return &pool->inbox[(pool->inbox_first + position) % SK_INBOX_SLOTS];
}

bool sk_inbox_put(skein_pool *pool, sk_task task) {
    pthread_mutex_lock(&pool->inbox_lock);
    unsigned count = SK_LOAD_RELAXED(pool->inbox_count);
    SK_ASSERT(count <= SK_INBOX_SLOTS);
    bool has_room = count < SK_INBOX_SLOTS;
    if (has_room) {
        *inbox_at(pool, count) = task;
        // Sequentially consistent, as a reason to stay awake; see sleep.c.
        atomic_store(&pool->inbox_count, count + 1);
    }
    pthread_mutex_unlock(&pool->inbox_lock);
    return has_room;
}

// Looks for a task that the worker may run, and moves it to `taken` unless that is NULL.
static bool inbox_find(sk_worker *worker, const skein_group *awaited, sk_task *taken) {
    skein_pool *pool = worker->pool;
    // Sequentially consistent, as part of a sleeper's last look; see sleep.c.
    if (atomic_load(&pool->inbox_count) == 0) return false;
    pthread_mutex_lock(&pool->inbox_lock);
    unsigned count = SK_LOAD_RELAXED(pool->inbox_count);
    unsigned position = 0;
    while (position < count && !may_run(worker, awaited, inbox_at(pool, position))) position++;
    bool found = position < count;
    if (found && taken) {
        *taken = *inbox_at(pool, position);
        *inbox_at(pool, position) = *inbox_at(pool, 0); // the oldest task fills the gap
        pool->inbox_first = (pool->inbox_first + 1) % SK_INBOX_SLOTS;
        SK_STORE_RELAXED(pool->inbox_count, count - 1);
    }
    pthread_mutex_unlock(&pool->inbox_lock);
    return found;
}

// ---- Deques ----

// The nearest deque whose oldest task the worker may run. It gives that task, and its index.
static sk_deque *find_victim(sk_worker *worker, const skein_group *awaited, sk_task *task,
                             uint64_t *top) {
    skein_pool *pool = worker->pool;
    // Sequentially consistent, as part of a sleeper's last look; see sleep.c.
    unsigned count = pool->residents + atomic_load(&pool->guests_used);
    SK_ASSERT(count <= pool->worker_count);
    for (unsigned i = 0; i < count; i++) {
        sk_worker *victim = &pool->workers[i < pool->residents ? worker->victims[i] : i];
        if (victim == worker || !sk_deque_look(&victim->deque, task, top)) continue;
        if (may_run(worker, awaited, task)) return &victim->deque;
    }
    return NULL;
}

bool sk_can_steal(sk_worker *worker, const skein_group *awaited) {
    sk_task task;
    uint64_t top;
    return find_victim(worker, awaited, &task, &top) || inbox_find(worker, awaited, NULL);
}

// Whether the group is done, or for an idle worker whether the pool is stopping.
static bool should_stop_looking(const skein_pool *pool, skein_group *awaited) {
    // Relaxed: the caller loads these again, with acquire, before it relies on them.
    if (awaited) return SK_LOAD_RELAXED(*sk_group_state(awaited)) == 0;
    return SK_LOAD_RELAXED(pool->stopping);
}

// Gives the time at which it stopped.
static uint64_t spin_until(const skein_pool *pool, skein_group *awaited, uint64_t deadline) {
    uint64_t now;
    do {
        if (pool->oversubscribed)
            sched_yield();
        else
            sk_pause();
        now = sk_now_ns();
    } while (now < deadline && !should_stop_looking(pool, awaited));
    return now;
}

static uint64_t doubled(uint64_t delay) {
    return SK_MIN(2 * delay, LONGEST_DELAY_NS);
}

// `*now` is the time, and is kept up to date.
static bool look_for_task(sk_worker *worker, skein_group *awaited, sk_task *task, uint64_t *now) {
    const skein_pool *pool = worker->pool;
    const uint64_t give_up_at = *now + pool->spin_ns;
    uint64_t backoff = worker->steal_delay_ns; // grows, as each look costs the owners a cache miss
    while (!should_stop_looking(pool, awaited)) {
        if (inbox_find(worker, awaited, task)) return true;
        uint64_t top;
        sk_deque *victim = find_victim(worker, awaited, task, &top);
        if (victim) {
            *now = spin_until(pool, awaited, *now + worker->steal_delay_ns);
            // Relaxed: only a hint, which spares the owner a write to its cache line.
            bool still_there = SK_LOAD_RELAXED(victim->top) == top;
            if (still_there && sk_deque_take(victim, top)) return true;
        } else if (*now >= give_up_at) {
            return false;
        }
        *now = spin_until(pool, awaited, *now + backoff);
        backoff = doubled(backoff);
    }
    return false;
}

bool sk_steal(sk_worker *worker, skein_group *awaited, sk_task *task) {
    const uint64_t began = sk_now_ns();
    bool last_was_brief = began - worker->last_steal_ns < WORTH_STEALING_NS;
    worker->steal_delay_ns = last_was_brief ? doubled(worker->steal_delay_ns) : SHORTEST_DELAY_NS;
    uint64_t now = began;
    bool found = look_for_task(worker, awaited, task, &now);
    if (found) worker->last_steal_ns = now;
    sk_worker_count(worker, SKEIN_IDLE_NS, now - began);
    sk_worker_count(worker, SKEIN_STEALS, found);
    return found;
}
