// What a job costs, beside other job systems, on two threads.
#include "race.h"

#include <skein/jobs.h>

#include <thread>
#include <vector>

#ifdef HAVE_TBB
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_group.h>
#endif
#ifdef HAVE_TASKFLOW
#include <taskflow/algorithm/for_each.hpp>
#include <taskflow/taskflow.hpp>
#endif
#ifdef HAVE_ENKITS
#include <enkiTS/TaskScheduler.h>
#endif

namespace {

constexpr int threads = 2, depth = 27, answer = 196418, jobs = 317810, loops = 20000;
constexpr size_t pieces = 16, piece = 256;
alignas(64) float values[pieces * piece];

__attribute__((noinline)) void work(size_t first, size_t end) {
    for (size_t i = first * piece; i < end * piece; i++) values[i] = values[i] * 0.5f + 1;
}

// Both warm up first. Afterwards they wait for threads that spin to fall asleep.
template <class Run> double time_of(int repeats, double units, Run run) {
    for (int i = 0; i <= repeats / 10; i++) run();
    double began = now_ns();
    for (int i = 0; i < repeats; i++) run();
    double elapsed = now_ns() - began;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return elapsed / repeats / units;
}

template <class Fib> double time_fib(Fib fib) {
    return time_of(3, jobs, [&] { must(fib(depth) == answer ? SKEIN_OK : SKEIN_FAILED); });
}

skein_pool *make_pool() {
    skein_pool_desc desc = {};
    desc.size = sizeof desc;
    desc.threads = threads;
    skein_pool *pool;
    must(skein_pool_create(&desc, &pool, nullptr));
    return pool;
}

// In every contender, one of the two calls is a job and the other is made in place.
int fib_skein(skein_pool *pool, int n) {
    if (n < 2) return n;
    int left = n - 1;
    skein_group group = {};
    skein_spawn(
        pool, &group,
        [](const skein_job *job) {
            *static_cast<int *>(job->data) = fib_skein(job->pool, *static_cast<int *>(job->data));
        },
        &left);
    int right = fib_skein(pool, n - 2);
    skein_wait(pool, &group);
    return left + right;
}

double skein_fib(void *pool) {
    return time_fib([&](int n) {
        auto root = [](const skein_job *job) {
            *static_cast<int *>(job->data) = fib_skein(job->pool, *static_cast<int *>(job->data));
        };
        skein_parallel_for(static_cast<skein_pool *>(pool), 1, 1, root, &n);
        return n;
    });
}

double skein_loop(void *pool) {
    return time_of(loops, 1, [&] {
        skein_parallel_for(
            static_cast<skein_pool *>(pool), pieces, 1,
            [](const skein_job *job) { work(job->begin, job->end); }, nullptr);
    });
}

double serial_loop(void *) {
    return time_of(loops, 1, [] { work(0, pieces); });
}

int fib_openmp(int n) {
    if (n < 2) return n;
    int left = 0;
#pragma omp task shared(left)
    left = fib_openmp(n - 1);
    int right = fib_openmp(n - 2);
#pragma omp taskwait
    return left + right;
}

double openmp_fib(void *) {
    return time_fib([](int n) {
        int result = 0;
#pragma omp parallel num_threads(threads)
#pragma omp single
        result = fib_openmp(n);
        return result;
    });
}

double openmp_loop(void *) {
    return time_of(loops, 1, [] {
#pragma omp parallel for schedule(static) num_threads(threads)
        for (size_t i = 0; i < pieces; i++) work(i, i + 1);
    });
}

#ifdef HAVE_TBB
int fib_tbb(int n) {
    if (n < 2) return n;
    int left = 0;
    tbb::task_group group;
    group.run([&] { left = fib_tbb(n - 1); });
    int right = fib_tbb(n - 2);
    group.wait();
    return left + right;
}

double tbb_fib(void *) {
    return time_fib(fib_tbb);
}

double tbb_loop(void *) {
    return time_of(loops, 1, [] {
        tbb::parallel_for(tbb::blocked_range<size_t>(0, pieces),
                          [](auto range) { work(range.begin(), range.end()); });
    });
}
#endif

#ifdef HAVE_TASKFLOW
int fib_taskflow(tf::Executor &executor, int n) {
    if (n < 2) return n;
    int left = 0;
    tf::TaskGroup group = executor.task_group();
    group.silent_async([&] { left = fib_taskflow(executor, n - 1); });
    int right = fib_taskflow(executor, n - 2);
    group.corun();
    return left + right;
}

double taskflow_fib(void *) {
    tf::Executor executor(threads);
    return time_fib(
        [&](int n) { return executor.async([&] { return fib_taskflow(executor, n); }).get(); });
}

// From inside a worker, which spares it waking a thread for each loop.
double taskflow_loop(void *) {
    tf::Executor executor(threads);
    tf::Taskflow flow;
    flow.for_each_index(size_t{0}, pieces, size_t{1}, [](size_t i) { work(i, i + 1); });
    return executor.async([&] { return time_of(loops, 1, [&] { executor.corun(flow); }); }).get();
}
#endif

#ifdef HAVE_ENKITS
int fib_enki(enki::TaskScheduler &scheduler, int n);

struct FibTask : enki::ITaskSet {
    enki::TaskScheduler *scheduler;
    int value;
    void ExecuteRange(enki::TaskSetPartition, uint32_t) override {
        value = fib_enki(*scheduler, value);
    }
};

int fib_enki(enki::TaskScheduler &scheduler, int n) {
    if (n < 2) return n;
    FibTask left;
    left.scheduler = &scheduler;
    left.value = n - 1;
    scheduler.AddTaskSetToPipe(&left);
    int right = fib_enki(scheduler, n - 2);
    scheduler.WaitforTask(&left);
    return left.value + right;
}

double enki_fib(void *) {
    enki::TaskScheduler scheduler;
    scheduler.Initialize(threads);
    return time_fib([&](int n) { return fib_enki(scheduler, n); });
}

double enki_loop(void *) {
    enki::TaskScheduler scheduler;
    scheduler.Initialize(threads);
    enki::TaskSet task(
        pieces, [](enki::TaskSetPartition range, uint32_t) { work(range.start, range.end); });
    return time_of(loops, 1, [&] {
        scheduler.AddTaskSetToPipe(&task);
        scheduler.WaitforTask(&task);
    });
}
#endif

// The share of one core that the process uses while `act` is called 60 times in a second.
template <class Act> void report_idling(const char *what, Act act) {
    clock_t began = clock();
    double wall = now_ns();
    for (int i = 0; i < 60; i++) act();
    printf("  %-40s %5.2f %% of a core\n", what,
           100 * static_cast<double>(clock() - began) / CLOCKS_PER_SEC / ((now_ns() - wall) / 1e9));
}

void nap(const skein_job *) {
    std::this_thread::sleep_for(std::chrono::microseconds(16667));
}

} // namespace

int main() {
    skein_pool *pool = make_pool();
    std::vector<contender> fibs = {{"Skein", skein_fib, pool}, {"OpenMP", openmp_fib, nullptr}};
    std::vector<contender> fors = {{"Skein", skein_loop, pool},
                                   {"serial", serial_loop, nullptr},
                                   {"OpenMP", openmp_loop, nullptr}};
    auto enter = [&](const char *name, double (*fib)(void *), double (*loop)(void *)) {
        fibs.push_back({name, fib, nullptr});
        fors.push_back({name, loop, nullptr});
    };
#ifdef HAVE_TBB
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    enter("oneTBB", tbb_fib, tbb_loop);
#endif
#ifdef HAVE_TASKFLOW
    enter("Taskflow", taskflow_fib, taskflow_loop);
#endif
#ifdef HAVE_ENKITS
    enter("enkiTS", enki_fib, enki_loop);
#endif
    (void)enter;
    race("for each job of fib(27), with no cut-off", fibs.data(), fibs.size(), 7);
    race("a parallel loop over 4,096 floats in 16 pieces", fors.data(), fors.size(), 21);

    printf("CPU time\n");
    report_idling("an idle pool", [] { nap(nullptr); });
    report_idling("waiting for a job that sleeps", [&] {
        skein_group group = {};
        skein_spawn(pool, &group, nap, nullptr);
        skein_wait(pool, &group);
    });
    report_idling("a tiny loop at 60 Hz", [&] {
        skein_parallel_for(
            pool, pieces, 1, [](const skein_job *job) { work(job->begin, job->end); }, nullptr);
        nap(nullptr);
    });
    skein_pool_destroy(pool);
}
