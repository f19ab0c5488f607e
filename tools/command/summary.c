// What a run prints at its end.
#include "command.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdlib.h>

// cJSON would print some numbers with too few digits to read back the same bits.
static void add_number(cJSON *object, const char *name, double value) {
    char text[32] = "null";
    for (int digits = 15; isfinite(value) && digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) break;
    }
    cJSON_AddRawToObject(object, name, text);
}

static double rate_of(const skein_run_result *result) {
    return result->seconds > 0 ? (double)result->updates / result->seconds : 0;
}

static const char *simd_of(const skein_sim *sim) {
    return skein_simd_name(skein_world_describe(skein_sim_parts(sim)->world).simd);
}

static cJSON *summary_of(skein_sim *sim, const skein_run_result *result, const char *hash,
                         unsigned ranks) {
    skein_sim_info info = skein_sim_describe(sim);
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, info.seed);
    cJSON *summary = cJSON_CreateObject();
    cJSON_AddStringToObject(summary, "model", info.model);
    add_number(summary, "agents", (double)info.agents);
    add_number(summary, "steps", (double)info.step);
    cJSON_AddRawToObject(summary, "seed", seed);
    add_number(summary, "threads", skein_pool_threads(skein_sim_parts(sim)->pool));
    add_number(summary, "ranks", ranks);
    cJSON_AddStringToObject(summary, "simd", simd_of(sim));
    cJSON_AddStringToObject(summary, "hash", hash);
    add_number(summary, "step_seconds", round(result->seconds * 1e9) / 1e9);
    add_number(summary, "updates_per_second", round(rate_of(result)));
    cJSON *parameters = cJSON_AddObjectToObject(summary, "parameters"),
          *metrics = cJSON_AddObjectToObject(summary, "metrics");
    cJSON *means = info.averaged ? cJSON_AddObjectToObject(summary, "means") : NULL;
    skein_setting setting;
    for (size_t i = 0; (setting = skein_sim_setting(sim, i)).name; i++) {
        if (setting.choices || !isfinite(setting.value))
            cJSON_AddStringToObject(parameters, setting.name, setting.text);
        else
            add_number(parameters, setting.name, setting.value);
    }
    skein_reading reading;
    for (size_t i = 0; (reading = skein_sim_metric(sim, i)).name; i++) {
        add_number(metrics, reading.name, reading.value);
        if (means) add_number(means, reading.name, reading.mean);
    }
    return summary;
}

bool print_bytes(void *bytes, size_t size, void *stream) {
    return fwrite(bytes, 1, size, stream) == size;
}

skein_status print_json(cJSON *object, skein_error *error) {
    char *text = cJSON_PrintUnformatted(object);
    cJSON_Delete(object);
    if (!text) return out_of_memory(error, "the summary");
    puts(text);
    cJSON_free(text);
    return SKEIN_OK;
}

static void print_reading(const char *before, double value) {
    if (isnan(value))
        printf("%snone", before);
    else
        printf(value == floor(value) && fabs(value) < 1e15 ? "%s%.0f" : "%s%.6g", before, value);
}

// Whether all ranks could measure the metrics.
static skein_status check_metrics(const request *request, const skein_sim *sim,
                                  skein_error *error) {
    *error = *skein_sim_failure(sim);
    return skein_ranks_agree(request->sim.ranks, error->status, error);
}

skein_status print_summary(const request *request, skein_sim *sim, const skein_run_result *result,
                           skein_error *error) {
    uint64_t bits;
    char hash[24];
    SKEIN_TRY(skein_sim_hash(sim, &bits, error));
    snprintf(hash, sizeof hash, "%016" PRIx64, bits);
    unsigned ranks = request->sim.ranks ? request->sim.ranks->count : 1;
    if (request->json) {
        cJSON *summary = summary_of(sim, result, hash, ranks);
        skein_status status = check_metrics(request, sim, error);
        if (status != SKEIN_OK) cJSON_Delete(summary);
        return status == SKEIN_OK ? print_json(summary, error) : status;
    }
    skein_sim_info info = skein_sim_describe(sim);
    printf("%s: %zu agents, %" PRIu64 " steps, seed %" PRIu64 "\n", info.model, info.agents,
           info.step, info.seed);
    printf("  %-16s %u, %s\n", "threads", skein_pool_threads(skein_sim_parts(sim)->pool),
           simd_of(sim));
    if (ranks > 1) printf("  %-16s %u\n", "ranks", ranks);
    if (result->steps)
        printf("  %-16s %.3g s, %.3g million updates a second\n", "time", result->seconds,
               rate_of(result) / 1e6);
    skein_reading reading;
    for (size_t i = 0; (reading = skein_sim_metric(sim, i)).name; i++) {
        printf("  %-16s", reading.name);
        print_reading(" ", reading.value);
        if (info.averaged) print_reading(", mean ", reading.mean);
        putchar('\n');
    }
    printf("  %-16s %s\n", "hash", hash);
    return check_metrics(request, sim, error);
}
