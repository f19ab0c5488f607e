// Loops, folds, graphs, nesting, and pools in difficult surroundings.
#include "support/fixture.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void count_visits(const skein_job *job) {
    for (size_t i = job->begin; i < job->end; i++) ((atomic_int *)job->data)[i]++;
}

static bool visits_each_once(skein_pool *pool, size_t count, size_t grain) {
    atomic_int *visits = calloc(count + 1, sizeof *visits);
    skein_parallel_for(pool, count, grain, count_visits, visits);
    bool once = !visits[count];
    for (size_t i = 0; i < count; i++) once &= visits[i] == 1;
    free(visits);
    return once;
}

TEST(jobs, a_loop_visits_each_item_once_and_allocates_nothing) {
    const size_t counts[] = {0, 1, 2, 3, 4, 7, 8, 9, 1023, 1025, 100003};
    EACH_THREAD_COUNT (threads) {
        skein_pool *pool = new_pool(threads);
        size_t calls = memory.calls;
        for (size_t i = 0; i < 11; i++)
            CHECK(visits_each_once(pool, counts[i], 0) && visits_each_once(pool, counts[i], 100));
        CHECK(memory.calls == calls);
    }
    CHECK(visits_each_once(NULL, 1000, 7));
}

static void add_mixed(const skein_job *job) {
    for (size_t i = job->begin; i < job->end; i++)
        *(double *)job->result += ldexp((double)(scramble(i) % 1000) - 500, (int)(i % 90));
    dawdle();
}

static void add_results(void *left, const void *right, void *data) {
    (void)data;
    *(double *)left += *(const double *)right;
}

TEST(jobs, a_fold_has_the_same_bits_with_any_pool) {
    const skein_fold_desc *fold = SKEIN_DESC(fold, .count = 1000000, .result_size = sizeof(double),
                                             .run = add_mixed, .combine = add_results);
    double alone, plain = 0, together;
    add_mixed(&(skein_job){.end = fold->count, .result = &plain});
    OK(skein_parallel_fold(NULL, fold, &alone, NULL));
    CHECK(fabs(alone / plain - 1) < 1e-9);
    EACH_THREAD_COUNT (threads) {
        OK(skein_parallel_fold(new_pool(threads), fold, &together, NULL));
        CHECK(together == alone);
    }
}

typedef struct node {
    size_t after[3], after_count;
    atomic_int runs;
    bool early, wants_caller, elsewhere;
} node;

static node nodes[200];
static pthread_t caller;

static void run_node(const skein_job *job) {
    node *self = job->data;
    for (size_t i = 0; i < self->after_count; i++)
        self->early |= nodes[self->after[i]].runs != self->runs + 1;
    self->elsewhere |= self->wants_caller && !pthread_equal(caller, pthread_self());
    dawdle();
    self->runs++;
}

TEST(jobs, a_graph_keeps_its_order_run_after_run) {
    caller = pthread_self();
    EACH_THREAD_COUNT (threads) {
        uint64_t state = threads;
        skein_graph *graph;
        OK(skein_graph_create(new_pool(threads), &graph, NULL));
        for (uint32_t i = 0; i < 200; i++) {
            node *node = memset(&nodes[i], 0, sizeof *node);
            while (i && node->after_count < below(&state, 4))
                node->after[node->after_count++] = below(&state, i);
            node->wants_caller = i % 9 == 0;
            OK(skein_graph_add(graph,
                               SKEIN_DESC(node, .run = run_node, .data = node, .after = node->after,
                                          .after_count = node->after_count,
                                          .on_caller = node->wants_caller),
                               NULL));
        }
        CHECK(skein_graph_add(
                  graph,
                  SKEIN_DESC(node, .run = run_node, .after = &(size_t){200}, .after_count = 1),
                  NULL) == SKEIN_INVALID);
        size_t calls = memory.calls;
        for (int run = 0; run < 50; run++) skein_graph_run(graph);
        CHECK(memory.calls == calls);
        for (size_t i = 0; i < 200; i++)
            CHECK(nodes[i].runs == 50 && !nodes[i].early && !nodes[i].elsewhere);
        skein_graph_destroy(graph);
    }
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t scratch[64];
static atomic_int spoilt;

static void idle_a_little(const skein_job *job) {
    (void)job;
    dawdle();
}

static void loop_under_a_lock(const skein_job *job) {
    for (size_t i = job->begin; i < job->end; i++) {
        scratch[job->worker] = i;
        if (job->data) pthread_mutex_lock(&lock);
        skein_parallel_for(job->pool, 64, 1, idle_a_little, NULL);
        if (job->data) pthread_mutex_unlock(&lock);
        spoilt += scratch[job->worker] != i;
    }
}

TEST(jobs, a_waiter_runs_no_unrelated_work) {
    EACH_THREAD_COUNT (threads) {
        skein_pool *pool = new_pool(threads);
        for (int i = 0; i < 10; i++)
            skein_parallel_for(pool, 64, 1, loop_under_a_lock, i % 2 ? &lock : NULL);
        CHECK(!spoilt);
    }
}

static _Thread_local int depth;
static atomic_int too_deep, children;

static void be_born(const skein_job *job) {
    (void)job;
    children++;
}

static void fork_two(const skein_job *job) {
    too_deep += ++depth > 1;
    skein_group group = {0};
    for (int i = 0; i < 2; i++) skein_spawn(job->pool, &group, be_born, NULL);
    skein_wait(job->pool, &group);
    depth--;
}

TEST(jobs, helping_does_not_pile_jobs_on_the_stack) {
    skein_pool *pool;
    skein_group group = {0};
    OK(skein_pool_create(SKEIN_DESC(pool, .threads = 3, .stack_size = 256 << 10), &pool, NULL));
    for (int i = 0; i < 100000; i++) skein_spawn(pool, &group, fork_two, NULL);
    skein_wait(pool, &group);
    skein_pool_destroy(pool);
    CHECK(children == 200000 && !too_deep);
}

TEST(jobs, idle_workers_go_to_sleep_and_stay_there) {
    skein_pool *pool = new_pool(4);
    while (skein_pool_count(pool, SKEIN_SLEEPS) < 2) { // a sleep is counted when it ends
        nap(2000);
        skein_parallel_for(pool, 64, 1, idle_a_little, NULL);
    }
    uint64_t awake;
    do {
        awake = skein_pool_count(pool, SKEIN_IDLE_NS);
        nap(50000);
    } while (awake != skein_pool_count(
                          pool, SKEIN_IDLE_NS)); // a worker that polled would never let this end
    CHECK(awake > 0);
}

static void note_rounding(const skein_job *job) {
    nap(50);
    volatile float tiny = 1e-20f;
    if (1 + tiny == 1) ++*(atomic_int *)job->data;
}

TEST(jobs, workers_take_the_callers_floating_point_mode) {
    skein_pool *pool = new_pool(3);
    atomic_int wrong = 0;
    fesetround(FE_UPWARD);
    while (skein_pool_count(pool, SKEIN_STEALS) < 3)
        skein_parallel_for(pool, 100, 1, note_rounding, &wrong);
    CHECK(!wrong);
}

// A host whose pool is so busy that it runs nothing until the end.
static struct {
    void (*task)(void *);
    void *argument;
} backlog[64];
static size_t backlog_count;

static void put_off(void (*task)(void *), void *argument, void *data) {
    if (data) {
        task(argument);
        return;
    }
    backlog[backlog_count].task = task;
    backlog[backlog_count++].argument = argument;
}

TEST(jobs, a_hosts_pool_may_run_tasks_late_or_at_once) {
    for (int at_once = 0; at_once < 2; at_once++) {
        skein_pool *pool;
        OK(skein_pool_create(SKEIN_DESC(pool, .threads = 4, .allocator = counting(),
                                        .submit = put_off, .data = at_once ? &at_once : NULL),
                             &pool, NULL));
        for (int i = 0; i < 20; i++) CHECK(visits_each_once(pool, 1000, 1));
        skein_pool_destroy(pool);
        CHECK(at_once || backlog_count);
        while (backlog_count)
            backlog_count--, backlog[backlog_count].task(backlog[backlog_count].argument);
    }
}

TEST(jobs, a_forked_child_uses_and_destroys_the_pool) {
    skein_pool *pool, *fresh;
    OK(skein_pool_create(SKEIN_DESC(pool, .threads = 3), &pool, NULL));
    CHECK(visits_each_once(pool, 10000, 1));
    nap(20000);
    pid_t child = fork();
    if (!child) {
        bool well = visits_each_once(pool, 10000, 1);
        skein_pool_destroy(pool);
        _exit(!well || skein_pool_create(SKEIN_DESC(pool, .threads = 3), &fresh, NULL) ||
              !visits_each_once(fresh, 10000, 1));
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0 && visits_each_once(pool, 10000, 1));
    skein_pool_destroy(pool);
}

// The linker sends the library's calls here.
static int threads_allowed = -1;
// NOLINTBEGIN(*reserved-identifier)
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *data) {
    return threads_allowed-- ? __real_pthread_create(thread, attributes, run, data) : EAGAIN;
}
// NOLINTEND(*reserved-identifier)

TEST(jobs, a_refused_thread_leaves_a_smaller_pool) {
    for (unsigned allowed = 0; allowed < 3; allowed += 2) {
        threads_allowed = (int)allowed;
        skein_pool *pool = new_pool(9);
        CHECK(skein_pool_threads(pool) == allowed + 1 && visits_each_once(pool, 10000, 1));
    }
}

TEST(jobs, a_stack_size_that_pthreads_rejects_is_an_error) {
    const size_t sizes[] = {1, 4096, SIZE_MAX / 4};
    for (size_t i = 0; i < 3; i++) {
        skein_pool *pool;
        skein_error error;
        CHECK(skein_pool_create(
                  SKEIN_DESC(pool, .threads = 3, .stack_size = sizes[i], .allocator = counting()),
                  &pool, &error) == SKEIN_INVALID);
        CHECK(!pool);
        CONTAINS(error.message, "stack_size");
    }
}
