// `skein bench`. Its results are one JSON tree, from which the table, the page and comparisons are
// all made. docs/bench.md describes it.
#ifndef BENCH_H
#define BENCH_H

#include <command.h>

#include <cJSON.h>

typedef struct trial trial;

typedef struct workload {
    const char *name, *stress;
    size_t size; // of the strong scaling
    double work; // items times steps in a run: fixed, so that all machines do the same and agree on
                 // the hash
    double bytes; // that an item moves from and to memory in a step, if that is known
    skein_status (*open)(trial *trial);
} workload;

// One run of a workload from its start. A model has a `sim`, and the jobs have no world.
struct trial {
    size_t size;
    skein_pool *pool;
    bool timed;
    skein_error *error;
    skein_sim *sim;
    skein_world *world;
    skein_schedule *schedule;
    uint64_t sum;
};

// workloads.c
enum { WORKLOAD_COUNT = 6, CHAIN = 1 };
extern const workload workloads[WORKLOAD_COUNT];
skein_status trial_step(trial *trial, double *updates);
skein_status trial_hash(trial *trial, uint64_t *hash);
void trial_close(trial *trial);

// measure.c. Both fill in the members of a JSON object.
typedef struct setup {
    const workload *workload;
    size_t size;
    uint64_t steps;
    skein_pool_desc pool;
    double seconds;
} setup;

skein_status measure(const setup *setup, cJSON *figure, skein_error *error);
skein_status measure_bandwidth(unsigned threads, size_t bytes, cJSON *figure, skein_error *error);

// projection.c
skein_status project(const workload *workload, size_t size, cJSON *projection, skein_error *error);

// machine.c
cJSON *describe_machine(const skein_topology *topology, skein_simd simd);
void machine_text(const cJSON *machine, char *text, size_t size);

// compare.c
skein_status read_results(const char *path, cJSON **results, skein_error *error);
void compare(cJSON *results, const cJSON *old);

// table.c and page.c
void print_results(const cJSON *results);
skein_status write_results_page(const cJSON *results, const char *path, skein_error *error);

// NaN and "" for what is not there.
static inline double number_in(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

static inline const char *text_in(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

static inline bool has_text(const cJSON *object, const char *key, const char *text) {
    return strcmp(text_in(object, key), text) == 0;
}

static inline bool same_in(const cJSON *a, const cJSON *b, const char *key) {
    return cJSON_Compare(cJSON_GetObjectItem(a, key), cJSON_GetObjectItem(b, key), true);
}

#define EACH_IN(item, object, key)                                                    \
    for (cJSON *item = cJSON_GetArrayItem(cJSON_GetObjectItem(object, key), 0); item; \
         item = item->next)

#endif
