// The inside of a pool. A thread needs a seat to run jobs: each worker has one for good, and a host
// thread borrows a guest seat while it is inside a call.
#ifndef SK_POOL_H
#define SK_POOL_H

#include "jobs/deque.h"
#include "jobs/topology.h"

#include <pthread.h>
#include <sys/types.h>

enum { SK_GUEST_SEATS = 16, SK_DEQUE_SLOTS = 512, SK_INBOX_SLOTS = 512, SK_COUNTERS = 3 };
#define SK_NO_ROOT UINT32_MAX

typedef enum sk_rest { SK_AWAKE, SK_IDLE, SK_WAITING } sk_rest;

typedef struct sk_seat {
    sk_deque deque;

    // Written by the seat's thread alone.
    _Alignas(SK_LINE) skein_pool *pool;
    unsigned index;
    unsigned depth;                    // how many jobs are on the thread's stack
    uint64_t floor;                    // tasks below this index were not spawned by the running job
    sk_lineage lineage;                // for the tasks that it spawns
    uint64_t stole_at, steal_delay_ns; // see steal.c
    _Atomic uint64_t counters[SK_COUNTERS];

    _Alignas(SK_LINE) _Atomic sk_rest rest;
    atomic_bool taken; // of a guest seat
    bool signalled;
    pthread_mutex_t lock;
    pthread_cond_t wakeup;
    pthread_t thread;
    uint16_t *victims; // the other workers, nearest first
} sk_seat;

struct skein_pool {
    skein_pool_desc desc;
    sk_seat *seats; // the workers', then the guests'
    unsigned workers, seat_count;
    unsigned started; // workers that the system let us start
    uint64_t spin_ns;
    bool crowded;      // more threads than CPUs, so a spinning thread is in another's way
    pthread_key_t key; // the calling thread's seat
    pid_t process;     // a forked child has the pool but not its threads
    sk_machine machine;
    atomic_uint guests_seen; // no guest seat from this one on has been used
    atomic_uint owners;      // the host, and the tasks that it has not run yet
    atomic_bool stopping;

    _Alignas(SK_LINE) atomic_uint sleepers;

    // Tasks from threads that have no seat.
    _Alignas(SK_LINE) atomic_uint inbox_count;
    pthread_mutex_t inbox_lock;
    unsigned inbox_first;
    sk_task inbox[SK_INBOX_SLOTS];
};

// A group's state is its number of unfinished jobs, and above that the seat of a sleeping waiter,
// counted from 1. In one word, the last job learns whom to wake without touching the group again.
#define SK_WAITER_SHIFT 48
#define SK_JOBS_MASK (((uint64_t)1 << SK_WAITER_SHIFT) - 1)

static inline _Atomic uint64_t *sk_group_state(skein_group *group) {
    return (_Atomic uint64_t *)&group->state; // the public header stays free of _Atomic for C++
}

// Relaxed: only the seat's thread writes, and readers want no more than a recent value.
static inline void sk_seat_count(sk_seat *seat, skein_counter counter, uint64_t more) {
    SK_POKE(seat->counters[counter], SK_PEEK(seat->counters[counter]) + more);
}

// pool.c
void sk_pool_release(skein_pool *pool);

// seat.c. sk_seat_enter finds the calling thread's seat or borrows one, which sk_seat_leave
// returns.
sk_seat *sk_seat_enter(skein_pool *pool, bool *borrowed);
void sk_seat_leave(sk_seat *seat, bool borrowed);
void sk_seat_spawn(sk_seat *seat, skein_group *group, skein_job_fn *run, void *data);
void sk_seat_call(sk_seat *seat, skein_job_fn *run, skein_job *job);
void sk_seat_wait(sk_seat *seat, skein_group *group);
void sk_seat_work(sk_seat *seat); // returns when no work has turned up for a while
void sk_group_finish_one(skein_pool *pool, skein_group *group);

// steal.c. `awaited` is the group that the seat waits for, or NULL if any task will do.
bool sk_inbox_put(skein_pool *pool, sk_task task);
bool sk_work_in_sight(sk_seat *seat, const skein_group *awaited);
bool sk_steal(sk_seat *seat, skein_group *awaited, sk_task *task);

// sleep.c
void sk_sleep(sk_seat *seat, skein_group *awaited);
bool sk_wake(sk_seat *seat, sk_rest from);
void sk_wake_one(skein_pool *pool, const sk_seat *near);

#endif
