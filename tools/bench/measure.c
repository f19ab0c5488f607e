// Timing one workload at one size on one pool, and the memory's bandwidth.
#include "bench.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { FEWEST_REPEATS = 3, MOST_REPEATS = 99, BANDWIDTH_PASSES = 5 };

typedef struct timing {
    const setup *setup;
    skein_pool *pool;
    skein_error *error;
    skein_status status;
    size_t repeats;
    double rates[MOST_REPEATS], wall, busy, steals; // the last three are sums
    uint64_t hash;
} timing;

// The time that the process has spent on a CPU, but not in looking for work.
static double busy_seconds(const skein_pool *pool) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec +
           ((double)time.tv_nsec - (double)skein_pool_count(pool, SKEIN_IDLE_NS)) * 1e-9;
}

// Each repeat starts afresh, so that all do the same work. Its first step warms up.
static skein_status repeat(timing *timing, trial *trial) {
    double updates = 0;
    SKEIN_TRY(timing->setup->workload->open(trial));
    SKEIN_TRY(trial_step(trial, &(double){0}));
    timing->steals -= (double)skein_pool_count(timing->pool, SKEIN_STEALS);
    timing->busy -= busy_seconds(timing->pool);
    double began = seconds_now();
    for (uint64_t step = 0; step < timing->setup->steps; step++)
        SKEIN_TRY(trial_step(trial, &updates));
    double wall = seconds_now() - began;
    timing->busy += busy_seconds(timing->pool);
    timing->steals += (double)skein_pool_count(timing->pool, SKEIN_STEALS);
    timing->wall += wall;
    timing->rates[timing->repeats] = updates / wall;
    return timing->repeats++ ? SKEIN_OK : trial_hash(trial, &timing->hash);
}

// On a thread of its own, which may be pinned without harm to later figures.
static void *repeat_all(void *data) {
    timing *timing = data;
    if (timing->setup->pool.pin) skein_pool_pin_caller(timing->pool);
    for (double end = seconds_now() + timing->setup->seconds;
         !timing->status && timing->repeats < MOST_REPEATS &&
         (timing->repeats < FEWEST_REPEATS || seconds_now() < end);) {
        trial trial = {.size = timing->setup->size, .pool = timing->pool, .error = timing->error};
        timing->status = repeat(timing, &trial);
        trial_close(&trial);
    }
    return NULL;
}

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double quantile(const timing *timing, double share) {
    double place = share * (double)(timing->repeats - 1), below = timing->rates[(size_t)place];
    return below + (place - floor(place)) * (timing->rates[(size_t)ceil(place)] - below);
}

skein_status measure(const setup *setup, cJSON *figure, skein_error *error) {
    timing timing = {.setup = setup, .error = error};
    pthread_t thread;
    SKEIN_TRY(skein_pool_create(&setup->pool, &timing.pool, error));
    if (skein_pool_threads(timing.pool) == setup->pool.threads &&
        pthread_create(&thread, NULL, repeat_all, &timing) == 0)
        pthread_join(thread, NULL);
    else
        timing.status = refuse(error, "the system does not allow %u threads", setup->pool.threads);
    skein_pool_destroy(timing.pool);
    SKEIN_TRY(timing.status);
    qsort(timing.rates, timing.repeats, sizeof *timing.rates, ascending);
    char hash[24];
    snprintf(hash, sizeof hash, "%016" PRIx64, timing.hash);
    cJSON_AddNumberToObject(figure, "repeats", (double)timing.repeats);
    cJSON_AddNumberToObject(figure, "updates_per_second", round(quantile(&timing, 0.5)));
    cJSON_AddNumberToObject(figure, "spread",
                            (quantile(&timing, 0.75) - quantile(&timing, 0.25)) /
                                quantile(&timing, 0.5));
    cJSON_AddNumberToObject(figure, "steals_per_step",
                            timing.steals / (double)(timing.repeats * setup->steps));
    cJSON_AddNumberToObject(figure, "idle_share",
                            fmax(0, 1 - timing.busy / (timing.wall * setup->pool.threads)));
    cJSON_AddStringToObject(figure, "hash", hash);
    return SKEIN_OK;
}

// Reads and writes each byte once, in several streams, as a chunk's columns are.
static void add_one(const skein_job *job) {
    enum { STREAMS = 4, LINE = 16, BLOCK = 1024 };
    for (size_t block = job->begin; block < job->end; block++)
        for (size_t line = 0; line < BLOCK; line += LINE)
            for (size_t stream = 0; stream < STREAMS; stream++) {
                uint32_t *words = (uint32_t *)job->data + (block * STREAMS + stream) * BLOCK + line;
                for (size_t i = 0; i < LINE; i++) words[i]++;
            }
}

skein_status measure_bandwidth(unsigned threads, size_t bytes, cJSON *figure, skein_error *error) {
    skein_pool *pool;
    SKEIN_TRY(skein_pool_create(SKEIN_DESC(pool, .threads = threads), &pool, error));
    skein_allocator allocator = skein_pool_allocator(pool);
    void *block = allocator.allocate(bytes, 64, allocator.data);
    double best = HUGE_VAL;
    if (block) memset(block, 0, bytes);
    for (int pass = 0; block && pass < BANDWIDTH_PASSES; pass++) {
        double began = seconds_now();
        skein_parallel_for(pool, bytes >> 14, 16, add_one, block);
        best = fmin(best, seconds_now() - began);
    }
    if (block) allocator.release(block, bytes, 64, allocator.data);
    skein_pool_destroy(pool);
    cJSON_AddNumberToObject(figure, "threads", threads);
    cJSON_AddNumberToObject(figure, "bytes_per_second", round(2 * (double)bytes / best));
    return block ? SKEIN_OK : out_of_memory(error, "measuring the bandwidth");
}
