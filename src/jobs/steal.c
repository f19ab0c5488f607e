// Finding work on other threads.
//
// An idle worker takes anything. A waiter takes only its own descendants: the tasks of the group it
// waits for, and what their thieves have spawned since. That bounds its stack and keeps unrelated
// work out from under its locks. A host thread at the outermost level may take all that it started.
#include "base/clock.h"
#include "base/processor.h"
#include "jobs/pool.h"

#include <sched.h>

// Moving a task to another core costs several cache misses on both sides. So a thief lets a task
// lie this long first, and leaves alone those that their owner is about to run anyway. It
// waits longer after each theft that kept it busy too briefly to be worth that.
enum { RIPEN_NS = 400, LONGEST_PAUSE_NS = 3200, WORTH_STEALING_NS = 2000 };

static bool may_run(const sk_seat *seat, const skein_group *awaited, const sk_task *task) {
    return !awaited || task->group == awaited || task->lineage.origin == awaited ||
           (seat->depth == 0 && task->lineage.root == seat->index);
}

bool sk_inbox_put(skein_pool *pool, sk_task task) {
    pthread_mutex_lock(&pool->inbox_lock);
    unsigned count = SK_PEEK(pool->inbox_count); // written under the lock only
    if (count < SK_INBOX_SLOTS) {
        pool->inbox[(pool->inbox_first + count) % SK_INBOX_SLOTS] = task;
        atomic_store(&pool->inbox_count, count + 1); // ordered as in sk_deque_push
    }
    pthread_mutex_unlock(&pool->inbox_lock);
    return count < SK_INBOX_SLOTS;
}

// Looks for a task that the seat may run, and takes it if `taken` is not NULL.
static bool inbox_find(sk_seat *seat, const skein_group *awaited, sk_task *taken) {
    skein_pool *pool = seat->pool;
    if (!atomic_load(&pool->inbox_count)) return false;
    pthread_mutex_lock(&pool->inbox_lock);
    unsigned count = SK_PEEK(pool->inbox_count);
    sk_task *found = NULL;
    for (unsigned i = 0; i < count && !found; i++) {
        sk_task *task = &pool->inbox[(pool->inbox_first + i) % SK_INBOX_SLOTS];
        if (may_run(seat, awaited, task)) found = task;
    }
    if (found && taken) {
        *taken = *found;
        *found = pool->inbox[pool->inbox_first];
        pool->inbox_first = (pool->inbox_first + 1) % SK_INBOX_SLOTS;
        SK_POKE(pool->inbox_count, count - 1);
    }
    pthread_mutex_unlock(&pool->inbox_lock);
    return found;
}

// The nearest deque whose oldest task the seat may run.
static sk_deque *find_victim(sk_seat *seat, const skein_group *awaited, sk_task *task,
                             uint64_t *ticket) {
    skein_pool *pool = seat->pool;
    unsigned seats = pool->workers + atomic_load(&pool->guests_seen);
    for (unsigned i = 0; i < seats; i++) {
        sk_seat *victim = &pool->seats[i < pool->workers ? seat->victims[i] : i];
        if (victim != seat && sk_deque_look(&victim->deque, task, ticket) &&
            may_run(seat, awaited, task))
            return &victim->deque;
    }
    return NULL;
}

bool sk_work_in_sight(sk_seat *seat, const skein_group *awaited) {
    sk_task task;
    uint64_t ticket;
    return find_victim(seat, awaited, &task, &ticket) || inbox_find(seat, awaited, NULL);
}

// Relaxed: the caller looks again, with acquire, before it relies on this.
static bool is_over(const skein_pool *pool, skein_group *awaited) {
    return awaited ? !SK_PEEK(*sk_group_state(awaited)) : SK_PEEK(pool->stopping);
}

static uint64_t pause_until(const skein_pool *pool, skein_group *awaited, uint64_t deadline) {
    uint64_t now;
    do {
        if (pool->crowded)
            sched_yield();
        else
            sk_pause();
        now = sk_now_ns();
    } while (now < deadline && !is_over(pool, awaited));
    return now;
}

bool sk_steal(sk_seat *seat, skein_group *awaited, sk_task *task) {
    const skein_pool *pool = seat->pool;
    uint64_t began = sk_now_ns(), now = began, ticket;
    seat->steal_delay_ns = began - seat->stole_at < WORTH_STEALING_NS
                               ? SK_MIN(2 * seat->steal_delay_ns, LONGEST_PAUSE_NS)
                               : RIPEN_NS;
    uint64_t pause = seat->steal_delay_ns;
    bool found = false;
    while (!found && !is_over(pool, awaited)) {
        found = inbox_find(seat, awaited, task);
        if (found) break;
        sk_deque *victim = find_victim(seat, awaited, task, &ticket);
        if (!victim && now - began >= pool->spin_ns) break;
        now = pause_until(pool, awaited, now + (victim ? seat->steal_delay_ns : pause));
        // Relaxed: a read first spares the owner a write to its line if the task has gone.
        found = victim && SK_PEEK(victim->top) == ticket && sk_deque_take(victim, ticket);
        if (victim && !found) now = pause_until(pool, awaited, now + pause);
        pause = SK_MIN(2 * pause, LONGEST_PAUSE_NS); // each look costs the owners a cache miss
    }
    if (found) seat->stole_at = now;
    sk_seat_count(seat, SKEIN_IDLE_NS, now - began);
    sk_seat_count(seat, SKEIN_STEALS, found);
    return found;
}
