// What `skein bench` runs.
#include "bench.h"
#include "chain.h"

#include <skein/model.h>

enum { SYSTEMS = 256, CHURNS = 40 };

static skein_status from_world(trial *trial, skein_status status) {
    if (status != SKEIN_OK) *trial->error = *skein_world_error(trial->world);
    return status;
}

static skein_status open_model(trial *trial, const char *model, const char *const *keys,
                               const double *values, size_t count) {
    char texts[3][64];
    const char *settings[3] = {texts[0], texts[1], texts[2]};
    for (size_t i = 0; i < count; i++)
        snprintf(texts[i], sizeof *texts, "%s=%.0f", keys[i], values[i]);
    SKEIN_TRY(skein_sim_create(SKEIN_DESC(sim, .model = model, .settings = settings,
                                          .setting_count = count, .seed = 1, .pool = trial->pool,
                                          .timed = trial->timed),
                               &trial->sim, trial->error));
    trial->world = skein_sim_parts(trial->sim)->world;
    trial->schedule = skein_sim_parts(trial->sim)->schedule;
    return SKEIN_OK;
}

static skein_status open_flocking(trial *trial) {
    return open_model(trial, "boids", (const char *[]){"agents"}, (double[]){(double)trial->size},
                      1);
}

// Every other boid goes into one corner, where each then has ten times the neighbours.
static void huddle(const skein_view *view) {
    for (size_t row = 0; row < view->count; row++)
        if (skein_dice_of(view, 0, row).id % 2)
            skein_vec_put(view, 1, row, skein_scale(skein_vec_get(view, 1, row), 0.23f));
}

static skein_status open_clumped(trial *trial) {
    SKEIN_TRY(open_flocking(trial));
    const skein_parts *parts = skein_sim_parts(trial->sim);
    skein_query *boids;
    SKEIN_TRY(from_world(
        trial,
        skein_query_create(trial->world, SKEIN_QUERY({parts->id}, {parts->position, SKEIN_WRITE}),
                           &boids)));
    return from_world(trial, skein_query_spread(boids, trial->pool, huddle, NULL));
}

static skein_status open_births(trial *trial) {
    double half = ceil((double)trial->size / 2);
    return open_model(trial, "wolf-sheep", (const char *[]){"sheep", "wolves", "size"},
                      (double[]){half, half, sqrt(4 * half)}, 3);
}

static skein_status open_world(trial *trial) {
    SKEIN_TRY(skein_world_create(SKEIN_DESC(world, .allocator = skein_pool_allocator(trial->pool)),
                                 &trial->world, trial->error));
    return from_world(trial, skein_schedule_create(
                                 trial->world,
                                 SKEIN_DESC(schedule, .pool = trial->pool, .timed = trial->timed),
                                 &trial->schedule));
}

static skein_status open_chain(trial *trial) {
    SKEIN_TRY(open_world(trial));
    return from_world(trial, chain_add(trial->world, trial->schedule, trial->size));
}

static uint64_t churned(uint64_t value) {
    return (value ^ value >> 29) * 0x9E3779B97F4A7C15u + 1;
}

static void churn(const skein_view *view) {
    uint64_t *values = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        values[row] += view->index + row;
        for (int i = 0; i < CHURNS; i++) values[row] = churned(values[row]);
    }
}

static skein_status add_independent(trial *trial, size_t number) {
    char name[32];
    skein_component own;
    snprintf(name, sizeof name, "own%zu", number);
    SKEIN_TRY(skein_component_register(
        trial->world, SKEIN_DESC(component, .name = name, .value_size = 8, .alignment = 8), &own));
    SKEIN_TRY(skein_create_batch(
        trial->world,
        SKEIN_DESC(batch, .count = (trial->size + number) / SYSTEMS, .components = {own})));
    return skein_system_add(trial->schedule,
                            SKEIN_DESC(system, .name = name, .update = churn,
                                       .terms = {{own, SKEIN_WRITE}}, .serial = true));
}

static skein_status open_independent(trial *trial) {
    SKEIN_TRY(open_world(trial));
    for (size_t i = 0; i < SYSTEMS; i++) SKEIN_TRY(from_world(trial, add_independent(trial, i)));
    return SKEIN_OK;
}

static skein_status open_jobs(trial *trial) {
    trial->sum = 1;
    return SKEIN_OK;
}

typedef struct branch {
    uint64_t value, leaves;
} branch;

static void split(const skein_job *job) {
    branch *whole = job->data, left = {churned(whole->value), whole->leaves / 2},
           right = {whole->value + 1, whole->leaves - left.leaves};
    if (whole->leaves < 2) return;
    skein_group group = {0};
    skein_spawn(job->pool, &group, split, &left);
    split(&(skein_job){.pool = job->pool, .data = &right});
    skein_wait(job->pool, &group);
    whole->value = left.value + right.value;
}

const workload workloads[WORKLOAD_COUNT] = {
    {"flocking", "compute", 1000000, 2e6, 0, open_flocking},
    {"chain", "caches and memory", 4000000, 3e7, CHAIN_BYTES + CHAIN_WRITTEN_BYTES, open_chain},
    {"independent", "the graph of systems", 1000000, 3e6, 0, open_independent},
    {"jobs", "stealing and waking", 1000000, 4e6, 0, open_jobs},
    {"births", "structural change", 500000, 2e6, 0, open_births},
    {"clumped", "imbalance", 200000, 6e5, 0, open_clumped},
};

skein_status trial_step(trial *trial, double *updates) {
    *updates += (double)(trial->world ? skein_world_describe(trial->world).entities : trial->size);
    if (trial->sim) return skein_sim_step(trial->sim, trial->error);
    if (trial->world) return from_world(trial, skein_step(trial->schedule, 0));
    branch root = {trial->sum, trial->size};
    skein_parallel_for(trial->pool, 1, 1, split, &root);
    trial->sum = root.value;
    return SKEIN_OK;
}

skein_status trial_hash(trial *trial, uint64_t *hash) {
    *hash = trial->world && !trial->sim ? skein_world_hash(trial->world) : trial->sum;
    return trial->sim ? skein_sim_hash(trial->sim, hash, trial->error) : SKEIN_OK;
}

void trial_close(trial *trial) {
    if (!trial->sim) skein_schedule_destroy(trial->schedule);
    if (!trial->sim) skein_world_destroy(trial->world);
    skein_sim_destroy(trial->sim);
}
