// Spawning, running and waiting: what a thread does in its seat.
#include "base/processor.h"
#include "jobs/pool.h"

#include <time.h>

static sk_seat *borrow_seat(skein_pool *pool) {
    for (;;) {
        for (unsigned guest = 0; guest < SK_GUEST_SEATS; guest++) {
            sk_seat *seat = &pool->seats[pool->workers + guest];
            // Acquire: we inherit the seat as the last guest left it.
            if (atomic_exchange_explicit(&seat->taken, true, memory_order_acquire)) continue;
            // Sequentially consistent: whoever could see our tasks must know to look here.
            unsigned seen = atomic_load(&pool->guests_seen);
            while (seen <= guest &&
                   !atomic_compare_exchange_weak(&pool->guests_seen, &seen, guest + 1)) {
            }
            return seat;
        }
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}

sk_seat *sk_seat_enter(skein_pool *pool, bool *borrowed) {
    sk_seat *seat = pthread_getspecific(pool->key);
    *borrowed = !seat;
    if (seat) return seat;
    seat = borrow_seat(pool);
    seat->floor = SK_PEEK(seat->deque.bottom);
    seat->lineage = (sk_lineage){NULL, seat->index, sk_float_mode()};
    pthread_setspecific(pool->key, seat);
    return seat;
}

void sk_group_finish_one(skein_pool *pool, skein_group *group) {
    // Sequentially consistent: releases the job's writes, and pairs with the waiter's last look.
    uint64_t state = atomic_fetch_sub(sk_group_state(group), 1), waiter = state >> SK_WAITER_SHIFT;
    if (waiter && (state & SK_JOBS_MASK) == 1) sk_wake(&pool->seats[waiter - 1], SK_WAITING);
}

static inline void call(sk_seat *seat, skein_job_fn *run, const skein_job *job) {
    uint64_t floor = seat->floor;
    seat->floor = SK_PEEK(seat->deque.bottom);
    seat->depth++;
    run(job);
    seat->depth--;
    seat->floor = floor;
}

void sk_seat_call(sk_seat *seat, skein_job_fn *run, skein_job *job) {
    job->worker = seat->index;
    call(seat, run, job);
}

static inline void run_task(sk_seat *seat, const sk_task *task) {
    call(seat, task->run,
         &(skein_job){.pool = seat->pool, .data = task->data, .worker = seat->index});
    sk_group_finish_one(seat->pool, task->group);
}

// A job may spawn into a group that it does not wait for. Whoever ran it sees those tasks done, as
// a waiter elsewhere might not be able to reach them.
static void run_leftovers(sk_seat *seat, uint64_t floor) {
    for (sk_task task; sk_deque_pop(&seat->deque, floor, &task);) run_task(seat, &task);
}

static void run_stolen(sk_seat *seat, const sk_task *task) {
    sk_lineage own = seat->lineage;
    uint32_t own_mode = sk_float_mode(), mode = task->lineage.float_mode;
    uint64_t floor = SK_PEEK(seat->deque.bottom);
    seat->lineage = (sk_lineage){task->group, task->lineage.root, mode};
    if (mode != own_mode) sk_set_float_mode(mode);
    run_task(seat, task);
    run_leftovers(seat, floor);
    if (mode != own_mode) sk_set_float_mode(own_mode);
    seat->lineage = own;
}

void sk_seat_leave(sk_seat *seat, bool borrowed) {
    if (!borrowed) return;
    run_leftovers(seat, seat->floor);
    pthread_setspecific(seat->pool->key, NULL);
    atomic_store_explicit(&seat->taken, false, memory_order_release); // see borrow_seat
}

static inline void count_one_more(skein_group *group) {
    // Relaxed: publishing the task orders this before the decrement of whoever runs it.
    atomic_fetch_add_explicit(sk_group_state(group), 1, memory_order_relaxed);
}

static inline void announce_work(skein_pool *pool, const sk_seat *near) {
    if (atomic_load(&pool->sleepers)) sk_wake_one(pool, near); // see sleep.c for the order
}

void sk_seat_spawn(sk_seat *seat, skein_group *group, skein_job_fn *run, void *data) {
    count_one_more(group);
    sk_task task = {run, data, group, seat->lineage};
    if (sk_deque_push(&seat->deque, task))
        announce_work(seat->pool, seat);
    else
        run_task(seat, &task);
}

static inline bool is_done(skein_group *group) {
    // Acquire: the jobs' writes are ours to read once they are counted off.
    return !atomic_load_explicit(sk_group_state(group), memory_order_acquire);
}

void sk_seat_wait(sk_seat *seat, skein_group *group) {
    while (!is_done(group)) {
        sk_task task;
        if (sk_deque_pop(&seat->deque, seat->floor, &task))
            run_task(seat, &task);
        else if (sk_steal(seat, group, &task))
            run_stolen(seat, &task);
        else if (!is_done(group))
            sk_sleep(seat, group);
    }
}

void sk_seat_work(sk_seat *seat) {
    for (sk_task task; sk_steal(seat, NULL, &task);) run_stolen(seat, &task);
}

static void spawn_from_outside(skein_pool *pool, skein_group *group, skein_job_fn *run,
                               void *data) {
    count_one_more(group);
    sk_task task = {run, data, group, {NULL, SK_NO_ROOT, sk_float_mode()}};
    if (pool->started && sk_inbox_put(pool, task)) {
        announce_work(pool, NULL);
        return;
    }
    bool borrowed;
    sk_seat *seat = sk_seat_enter(pool, &borrowed);
    run_task(seat, &task);
    sk_seat_leave(seat, borrowed);
}

void skein_spawn(skein_pool *pool, skein_group *group, skein_job_fn *run, void *data) {
    sk_seat *seat = pool ? pthread_getspecific(pool->key) : NULL;
    if (seat)
        sk_seat_spawn(seat, group, run, data);
    else if (pool)
        spawn_from_outside(pool, group, run, data);
    else
        run(&(skein_job){.data = data});
}

void skein_wait(skein_pool *pool, skein_group *group) {
    if (!pool) return;
    bool borrowed;
    sk_seat *seat = sk_seat_enter(pool, &borrowed);
    sk_seat_wait(seat, group);
    sk_seat_leave(seat, borrowed);
}
