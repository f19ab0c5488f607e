// The scores, and the checks that say whether to believe them.
//
// Each round gives a score of its own: the geometric mean, over the workloads, of million updates a
// second. The rounds lie seconds apart, so their spread holds the machine's drift, and gives the
// interval.
#include "bench.h"

static cJSON *scores_of_rounds(const plan *plan, unsigned threads) {
    double logarithms[MAX_SAMPLES] = {0};
    double figure_count = 0;
    size_t round_count = 0;
    for (const figure *each = plan->figures; each < plan->figures + plan->figure_count; each++) {
        if (!each->is_scored || each->threads != threads) continue;
        figure_count++;
        round_count = each->sample_count;
        for (size_t round = 0; round < round_count; round++)
            logarithms[round] += log(each->rates[round] / 1e6);
    }
    cJSON *scores = cJSON_CreateArray();
    for (size_t round = 0; round < round_count; round++)
        cJSON_AddItemToArray(scores, cJSON_CreateNumber(exp(logarithms[round] / figure_count)));
    return scores;
}

// Adds NAME, NAME_interval and NAME_rounds. The interval also reaches up to what the score might
// have been without other programs.
static void add_one_score(cJSON *score, const char *name, cJSON *rounds, double foreign_load) {
    estimate estimate = estimate_of(rounds);
    double margin = margin_of(estimate);
    double share_left = 1 - fmin(fmax(foreign_load, 0), 0.9);
    const double interval[] = {exp(estimate.mean - margin),
                               exp(estimate.mean + margin) / share_left};
    char key[32];
    cJSON_AddNumberToObject(score, name, exp(estimate.mean));
    snprintf(key, sizeof key, "%s_interval", name);
    cJSON_AddItemToObject(score, key, cJSON_CreateDoubleArray(interval, 2));
    snprintf(key, sizeof key, "%s_rounds", name);
    cJSON_AddItemToObject(score, key, rounds);
}

static const char *suite_name(const plan *plan) {
    if (plan->sizes.count > 0 || plan->workloads.count < WORKLOAD_COUNT) return "custom";
    return plan->request->bench.quick ? SUITE_VERSION "-quick" : SUITE_VERSION;
}

void add_score(const plan *plan, cJSON *results) {
    cJSON *score = cJSON_AddObjectToObject(results, "score");
    double load = number_in(item_in(results, "machine"), "foreign_load");
    cJSON_AddStringToObject(score, "suite", suite_name(plan));
    add_one_score(score, "single", scores_of_rounds(plan, 1), load);
    add_one_score(score, "multi", scores_of_rounds(plan, plan->multi_threads), load);
    cJSON_AddNumberToObject(score, "threads", plan->multi_threads);
}

static bool is_same_work(const cJSON *a, const cJSON *b) {
    return same_in(a, b, "workload") && same_in(a, b, "size") && same_in(a, b, "steps");
}

void add_checks(cJSON *results) {
    bool agree = true;
    bool as_known = true;
    int shaky = 0;
    EACH_IN (figure, results, "figures") {
        shaky += is_shaky(figure);
        agree &= !is_true_in(figure, "hash_varies");
        if (item_in(figure, "known_hash"))
            as_known &= has_text(figure, "hash", text_in(figure, "known_hash"));
        for (const cJSON *other = figure->next; other; other = other->next)
            agree &= !is_same_work(figure, other) || same_in(figure, other, "hash");
    }
    cJSON_AddBoolToObject(results, "hashes_agree", agree);
    cJSON_AddBoolToObject(results, "hashes_as_known", as_known);
    cJSON_AddBoolToObject(results, "noisy",
                          4 * shaky > cJSON_GetArraySize(item_in(results, "figures")));
}
