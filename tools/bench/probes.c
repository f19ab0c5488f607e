// What the hardware allows on each number of threads, apart from any workload: the bandwidth of its
// memory, and arithmetic that touches no memory.
#include "bench.h"

enum { BANDWIDTH_PASSES = 5 }; // of which the best counts

// The memory is cut into blocks of several streams, as a chunk is into columns.
enum { STREAMS = 4, STREAM_WORDS = 1024, LINE_WORDS = 16 };
enum { BLOCK_BYTES = sizeof(uint32_t) * STREAMS * STREAM_WORDS };

enum { CHAINS = 8, ROUNDS_PER_ITEM = 10000, ITEMS_PER_THREAD = 100 };

// Reads and writes each byte once.
static void increment_words(const skein_job *job) {
    for (size_t block = job->begin; block < job->end; block++) {
        for (size_t line = 0; line < STREAM_WORDS; line += LINE_WORDS) {
            for (size_t stream = 0; stream < STREAMS; stream++) {
                uint32_t *words = (uint32_t *)job->data + (block * STREAMS + stream) * STREAM_WORDS;
                for (size_t i = line; i < line + LINE_WORDS; i++) words[i]++;
            }
        }
    }
}

// Independent chains keep a core's multiplier busy, so its second hardware thread gains little.
static void multiply_in_registers(const skein_job *job) {
    uint64_t values[CHAINS];
    for (size_t i = 0; i < CHAINS; i++) values[i] = job->begin + i + 1;
    for (size_t round = 0; round < (job->end - job->begin) * ROUNDS_PER_ITEM; round++)
        for (size_t i = 0; i < CHAINS; i++) values[i] *= values[i] | 1;
    volatile uint64_t result = 0; // so that the work is not optimised away
    for (size_t i = 0; i < CHAINS; i++) result += values[i];
    (void)result;
}

static double time_loop(skein_pool *pool, size_t count, size_t grain, skein_job_fn *run,
                        void *data) {
    double began = seconds_now();
    skein_parallel_for(pool, count, grain, run, data);
    return seconds_now() - began;
}

double measure_arithmetic(skein_pool *pool) {
    size_t threads = skein_pool_threads(pool);
    time_loop(pool, 10 * threads, 1, multiply_in_registers, NULL); // wakes the workers
    size_t items = ITEMS_PER_THREAD * threads;
    return (double)items * ROUNDS_PER_ITEM * CHAINS /
           time_loop(pool, items, 1, multiply_in_registers, NULL);
}

static skein_status probe_bandwidth(skein_pool *pool, size_t blocks, cJSON *array,
                                    skein_error *error) {
    skein_allocator allocator = skein_pool_allocator(pool);
    size_t bytes = blocks * BLOCK_BYTES;
    void *memory = allocator.allocate(bytes, 64, allocator.data);
    if (!memory) return out_of_memory(error, "measuring the bandwidth");
    memset(memory, 0, bytes);
    double seconds = HUGE_VAL;
    for (int pass = 0; pass < BANDWIDTH_PASSES; pass++)
        seconds = fmin(seconds, time_loop(pool, blocks, 16, increment_words, memory));
    allocator.release(memory, bytes, 64, allocator.data);
    cJSON *figure = append_object(array);
    cJSON_AddNumberToObject(figure, "threads", skein_pool_threads(pool));
    cJSON_AddNumberToObject(figure, "bytes_per_second", round(2 * (double)bytes / seconds));
    return SKEIN_OK;
}

skein_status measure_bandwidth(const plan *plan, cJSON *results, skein_error *error) {
    cJSON *bandwidth = cJSON_AddArrayToObject(results, "bandwidth");
    for (size_t i = 0; i < plan->threads.count; i++) {
        skein_pool *pool;
        SKEIN_TRY(skein_pool_create(SKEIN_DESC(pool, .threads = (unsigned)plan->threads.items[i]),
                                    &pool, error));
        skein_status status =
            probe_bandwidth(pool, plan->large_bytes / BLOCK_BYTES, bandwidth, error);
        skein_pool_destroy(pool);
        SKEIN_TRY(status);
    }
    return SKEIN_OK;
}
