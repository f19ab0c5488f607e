// How far a workload could scale. Its steps are planned for 64 workers but run by one thread, whose
// trace then has the undisturbed length of every piece. The critical path is all that lies outside
// the groups of systems, plus in each wave of groups that may run together the longest; a group's
// own path counts only the longest piece of each parallel loop.
#include "bench.h"

#include <stdlib.h>

enum { WORKERS = 64, STEPS = 16, MOST_GROUPS = 512 };

typedef struct backlog {
    void (*task)(void *);
    void *arguments[WORKERS];
    size_t count;
} backlog;

static void put_off(void (*task)(void *), void *argument, void *data) {
    backlog *backlog = data;
    backlog->task = task;
    backlog->arguments[backlog->count++] = argument;
}

typedef struct group {
    // In microseconds: as a whole, in pieces, and in each loop's longest piece.
    double alone, pieces, longest;
    size_t wave;
} group;

static void add_up_groups(const cJSON *trace, group *groups) {
    const cJSON *before = NULL;
    double longest = 0;
    EACH_IN (event, trace, "traceEvents") {
        const cJSON *facts = cJSON_GetObjectItem(event, "args");
        if (!(number_in(facts, "step") > 0)) continue;
        group *group =
            &groups[(size_t)fmin(number_in(facts, "group"), MOST_GROUPS - 1)]; // commands have none
        double length = number_in(event, "dur");
        group->wave = (size_t)fmin(number_in(facts, "wave"), MOST_GROUPS - 1);
        if (!same_in(event, before, "name") ||
            !same_in(facts, cJSON_GetObjectItem(before, "args"), "step"))
            longest = 0;
        before = event;
        *(has_text(event, "cat", "piece") ? &group->pieces : &group->alone) += length;
        if (!has_text(event, "cat", "piece") || length <= longest) continue;
        group->longest += length - longest;
        longest = length;
    }
}

static void conclude(const cJSON *trace, double wall, cJSON *projection) {
    group groups[MOST_GROUPS] = {{0}};
    struct {
        double path, serial;
    } waves[MOST_GROUPS] = {{0}};
    add_up_groups(trace, groups);
    double outside = wall;
    for (const group *group = groups; group < groups + MOST_GROUPS; group++) {
        double serial = fmax(group->alone - group->pieces, 0);
        outside -= serial + group->pieces;
        waves[group->wave].path = fmax(waves[group->wave].path, serial + group->longest);
        waves[group->wave].serial = fmax(waves[group->wave].serial, serial);
    }
    double path = outside, serial = outside;
    for (size_t i = 0; i < MOST_GROUPS; i++) path += waves[i].path, serial += waves[i].serial;
    cJSON_AddNumberToObject(projection, "workers", WORKERS);
    cJSON_AddNumberToObject(projection, "serial_share", serial / wall);
    cJSON_AddNumberToObject(projection, "work_over_critical_path", wall / path);
}

static skein_status trace_steps(const workload *workload, trial *trial, cJSON *projection) {
    SKEIN_TRY(workload->open(trial));
    if (!trial->schedule) return SKEIN_OK;
    SKEIN_TRY(trial_step(trial, &(double){0}));
    double began = seconds_now();
    for (int step = 0; step < STEPS; step++) SKEIN_TRY(trial_step(trial, &(double){0}));
    double wall = (seconds_now() - began) * 1e6;
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        skein_schedule_report(trial->schedule, SKEIN_REPORT_TRACE,
                              (skein_stream){print_bytes, stream});
    cJSON *trace = stream && fclose(stream) == 0 ? cJSON_Parse(text) : NULL;
    if (trace) conclude(trace, wall, projection);
    cJSON_Delete(trace);
    free(text);
    return trace ? SKEIN_OK : out_of_memory(trial->error, "a trace");
}

skein_status project(const workload *workload, size_t size, cJSON *projection, skein_error *error) {
    backlog backlog = {0};
    trial trial = {.size = size, .timed = true, .error = error};
    SKEIN_TRY(
        skein_pool_create(SKEIN_DESC(pool, .threads = WORKERS, .submit = put_off, .data = &backlog),
                          &trial.pool, error));
    skein_status status = trace_steps(workload, &trial, projection);
    trial_close(&trial);
    skein_pool_destroy(trial.pool);
    while (backlog.count) backlog.task(backlog.arguments[--backlog.count]);
    return status;
}
