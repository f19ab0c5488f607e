// Going to sleep and waking up. tests/jobs/sleep.pml is the model of this protocol.
//
// A sleeper announces itself, looks once more for a reason to stay up, and only then blocks. A
// waker publishes its reason, and then looks for an announcement. All four steps are sequentially
// consistent, so at least one side sees the other, and no wake-up is lost. Whoever changes a seat
// back to SK_AWAKE owns the wake-up: a waker must then signal, and the sleeper must take the
// signal.
//
// A seat lent by the host has no thread to block. It "blocks" by returning from the host's task,
// and is "signalled" by submitting another.
#include "jobs/pool.h"

#include <unistd.h>

static bool is_lent(const sk_seat *seat) {
    return seat->pool->desc.submit && seat->index < seat->pool->workers;
}

static void announce(sk_seat *seat, sk_rest rest) {
    atomic_fetch_add(&seat->pool->sleepers, 1); // first, so that no claim takes it below the truth
    atomic_store(&seat->rest, rest);
}

static bool claim(sk_seat *seat, sk_rest from) {
    if (atomic_load(&seat->rest) != from ||
        !atomic_compare_exchange_strong(&seat->rest, &from, SK_AWAKE))
        return false;
    atomic_fetch_sub(&seat->pool->sleepers, 1);
    return true;
}

static void block(sk_seat *seat) {
    pthread_mutex_lock(&seat->lock);
    while (!seat->signalled) pthread_cond_wait(&seat->wakeup, &seat->lock);
    seat->signalled = false;
    pthread_mutex_unlock(&seat->lock);
    sk_seat_count(seat, SKEIN_SLEEPS, 1);
}

void sk_sleep(sk_seat *seat, skein_group *awaited) {
    sk_rest rest = awaited ? SK_WAITING : SK_IDLE;
    uint64_t waiter = (uint64_t)(seat->index + 1) << SK_WAITER_SHIFT;
    announce(seat, rest);
    bool over = awaited ? !atomic_fetch_add(sk_group_state(awaited), waiter)
                        : atomic_load(&seat->pool->stopping);
    if (!(over || sk_work_in_sight(seat, awaited)) || !claim(seat, rest)) block(seat);
    if (awaited) atomic_fetch_sub(sk_group_state(awaited), waiter);
}

static void lent_task(void *argument) {
    sk_seat *seat = argument;
    skein_pool *pool = seat->pool;
    if (pthread_getspecific(pool->key)) { // the host ran it inside one of our own calls
        announce(seat, SK_IDLE);
    } else {
        pthread_setspecific(pool->key, seat);
        do {
            sk_seat_work(seat);
            announce(seat, SK_IDLE);
        } while (!atomic_load(&pool->stopping) && sk_work_in_sight(seat, NULL) &&
                 claim(seat, SK_IDLE));
        pthread_setspecific(pool->key, NULL);
    }
    sk_pool_release(pool);
}

bool sk_wake(sk_seat *seat, sk_rest from) {
    skein_pool *pool = seat->pool;
    if (!claim(seat, from)) return false;
    if (getpid() != pool->process) return true; // after a fork, the lock may be held for good
    if (from == SK_IDLE && is_lent(seat)) {
        atomic_fetch_add(&pool->owners, 1);
        pool->desc.submit(lent_task, seat, pool->desc.data);
        return true;
    }
    pthread_mutex_lock(&seat->lock);
    seat->signalled = true;
    pthread_mutex_unlock(&seat->lock);
    pthread_cond_signal(&seat->wakeup);
    return true;
}

void sk_wake_one(skein_pool *pool, const sk_seat *near) {
    for (unsigned i = 0; i < pool->workers; i++)
        if (sk_wake(&pool->seats[near ? near->victims[i] : i], SK_IDLE)) return;
    // No worker is free, but the task may descend from a waiter, most likely from its root.
    if (!near) return;
    uint32_t root = near->lineage.root;
    if (root != SK_NO_ROOT && sk_wake(&pool->seats[root], SK_WAITING)) return;
    for (unsigned i = 0; i < pool->workers; i++)
        if (sk_wake(&pool->seats[near->victims[i]], SK_WAITING)) return;
}
