// The columns of a sweep's table.
#include "sweep/sweep.h"

#include <inttypes.h>

static const char *const prefixes[] = {"", "mean_", "var_", "m2_", "m4_"};

static size_t prefix_count(const sk_sweep *sweep) {
    return sweep->base.averaged ? SK_COUNT(prefixes) : 2;
}

static void put_title(FILE *stream, const char *prefix, const char *name) {
    char title[SK_SETTING_SIZE];
    snprintf(title, sizeof title, "%s%s", prefix, name);
    sk_put_csv_text(stream, title, false);
}

static bool is_reserved(const char *name) {
    const char *const titles[] = {"run", "seed", "hash", "steps", "error"};
    for (size_t i = 0; i < SK_COUNT(titles); i++)
        if (strcmp(name, titles[i]) == 0) return true;
    return false;
}

void sk_put_titles(const sk_sweep *sweep, FILE *stream) {
    const skein_model *model = sweep->probe->model;
    fputs("run,seed", stream);
    for (size_t i = 0; i < sweep->factor_count; i++) {
        bool taken = is_reserved(sweep->factors[i].name);
        for (size_t j = 0; j < model->metric_count; j++)
            taken |= strcmp(model->metrics[j].name, sweep->factors[i].name) == 0;
        put_title(stream, taken ? "set_" : "", sweep->factors[i].name);
    }
    for (size_t i = 0; i < prefix_count(sweep); i++)
        for (size_t j = 0; j < model->metric_count; j++)
            put_title(stream, !i && is_reserved(model->metrics[j].name) ? "final_" : prefixes[i],
                      model->metrics[j].name);
    fputs(",hash,steps,error\n", stream);
}

// In quotes, on one line, and with nothing at its start that a spreadsheet would run.
static void put_reason(char *end, const char *message) {
    end = stpcpy(stpcpy(end, "\""), sk_formula_guard(message));
    for (; *message; message++) {
        if (*message == '"') *end++ = '"';
        *end++ = (char)((unsigned char)*message < ' ' ? ' ' : *message);
    }
    stpcpy(end, "\"");
}

void sk_make_row(const sk_sweep *sweep, uint64_t run, skein_sim *sim, uint64_t hash,
                 const skein_error *error, char row[SK_ROW_SIZE]) {
    size_t metrics = sweep->probe->model->metric_count;
    skein_reading readings[SK_MAX_METRICS];
    char *end = row + sprintf(row, "%" PRIu64 ",%" PRIu64 ",", run, sk_seed_of(sweep, run));
    for (size_t i = 0; i < sweep->factor_count; i++)
        end = stpcpy(stpcpy(end, sk_value_in(&sweep->factors[i], run)), ",");
    for (size_t i = 0; i < prefix_count(sweep); i++)
        for (size_t j = 0; j < metrics; j++) {
            if (sim && !i) readings[j] = skein_sim_metric(sim, j);
            const skein_reading *reading = &readings[j];
            if (sim)
                end = sk_put_shortest(end,
                                      (double[]){reading->value, reading->mean, reading->variance,
                                                 reading->moment2, reading->moment4}[i]);
            *end++ = ',';
        }
    if (sim)
        sprintf(end, "%016" PRIx64 ",%" PRIu64 ",", hash,
                skein_world_describe(sim->parts.world).step);
    else
        put_reason(stpcpy(end, ",,"), error->message);
}

// With a burn-in its mean, else its last value.
double sk_row_metric(const sk_sweep *sweep, const char *row, size_t metric) {
    size_t column =
        2 + sweep->factor_count + sweep->base.averaged * sweep->probe->model->metric_count + metric;
    char cell[SK_NUMBER_SIZE];
    double value;
    while (column && *row) column -= *row++ == ',';
    snprintf(cell, sizeof cell, "%.*s", (int)strcspn(row, ","), row);
    return sk_parse_number(cell, &value) ? value : (double)NAN;
}
