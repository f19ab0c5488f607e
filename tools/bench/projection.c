// How far a workload could scale. Its steps are planned for 64 workers but run by one thread, whose
// trace then has the undisturbed length of every piece. The critical path is all that lies outside
// the groups of systems, plus in each wave of groups that may run together the longest; a group's
// own path counts only the longest piece of each parallel loop. One interruption makes a step's
// path many times as long, so each figure is the median over the steps.
#include "bench.h"

#include <stdlib.h>

enum { WORKERS = 64, STEPS = 17, MOST_GROUPS = 512 };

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
    double whole, pieces, longest;
    size_t wave;
} group;

// An event of the commands has no group or wave, and gets the last.
static size_t index_in(const cJSON *facts, const char *key) {
    return (size_t)fmin(number_in(facts, key), MOST_GROUPS - 1);
}

static double end_of(const cJSON *event) {
    return number_in(event, "ts") + number_in(event, "dur");
}

static void add_up_groups(const cJSON *trace, int step, group *groups) {
    const cJSON *before = NULL;
    double longest = 0; // of the loop that the event before belongs to
    EACH_IN (event, trace, "traceEvents") {
        const cJSON *facts = cJSON_GetObjectItem(event, "args");
        if (number_in(facts, "step") != step) continue;
        group *group = &groups[index_in(facts, "group")];
        group->wave = index_in(facts, "wave");
        double length = number_in(event, "dur");
        bool is_piece = has_text(event, "cat", "piece");
        // Between two pieces a worker fetches the next and keeps the trace, as all would at once.
        if (is_piece && same_in(event, before, "name") && has_text(before, "cat", "piece"))
            length = end_of(event) - end_of(before);
        else
            longest = 0;
        before = event;
        if (!is_piece) {
            group->whole += length;
            continue;
        }
        group->pieces += length;
        group->longest += fmax(length - longest, 0);
        longest = fmax(length, longest);
    }
}

// In microseconds.
typedef struct path {
    double length;
    double serial; // the part of it that lies in no parallel loop
} path;

static path critical_path(const cJSON *trace, int step, double wall) {
    group groups[MOST_GROUPS] = {{0}};
    path waves[MOST_GROUPS] = {{0}};
    add_up_groups(trace, step, groups);
    double outside = wall;
    for (const group *group = groups; group < groups + MOST_GROUPS; group++) {
        double serial = fmax(group->whole - group->pieces, 0);
        outside -= serial + group->pieces;
        waves[group->wave].length = fmax(waves[group->wave].length, serial + group->longest);
        waves[group->wave].serial = fmax(waves[group->wave].serial, serial);
    }
    path path = {outside, outside};
    for (size_t i = 0; i < MOST_GROUPS; i++) {
        path.length += waves[i].length;
        path.serial += waves[i].serial;
    }
    return path;
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_over_steps(double *values) {
    qsort(values, STEPS, sizeof *values, by_value);
    return values[STEPS / 2];
}

static void conclude(const cJSON *trace, const double *walls, cJSON *projection) {
    double shares[STEPS];
    double ratios[STEPS];
    for (int i = 0; i < STEPS; i++) {
        path path = critical_path(trace, 1 + i, walls[i]);
        shares[i] = path.serial / walls[i];
        ratios[i] = walls[i] / path.length;
    }
    cJSON_AddNumberToObject(projection, "workers", WORKERS);
    cJSON_AddNumberToObject(projection, "serial_share", median_over_steps(shares));
    cJSON_AddNumberToObject(projection, "work_over_critical_path", median_over_steps(ratios));
}

static skein_status trace_steps(const workload *workload, trial *trial, cJSON *projection) {
    SKEIN_TRY(workload->open(trial));
    if (!trial->schedule) return SKEIN_OK;
    SKEIN_TRY(trial_step(trial, &(double){0}));
    double walls[STEPS];
    for (int i = 0; i < STEPS; i++) {
        double began = seconds_now();
        SKEIN_TRY(trial_step(trial, &(double){0}));
        walls[i] = (seconds_now() - began) * 1e6;
    }
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        skein_schedule_report(trial->schedule, SKEIN_REPORT_TRACE,
                              (skein_stream){print_bytes, stream});
    cJSON *trace = stream && fclose(stream) == 0 ? cJSON_Parse(text) : NULL;
    if (trace) conclude(trace, walls, projection);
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
