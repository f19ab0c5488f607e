// Choosing the figures to measure, from the options and the machine.
#include "bench.h"
#include "chain.h"

#include <stdlib.h>

enum {
    WEAK_DIVISOR = 8, // a thread's size in weak scaling is this part of the workload's own
    MIN_STEPS = 2,
    MAX_STEPS = 20000,
    MIN_LARGE_BYTES = 128 << 20,
    MAX_LARGE_BYTES = 1 << 30,
    MAX_CHAIN_EXTRAS = 2 * 7 + 3, // the figures of plan_caches and plan_placements
};

const char *const seating_names[3] = {
    [SKEIN_COMPACT] = "compact", [SKEIN_SPREAD] = "spread", [SKEIN_SMT] = "smt"};

// ---- The options ----

static void insert(number_set *set, uint64_t number) {
    size_t place = 0;
    while (place < set->count && set->items[place] < number) place++;
    bool is_there = place < set->count && set->items[place] == number;
    if (is_there || set->count == MAX_CHOICES) return;
    memmove(set->items + place + 1, set->items + place, (set->count - place) * sizeof number);
    set->items[place] = number;
    set->count++;
}

typedef skein_status item_reader(const char *item, uint64_t *number, skein_error *error);

static skein_status read_workload(const char *item, uint64_t *index, skein_error *error) {
    const char *names[WORKLOAD_COUNT];
    for (*index = 0; *index < WORKLOAD_COUNT; ++*index) {
        names[*index] = workloads[*index].name;
        if (strcmp(item, names[*index]) == 0) return SKEIN_OK;
    }
    return refuse_name(error, "workload", item, names, WORKLOAD_COUNT);
}

static skein_status read_threads(const char *item, uint64_t *threads, skein_error *error) {
    return read_whole(&(option){"--threads"}, item, 1, SKEIN_MAX_THREADS, threads, error);
}

static skein_status read_size(const char *item, uint64_t *size, skein_error *error) {
    return read_whole(&(option){"--sizes"}, item, 1, INT32_MAX, size, error);
}

// `text` has commas between its items, or is NULL.
static skein_status read_set(const char *text, item_reader *read, number_set *set,
                             skein_error *error) {
    while (text) {
        if (set->count == MAX_CHOICES - 1)
            return refuse(error, "a list has at most %d items", MAX_CHOICES - 1);
        const char *comma = strchr(text, ',');
        char item[64];
        snprintf(item, sizeof item, "%.*s", (int)strcspn(text, ","), text);
        uint64_t number = 0;
        SKEIN_TRY(read(item, &number, error));
        insert(set, number);
        text = comma ? comma + 1 : NULL;
    }
    return SKEIN_OK;
}

static unsigned usable_cores(const skein_topology *machine) {
    return machine->cores < machine->default_threads ? machine->cores : machine->default_threads;
}

static void choose_threads(plan *plan) {
    unsigned all = plan->machine->default_threads;
    insert(&plan->threads, 1); // to which speed-ups are relative
    if (!plan->request->bench.threads) {
        unsigned factor = plan->request->bench.quick ? 4 : 2;
        for (unsigned threads = 1; threads < all; threads *= factor)
            insert(&plan->threads, threads);
        insert(&plan->threads, usable_cores(plan->machine));
        insert(&plan->threads, all);
    }
    plan->multi_threads = (unsigned)plan->threads.items[plan->threads.count - 1];
    for (size_t i = 0; i < plan->threads.count; i++)
        if (plan->threads.items[i] == all) plan->multi_threads = all;
}

static skein_status read_options(plan *plan, skein_error *error) {
    const struct bench_options *bench = &plan->request->bench;
    SKEIN_TRY(read_set(bench->workloads, read_workload, &plan->workloads, error));
    SKEIN_TRY(read_set(bench->threads, read_threads, &plan->threads, error));
    SKEIN_TRY(read_set(bench->sizes, read_size, &plan->sizes, error));
    if (!bench->workloads)
        for (size_t i = 0; i < WORKLOAD_COUNT; i++) insert(&plan->workloads, i);
    choose_threads(plan);
    return SKEIN_OK;
}

// ---- The figures ----

static double divisor_of(const plan *plan) {
    return plan->request->bench.quick ? QUICK_DIVISOR : 1;
}

static figure *add_figure(plan *plan, const char *kind, const workload *workload, double size,
                          uint64_t threads) {
    double steps = round(workload->work / divisor_of(plan) / ceil(size));
    figure *added = &plan->figures[plan->figure_count++];
    *added = (figure){.kind = kind,
                      .workload = workload,
                      .size = (size_t)ceil(size),
                      .steps = (uint64_t)fmin(fmax(steps, MIN_STEPS), MAX_STEPS),
                      .threads = (unsigned)threads,
                      .seating = UNPINNED};
    return added;
}

static void plan_strong(plan *plan, const workload *workload, double size) {
    for (size_t i = 0; i < plan->threads.count; i++) {
        figure *figure = add_figure(plan, "strong", workload, size, plan->threads.items[i]);
        figure->is_scored = figure->threads == 1 || figure->threads == plan->multi_threads;
        if (plan->sizes.count == 0)
            figure->known_hash = workload->hashes[plan->request->bench.quick];
    }
}

static void plan_weak(plan *plan, const workload *workload, double size_per_thread) {
    for (size_t i = 0; i < plan->threads.count; i++) {
        figure *figure =
            add_figure(plan, "weak", workload, size_per_thread, plan->threads.items[i]);
        figure->size = (size_t)fmin((double)figure->size * figure->threads, INT32_MAX);
    }
}

// The chain with half and twice the bytes of each cache, on one thread and on the most.
static void plan_caches(plan *plan) {
    static const uint64_t usual_caches[3] = {32 << 10, 1 << 20, 32 << 20};
    number_set bytes = {0};
    for (size_t level = 0; level < 3; level++) {
        uint64_t known = plan->machine->cache_bytes[level];
        uint64_t cache = known ? known : usual_caches[level];
        insert(&bytes, cache / 2);
        if (2 * cache < plan->large_bytes) insert(&bytes, 2 * cache);
    }
    insert(&bytes, plan->large_bytes);
    number_set threads = {{1}, 1};
    insert(&threads, plan->threads.items[plan->threads.count - 1]);
    for (size_t t = 0; t < threads.count; t++)
        for (size_t i = 0; i < bytes.count; i++)
            add_figure(plan, "sizes", &workloads[CHAIN], (double)bytes.items[i] / CHAIN_BYTES,
                       threads.items[t]);
}

// The chain on half of the cores, where there is a choice of which.
static void plan_placements(plan *plan) {
    const skein_topology *machine = plan->machine;
    unsigned threads = usable_cores(machine) / 2;
    if (threads < 2) return;
    bool differs[3] = {[SKEIN_SMT] = machine->cpu_count > machine->cores};
    for (const skein_cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
        differs[SKEIN_SPREAD] |= cpu->l3 != machine->cpus->l3 || cpu->node != machine->cpus->node;
    differs[SKEIN_COMPACT] = differs[SKEIN_SPREAD] || differs[SKEIN_SMT];
    double size = (double)workloads[CHAIN].size / divisor_of(plan);
    for (int seating = SKEIN_COMPACT; seating <= SKEIN_SMT; seating++)
        if (differs[seating])
            add_figure(plan, "placement", &workloads[CHAIN], size, threads)->seating = seating;
}

static void plan_workload(plan *plan, const workload *workload) {
    if (plan->sizes.count > 0) {
        for (size_t i = 0; i < plan->sizes.count; i++)
            plan_strong(plan, workload, (double)plan->sizes.items[i]);
        plan_weak(plan, workload, (double)plan->sizes.items[0]);
    } else {
        double size = (double)workload->size / divisor_of(plan);
        plan_strong(plan, workload, size);
        plan_weak(plan, workload, size / WEAK_DIVISOR);
        if (workload == &workloads[CHAIN]) plan_caches(plan);
    }
    if (workload == &workloads[CHAIN]) plan_placements(plan);
}

skein_status make_plan(plan *plan, skein_error *error) {
    SKEIN_TRY(read_options(plan, error));
    double large = 8.0 * (double)plan->machine->cache_bytes[2];
    large = fmin(fmax(large, MIN_LARGE_BYTES), MAX_LARGE_BYTES);
    plan->large_bytes = (size_t)(large / sqrt(divisor_of(plan)));
    size_t most = plan->workloads.count * plan->threads.count * (plan->sizes.count + 2);
    plan->figures = malloc((most + MAX_CHAIN_EXTRAS) * sizeof *plan->figures);
    if (!plan->figures) return out_of_memory(error, "the figures");
    for (size_t i = 0; i < plan->workloads.count; i++)
        plan_workload(plan, &workloads[plan->workloads.items[i]]);
    return SKEIN_OK;
}
