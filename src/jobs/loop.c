// Parallel loops and reductions.
//
// A loop is cut into a share for each thread. A thread eats its own share in bites that shrink as
// the share does, and then bites into the others'. So items return to the thread whose cache holds
// them, and a slow thread or a heavy item leaves no one idle for long.
#include "base/clock.h"
#include "base/error.h"
#include "jobs/pool.h"

enum { MAX_SHARES = 64, BITES_PER_SHARE = 8, SPARES_AFTER_NS = 500000, DEFAULT_LEAVES = 1024 };

typedef struct share {
    _Alignas(SK_LINE) atomic_size_t next;
    size_t end;
} share;

typedef struct loop {
    skein_job_fn *run;
    void *data;
    size_t grain;
    unsigned share_count;
    share *shares;
    atomic_int helpers_wanted;
    int spare_helpers;        // of those, the ones beyond the CPUs
    uint64_t spares_after_ns; // when they may be called
    skein_group helpers;
} loop;

// All accesses to `next` are relaxed: it only deals out items. The group orders their results.
static bool bite(share *share, size_t grain, skein_job *job) {
    size_t next = SK_PEEK(share->next);
    if (next >= share->end) return false;
    size_t size = SK_MAX(grain, (share->end - next) / BITES_PER_SHARE);
    job->begin = atomic_fetch_add_explicit(&share->next, size, memory_order_relaxed);
    job->end = SK_MIN(job->begin + size, share->end);
    return job->begin < share->end;
}

static skein_job_fn help;

// Threads beyond the CPUs only help if the others block, so they are left asleep for a while.
static void call_helper(sk_seat *seat, loop *loop) {
    int wanted = SK_PEEK(loop->helpers_wanted);
    if (wanted <= 0 || (wanted <= loop->spare_helpers && sk_now_ns() < loop->spares_after_ns))
        return;
    if (atomic_fetch_sub_explicit(&loop->helpers_wanted, 1, memory_order_relaxed) > 0)
        sk_seat_spawn(seat, &loop->helpers, help, loop);
}

// Each thread calls one more as it joins and at each bite, so that a large pool starts in
// logarithmic time.
static void take_part(sk_seat *seat, loop *loop) {
    call_helper(seat, loop);
    skein_pool *pool = seat->pool;
    unsigned rank = seat->index < pool->workers ? seat->index + 1 : 0;
    unsigned home = rank * loop->share_count / (pool->workers + 1);
    skein_job job = {.pool = pool, .data = loop->data};
    for (unsigned i = 0; i < loop->share_count; i++)
        while (bite(&loop->shares[(home + i) % loop->share_count], loop->grain, &job)) {
            call_helper(seat, loop);
            sk_seat_call(seat, loop->run, &job);
        }
}

static void help(const skein_job *job) {
    loop *loop = job->data;
    for (unsigned i = 0; i < loop->share_count; i++)
        if (SK_PEEK(loop->shares[i].next) < loop->shares[i].end) {
            take_part(&job->pool->seats[job->worker], loop);
            return;
        }
}

static void share_out(sk_seat *seat, loop *loop, size_t count, unsigned threads) {
    share shares[MAX_SHARES];
    loop->shares = shares;
    loop->share_count = SK_MIN(threads, MAX_SHARES);
    atomic_init(&loop->helpers_wanted, (int)threads - 1);
    loop->spare_helpers = (int)threads - (int)seat->pool->machine.topology.default_threads;
    if (loop->spare_helpers > 0) loop->spares_after_ns = sk_now_ns() + SPARES_AFTER_NS;
    size_t each = count / loop->share_count, extra = count % loop->share_count, begin = 0;
    for (unsigned i = 0; i < loop->share_count; i++) {
        atomic_init(&shares[i].next, begin);
        shares[i].end = begin += each + (i < extra);
    }
    take_part(seat, loop);
    sk_seat_wait(seat, &loop->helpers);
}

void skein_parallel_for(skein_pool *pool, size_t count, size_t grain, skein_job_fn *run,
                        void *data) {
    skein_job whole = {.pool = pool, .data = data, .end = count};
    if (!count) return;
    if (!pool) {
        run(&whole);
        return;
    }
    bool borrowed;
    sk_seat *seat = sk_seat_enter(pool, &borrowed);
    loop loop = {.run = run, .data = data, .grain = SK_MAX(grain, 1)};
    size_t threads = SK_MIN(pool->started + 1, sk_divide_up(count, loop.grain));
    if (threads > 1)
        share_out(seat, &loop, count, (unsigned)threads);
    else
        sk_seat_call(seat, run, &whole);
    sk_seat_leave(seat, borrowed);
}

typedef struct branch {
    const skein_fold_desc *fold;
    size_t begin, end;
    void *result;
} branch;

static void fold_branch(const skein_job *job) {
    const branch *whole = job->data;
    const skein_fold_desc *fold = whole->fold;
    size_t leaves = sk_divide_up(whole->end - whole->begin, fold->grain);
    if (leaves <= 1) {
        memset(whole->result, 0, fold->result_size);
        fold->run(&(skein_job){job->pool, fold->data, whole->begin, whole->end, whole->result,
                               job->worker});
        return;
    }
    _Alignas(SK_LINE) char result[SKEIN_MAX_RESULT];
    size_t middle = whole->begin + leaves / 2 * fold->grain;
    branch left = {fold, whole->begin, middle, whole->result},
           right = {fold, middle, whole->end, result};
    skein_group group = {0};
    skein_spawn(job->pool, &group, fold_branch, &right);
    skein_job here = {.pool = job->pool, .data = &left};
    if (job->pool)
        sk_seat_call(&job->pool->seats[job->worker], fold_branch, &here);
    else
        fold_branch(&here);
    skein_wait(job->pool, &group);
    fold->combine(whole->result, result, fold->data);
}

skein_status skein_parallel_fold(skein_pool *pool, const skein_fold_desc *given, void *result,
                                 skein_error *error) {
    skein_fold_desc fold;
    SKEIN_TRY(SK_DESC_READ(fold, given, error));
    if (!fold.run || !fold.combine)
        return sk_fail(error, SKEIN_INVALID, "a fold needs both `run` and `combine`");
    if (fold.result_size > SKEIN_MAX_RESULT)
        return sk_fail(error, SKEIN_LIMIT, "a fold's result has at most %d bytes, not %zu",
                       SKEIN_MAX_RESULT, fold.result_size);
    if (!fold.grain) fold.grain = SK_MAX(sk_divide_up(fold.count, DEFAULT_LEAVES), 1);
    skein_parallel_for(pool, 1, 1, fold_branch, &(branch){&fold, 0, fold.count, result});
    return SKEIN_OK;
}
