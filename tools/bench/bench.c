// Which figures `skein bench` measures, and what follows from them together.
#include "bench.h"
#include "chain.h"

enum {
    MOST_CHOICES = 32,
    QUICK_DIVISOR = 8,
    WEAK_DIVISOR = 8,
    MOST_DATA = 1 << 30,
    WHOLE_SECONDS = 35,
    QUICK_SECONDS = 7
};
#define NOISY_SPREAD 0.1

typedef struct list {
    uint64_t items[MOST_CHOICES];
    size_t count;
} list;

typedef struct plan {
    const request *request;
    const skein_topology *machine;
    list workloads, threads, sizes;
    double divisor; // of the sizes and the work
    cJSON *results, *figures;
} plan;

static const char *const placements[] = {"compact", "spread", "smt"}; // by skein_seating

// Keeps the list ascending, and each number in it once.
static void insert(list *list, uint64_t number) {
    size_t place = 0;
    while (place < list->count && list->items[place] < number) place++;
    if (list->count == MOST_CHOICES || (place < list->count && list->items[place] == number))
        return;
    memmove(list->items + place + 1, list->items + place, (list->count++ - place) * sizeof number);
    list->items[place] = number;
}

// With 0 for `most`, the items are names of workloads.
static skein_status read_list(const char *name, const char *text, uint64_t most, list *list,
                              skein_error *error) {
    const char *names[WORKLOAD_COUNT];
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) names[i] = workloads[i].name;
    for (char item[64]; text; text = strchr(text, ',') ? strchr(text, ',') + 1 : NULL) {
        uint64_t number = 0;
        snprintf(item, sizeof item, "%.*s", (int)strcspn(text, ","), text);
        if (most) SKEIN_TRY(read_whole(&(option){name}, item, 1, most, &number, error));
        while (!most && number < WORKLOAD_COUNT && strcmp(item, names[number]) != 0) number++;
        if (!most && number == WORKLOAD_COUNT)
            return refuse_name(error, "workload", item, names, WORKLOAD_COUNT);
        if (list->count == MOST_CHOICES - 1)
            return refuse(error, "%s lists more than %d", name, MOST_CHOICES - 1);
        insert(list, number);
    }
    return SKEIN_OK;
}

static skein_status choose(plan *plan, skein_error *error) {
    const request *request = plan->request;
    unsigned all = plan->machine->default_threads;
    SKEIN_TRY(read_list("--workloads", request->bench.workloads, 0, &plan->workloads, error));
    SKEIN_TRY(
        read_list("--threads", request->bench.threads, SKEIN_MAX_THREADS, &plan->threads, error));
    SKEIN_TRY(read_list("--sizes", request->bench.sizes, INT32_MAX, &plan->sizes, error));
    for (size_t i = 0; !request->bench.workloads && i < WORKLOAD_COUNT; i++)
        insert(&plan->workloads, i);
    insert(&plan->threads, 1); // which speed-ups are relative to
    if (request->bench.threads) return SKEIN_OK;
    for (unsigned threads = 1; threads < all; threads *= request->bench.quick ? 4 : 2)
        insert(&plan->threads, threads);
    insert(&plan->threads, plan->machine->cores < all ? plan->machine->cores : all);
    insert(&plan->threads, all);
    return SKEIN_OK;
}

static cJSON *add_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

// `size` is for each thread in weak scaling.
static cJSON *add_figure(const plan *plan, const char *kind, const workload *workload, double size,
                         uint64_t threads, const char *placement) {
    cJSON *figure = add_object(plan->figures);
    size = ceil(size);
    cJSON_AddNumberToObject(figure, "steps",
                            fmin(fmax(round(workload->work / plan->divisor / size), 2), 20000));
    if (strcmp(kind, "weak") == 0) size = fmin(size * (double)threads, INT32_MAX);
    cJSON_AddStringToObject(figure, "kind", kind);
    cJSON_AddStringToObject(figure, "workload", workload->name);
    cJSON_AddStringToObject(figure, "stress", workload->stress);
    cJSON_AddNumberToObject(figure, "size", size);
    cJSON_AddNumberToObject(figure, "threads", (double)threads);
    cJSON_AddStringToObject(figure, "placement", placement);
    if (workload->bytes > 0) cJSON_AddNumberToObject(figure, "bytes", size * CHAIN_BYTES);
    return figure;
}

static double beyond_caches(const plan *plan) {
    return fmin(fmax(8.0 * (double)plan->machine->cache_bytes[2], 128 << 20), MOST_DATA) /
           sqrt(plan->divisor);
}

static void plan_caches(const plan *plan) {
    list bytes = {0};
    for (size_t level = 0; level < 3; level++) {
        uint64_t cache = plan->machine->cache_bytes[level] ? plan->machine->cache_bytes[level]
                                                           : (uint64_t)32768 << 5 * level;
        insert(&bytes, cache / 2);
        if (2 * (double)cache < beyond_caches(plan)) insert(&bytes, 2 * cache);
    }
    insert(&bytes, (uint64_t)beyond_caches(plan));
    for (size_t t = 0; t < plan->threads.count;
         t = t ? SIZE_MAX : plan->threads.count - (plan->threads.count > 1))
        for (size_t i = 0; i < bytes.count; i++)
            add_figure(plan, "sizes", &workloads[CHAIN], (double)bytes.items[i] / CHAIN_BYTES,
                       plan->threads.items[t], "free");
}

// On half of the cores, where there is a choice of which.
static void plan_placements(const plan *plan) {
    const skein_topology *machine = plan->machine;
    unsigned threads =
        (machine->cores < machine->default_threads ? machine->cores : machine->default_threads) / 2;
    bool has[] = {false, false, machine->cpu_count > machine->cores};
    for (unsigned i = 0; i < machine->cpu_count; i++)
        has[SKEIN_SPREAD] |= machine->cpus[i].l3 != machine->cpus->l3 ||
                             machine->cpus[i].node != machine->cpus->node;
    has[SKEIN_COMPACT] = has[SKEIN_SPREAD] || has[SKEIN_SMT];
    for (size_t i = 0; threads > 1 && i < 3; i++)
        if (has[i])
            add_figure(plan, "placement", &workloads[CHAIN],
                       (double)workloads[CHAIN].size / plan->divisor, threads, placements[i]);
}

static double size_of(const plan *plan, const workload *workload, size_t index) {
    return plan->sizes.count ? (double)plan->sizes.items[index]
                             : (double)workload->size / plan->divisor;
}

static void plan_figures(const plan *plan) {
    for (size_t w = 0; w < plan->workloads.count; w++) {
        const workload *workload = &workloads[plan->workloads.items[w]];
        for (size_t s = 0; !s || s < plan->sizes.count; s++)
            for (size_t t = 0; t < plan->threads.count; t++)
                add_figure(plan, "strong", workload, size_of(plan, workload, s),
                           plan->threads.items[t], "free");
        for (size_t t = 0; t < plan->threads.count; t++)
            add_figure(plan, "weak", workload,
                       size_of(plan, workload, 0) / (plan->sizes.count ? 1 : WEAK_DIVISOR),
                       plan->threads.items[t], "free");
        if (workload != &workloads[CHAIN]) continue;
        if (!plan->sizes.count) plan_caches(plan);
        plan_placements(plan);
    }
}

static const workload *workload_of(const cJSON *figure) {
    const workload *workload = workloads;
    while (!has_text(figure, "workload", workload->name)) workload++;
    return workload;
}

static skein_status measure_all(const plan *plan, skein_error *error) {
    uint64_t count = (uint64_t)cJSON_GetArraySize(plan->figures), done = 0;
    double seconds = plan->request->bench.seconds > 0
                         ? plan->request->bench.seconds
                         : (plan->request->bench.quick ? QUICK_SECONDS : WHOLE_SECONDS) /
                               fmax((double)count, 36);
    progress progress = progress_start(0, count, "figure", shows_progress(plan->request));
    skein_status status = SKEIN_OK;
    for (cJSON *figure = plan->figures->child; figure && status == SKEIN_OK;
         figure = figure->next) {
        setup setup = {workload_of(figure), (size_t)number_in(figure, "size"),
                       (uint64_t)number_in(figure, "steps"),
                       *SKEIN_DESC(pool, .threads = (unsigned)number_in(figure, "threads"),
                                   .pin = !has_text(figure, "placement", "free")),
                       seconds};
        for (int seating = SKEIN_COMPACT; seating <= SKEIN_SMT; seating++)
            if (has_text(figure, "placement", placements[seating]))
                setup.pool.seating = (skein_seating)seating;
        status = measure(&setup, figure, error);
        progress_show(&progress, ++done, 0);
    }
    progress_end(&progress);
    SKEIN_TRY(status);
    cJSON *bandwidth = cJSON_AddArrayToObject(plan->results, "bandwidth"),
          *projections = cJSON_AddArrayToObject(plan->results, "projections");
    for (size_t t = 0; t < plan->threads.count; t++)
        SKEIN_TRY(measure_bandwidth((unsigned)plan->threads.items[t],
                                    (size_t)beyond_caches(plan) >> 14 << 14, add_object(bandwidth),
                                    error));
    for (size_t w = 0; w < plan->workloads.count; w++) {
        const workload *workload = &workloads[plan->workloads.items[w]];
        cJSON *projection = add_object(projections);
        double size = ceil(size_of(plan, workload, plan->sizes.count - 1));
        cJSON_AddStringToObject(projection, "workload", workload->name);
        cJSON_AddNumberToObject(projection, "size", size);
        SKEIN_TRY(project(workload, (size_t)size, projection, error));
        if (!cJSON_HasObjectItem(projection, "workers"))
            cJSON_Delete(cJSON_DetachItemViaPointer(projections, projection));
    }
    return SKEIN_OK;
}

static void relate(const plan *plan, cJSON *figure) {
    double rate = number_in(figure, "updates_per_second"), threads = number_in(figure, "threads");
    bool weak = has_text(figure, "kind", "weak"), related = false;
    EACH_IN (single, plan->results, "figures") {
        if (related || number_in(single, "threads") != 1 || !same_in(figure, single, "workload") ||
            !(weak ? same_in(figure, single, "kind")
                   : same_in(figure, single, "size") && !has_text(single, "kind", "weak")))
            continue;
        related = true;
        cJSON_AddNumberToObject(figure, "speedup", rate / number_in(single, "updates_per_second"));
        cJSON_AddNumberToObject(figure, "efficiency",
                                rate / number_in(single, "updates_per_second") / threads);
    }
    EACH_IN (memory, plan->results, "bandwidth")
        if (same_in(figure, memory, "threads") &&
            number_in(figure, "bytes") >= 1.9 * (double)plan->machine->cache_bytes[2])
            cJSON_AddNumberToObject(figure, "bandwidth_share",
                                    rate * workload_of(figure)->bytes /
                                        number_in(memory, "bytes_per_second"));
}

// Gives whether the hashes agree.
static bool conclude(const plan *plan) {
    int shaky = 0, count = cJSON_GetArraySize(plan->figures);
    bool agree = true;
    EACH_IN (figure, plan->results, "figures") {
        relate(plan, figure);
        shaky += number_in(figure, "spread") > NOISY_SPREAD;
        for (const cJSON *other = figure->next; other; other = other->next)
            agree &= !same_in(figure, other, "workload") || !same_in(figure, other, "size") ||
                     !same_in(figure, other, "steps") || same_in(figure, other, "hash");
    }
    cJSON_AddBoolToObject(plan->results, "hashes_agree", agree);
    cJSON_AddBoolToObject(plan->results, "noisy", 4 * shaky > count);
    if (4 * shaky > count)
        say(plan->request,
            "warning: the machine is too noisy: %d of %d figures spread by more than 10%%; stop "
            "other work, or raise --time",
            shaky, count);
    if (!agree)
        say(plan->request,
            "the same work gave different hashes: the build or the machine is faulty");
    return agree;
}

static skein_status run_plan(plan *plan, cJSON **old, int *exit_status, skein_error *error) {
    const request *request = plan->request;
    skein_simd simd;
    SKEIN_TRY(skein_simd_choose(SKEIN_SIMD_BEST, &simd, error));
    SKEIN_TRY(choose(plan, error));
    if (request->bench.compare) SKEIN_TRY(read_results(request->bench.compare, old, error));
    const skein_page_desc *check = SKEIN_DESC(page, .source = request->bench.compare);
    if (request->sweep.report) SKEIN_TRY(skein_page_write(request->sweep.report, check, error));
    cJSON_AddItemToObject(plan->results, "machine", describe_machine(plan->machine, simd));
    plan->figures = cJSON_AddArrayToObject(plan->results, "figures");
    if (!plan->figures) return out_of_memory(error, "the results");
    plan_figures(plan);
    SKEIN_TRY(measure_all(plan, error));
    *exit_status = conclude(plan) ? 0 : EXIT_FAILED;
    if (*old) compare(plan->results, *old);
    if (request->json)
        SKEIN_TRY(print_json(stdout, cJSON_Duplicate(plan->results, true), error));
    else
        print_results(plan->results);
    return request->sweep.report ? write_results_page(plan->results, request->sweep.report, error)
                                 : SKEIN_OK;
}

skein_status run_bench(request *request, int *exit_status, skein_error *error) {
    SKEIN_TRY(skein_pool_create(SKEIN_DESC(pool, .threads = 1), &request->sim.pool, error));
    plan plan = {.request = request,
                 .machine = skein_pool_topology(request->sim.pool),
                 .divisor = request->bench.quick ? QUICK_DIVISOR : 1,
                 .results = cJSON_CreateObject()};
    cJSON *old = NULL;
    skein_status status = run_plan(&plan, &old, exit_status, error);
    cJSON_Delete(old);
    cJSON_Delete(plan.results);
    return status;
}
