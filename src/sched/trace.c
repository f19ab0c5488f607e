// Keeping a timed schedule's trace, and the parallel loops inside systems, which show in it.
#include "base/clock.h"
#include "sched/schedule.h"

enum { MAX_EVENTS = 1 << 20 }; // for each thread; later ones are only counted

uint64_t sk_trace(sk_thread_state *thread, sk_trace_event event) {
    const skein_world *world = thread->schedule->world;
    event.ended = sk_now_ns();
    event.step = world->store.clock.step;
    if (thread->events.count == MAX_EVENTS || !sk_push(&world->allocator, thread->events, event))
        thread->lost_events++;
    return event.ended;
}

void sk_trace_forget(const skein_schedule *schedule, const sk_system *system) {
    for (size_t i = 0; i < schedule->thread_count; i++) {
        sk_thread_state *thread = &schedule->threads[i];
        size_t kept = 0;
        SK_EACH (const sk_trace_event, event, thread->events)
            if (event->system != system) thread->events.items[kept++] = *event;
        thread->events.count = kept;
    }
}

typedef struct traced_loop {
    const skein_schedule *schedule;
    const sk_system *system;
    const char *label;
    skein_job_fn *run;
    void *data;
} traced_loop;

static void run_traced(const skein_job *job) {
    const traced_loop *loop = job->data;
    skein_job inner = *job;
    inner.data = loop->data;
    sk_trace_event event = {
        .system = loop->system, .label = loop->label, .began = sk_now_ns(), .is_piece = true};
    loop->run(&inner);
    sk_trace(&loop->schedule->threads[job->worker], event);
}

void sk_loop(sk_workers workers, const char *label, size_t count, size_t grain, skein_job_fn *run,
             void *data) {
    const skein_schedule *schedule = workers.view ? sk_thread_of(workers.view)->schedule : NULL;
    if (!schedule || !schedule->desc.timed) {
        skein_parallel_for(workers.pool, count, grain, run, data);
        return;
    }
    traced_loop loop = {.schedule = schedule, .label = label, .run = run, .data = data};
    uint32_t system = workers.view->context->system;
    if (system != SK_NO_SYSTEM) loop.system = schedule->order.items[system];
    skein_parallel_for(workers.pool, count, grain, run_traced, &loop);
}

typedef struct range_loop {
    sk_range_fn *body;
    void *data;
} range_loop;

static void run_range(const skein_job *job) {
    const range_loop *loop = job->data;
    loop->body(loop->data, job->begin, job->end);
}

static void run_parallel(const sk_parallel *parallel, const char *label, size_t count, size_t grain,
                         sk_range_fn *body, void *data) {
    sk_loop(*(const sk_workers *)parallel, label, count, grain, run_range,
            &(range_loop){body, data});
}

sk_workers sk_workers_of_pool(skein_pool *pool) {
    return (sk_workers){.parallel = {.run = run_parallel, .threads = skein_pool_threads(pool)},
                        .pool = pool};
}

sk_workers sk_workers_of(const skein_view *view) {
    sk_workers workers = sk_workers_of_pool(sk_thread_of(view)->schedule->desc.pool);
    workers.view = view;
    return workers;
}
