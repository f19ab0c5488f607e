// --sustain: all threads work without a pause, and the rate of each stretch of time shows whether
// the machine slows down as it heats up or runs out of its allowance of power.
#include "bench.h"

enum { WINDOWS = 40, WINDOWS_AT_EACH_END = 5 };

static skein_status time_window(const plan *plan, trial *trial, double origin, cJSON *window) {
    double began = seconds_now();
    double updates = 0;
    do {
        SKEIN_TRY(trial_step(trial, &updates));
    } while (seconds_now() < began + plan->request->bench.sustain / WINDOWS);
    double ended = seconds_now();
    cJSON_AddNumberToObject(window, "seconds", ended - origin);
    cJSON_AddNumberToObject(window, "updates_per_second", round(updates / (ended - began)));
    cJSON_AddNumberToObject(window, "mhz", round(mean_clock_mhz(plan->machine)));
    return SKEIN_OK;
}

static skein_status time_windows(const plan *plan, trial *trial, cJSON *windows) {
    SKEIN_TRY(steady_workload.open(trial));
    SKEIN_TRY(trial_step(trial, &(double){0}));
    progress progress = progress_start(0, WINDOWS, "window", shows_progress(plan->request));
    double origin = seconds_now();
    skein_status status = SKEIN_OK;
    for (uint64_t done = 0; status == SKEIN_OK && done < WINDOWS; done++) {
        progress_show(&progress, done, 0);
        status = time_window(plan, trial, origin, append_object(windows));
    }
    progress_end(&progress);
    return status;
}

static estimate estimate_from(const cJSON *windows, int first) {
    cJSON *rates = cJSON_CreateArray();
    for (int i = first; i < first + WINDOWS_AT_EACH_END; i++) {
        double rate = number_in(cJSON_GetArrayItem(windows, i), "updates_per_second");
        cJSON_AddItemToArray(rates, cJSON_CreateNumber(rate));
    }
    estimate estimate = estimate_of(rates);
    cJSON_Delete(rates);
    return estimate;
}

static void compare_ends(cJSON *sustained, const cJSON *windows, double foreign_load) {
    estimate start = estimate_from(windows, 0);
    estimate end = estimate_from(windows, WINDOWS - WINDOWS_AT_EACH_END);
    double ratio = exp(end.mean - start.mean);
    double noise = noise_between(start, end, foreign_load);
    cJSON_AddNumberToObject(sustained, "ratio", ratio);
    cJSON_AddNumberToObject(sustained, "noise", noise);
    cJSON_AddStringToObject(sustained, "verdict", verdict_on(ratio, noise));
}

skein_status run_sustained(const plan *plan, cJSON *results, skein_error *error) {
    size_t divisor = plan->request->bench.quick ? QUICK_DIVISOR : 1;
    trial trial = {.size =
                       plan->sizes.count ? plan->sizes.items[0] : steady_workload.size / divisor,
                   .error = error};
    SKEIN_TRY(
        skein_pool_create(SKEIN_DESC(pool, .threads = plan->multi_threads), &trial.pool, error));
    cJSON *sustained = cJSON_AddObjectToObject(results, "sustained");
    cJSON_AddNumberToObject(sustained, "threads", skein_pool_threads(trial.pool));
    cJSON *windows = cJSON_AddArrayToObject(sustained, "windows");
    double began = seconds_now();
    double foreign = foreign_cpu_seconds(plan->machine);
    skein_status status = time_windows(plan, &trial, windows);
    double seconds = seconds_now() - began;
    foreign = foreign_cpu_seconds(plan->machine) - foreign;
    trial_close(&trial);
    skein_pool_destroy(trial.pool);
    cJSON_AddNumberToObject(sustained, "seconds", seconds);
    compare_ends(sustained, windows, foreign / (seconds * plan->machine->cpu_count));
    return status;
}
