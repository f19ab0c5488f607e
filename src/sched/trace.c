// Keeping a timed schedule's timeline.
#include "base/clock.h"
#include "sched/schedule.h"

enum { MAX_SPANS = 1 << 20 }; // for each thread; later ones are only counted

void sk_span_record(sk_lane *lane, const sk_system *system, const char *part, bool is_piece,
                    uint64_t began, uint64_t ended) {
    const skein_world *world = lane->schedule->world;
    sk_span span = {system, part, began, ended, world->store.clock.step, is_piece};
    if (lane->spans.count == MAX_SPANS || !sk_push(&world->allocator, lane->spans, span))
        lane->lost_spans++;
}

sk_workers sk_workers_of(const skein_view *view) {
    return (sk_workers){((const sk_lane *)view->context)->schedule->desc.pool, view};
}

typedef struct traced {
    const sk_lane *caller;
    const char *part;
    skein_job_fn *run;
    void *data;
} traced;

static void run_traced(const skein_job *job) {
    const traced *traced = job->data;
    const skein_schedule *schedule = traced->caller->schedule;
    skein_job inner = *job;
    inner.data = traced->data;
    uint64_t began = sk_now_ns();
    traced->run(&inner);
    uint32_t system = traced->caller->context.system;
    sk_span_record(&schedule->lanes[job->worker],
                   system == SK_NO_SYSTEM ? NULL : schedule->order.items[system], traced->part,
                   true, began, sk_now_ns());
}

void sk_loop(sk_workers workers, const char *part, size_t count, size_t grain, skein_job_fn *run,
             void *data) {
    const sk_lane *lane = workers.view ? (const sk_lane *)workers.view->context : NULL;
    if (lane && lane->schedule->desc.timed)
        skein_parallel_for(workers.pool, count, grain, run_traced,
                           &(traced){lane, part, run, data});
    else
        skein_parallel_for(workers.pool, count, grain, run, data);
}
