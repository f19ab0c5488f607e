// The columns of a sweep's table: run, seed, the factors, each statistic of each metric, hash,
// steps and error. A row is one line of CSV, in the table as in a journal.
#include "sweep/sweep.h"

#include <inttypes.h>

// The statistics of a metric. Those after the mean are in the table only with a burn-in.
enum { FINAL, MEAN, VARIANCE, MOMENT2, MOMENT4, STATISTICS };
static const char *const prefixes[STATISTICS] = {"", "mean_", "var_", "m2_", "m4_"};

static const char *const leading_columns[] = {"run", "seed"};
static const char *const trailing_columns[] = {"hash", "steps", "error"};

enum {
    MAX_CELLS_IN_ROW = SK_COUNT(leading_columns) + SKEIN_MAX_VARIED + STATISTICS * SK_MAX_METRICS +
                       SK_COUNT(trailing_columns)
};

static size_t statistic_count(const sk_sweep *sweep) {
    return sweep->base.averaged ? STATISTICS : MEAN + 1;
}

static bool is_fixed_column(const char *name) {
    for (size_t i = 0; i < SK_COUNT(leading_columns); i++)
        if (strcmp(name, leading_columns[i]) == 0) return true;
    for (size_t i = 0; i < SK_COUNT(trailing_columns); i++)
        if (strcmp(name, trailing_columns[i]) == 0) return true;
    return false;
}

static bool is_metric(const skein_model *model, const char *name) {
    for (size_t i = 0; i < model->metric_count; i++)
        if (strcmp(model->metrics[i].name, name) == 0) return true;
    return false;
}

void sk_put_header(const sk_sweep *sweep, FILE *stream) {
    const skein_model *model = sweep->probe->model;
    sk_name names[MAX_CELLS_IN_ROW];
    size_t count = 0;
    for (size_t i = 0; i < SK_COUNT(leading_columns); i++)
        names[count++] = sk_name_of("", leading_columns[i]);
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const char *name = sweep->factors[i].name;
        bool is_taken = is_fixed_column(name) || is_metric(model, name);
        names[count++] = sk_name_of(is_taken ? "set_" : "", name);
    }
    for (size_t statistic = 0; statistic < statistic_count(sweep); statistic++) {
        for (size_t i = 0; i < model->metric_count; i++) {
            const char *name = model->metrics[i].name;
            bool is_taken = statistic == FINAL && is_fixed_column(name);
            names[count++] = sk_name_of(is_taken ? "final_" : prefixes[statistic], name);
        }
    }
    for (size_t i = 0; i < SK_COUNT(trailing_columns); i++)
        names[count++] = sk_name_of("", trailing_columns[i]);
    sk_put_csv_header(stream, names, count);
}

// The functions called append_ add to a row, and return its new end.

// In quotes, on one line, and with nothing at its start that a spreadsheet would run.
static char *append_quoted(char *end, const char *text) {
    end = stpcpy(end, "\"");
    end = stpcpy(end, sk_formula_guard(text));
    for (; *text; text++) {
        if (*text == '"') *end++ = '"';
        *end++ = (char)((unsigned char)*text < ' ' ? ' ' : *text);
    }
    return stpcpy(end, "\"");
}

// A value is a number, or a choice, which may be any text.
static char *append_value(char *end, const char *value) {
    double number;
    bool is_plain = !*sk_formula_guard(value) && !strpbrk(value, ",\"\r\n");
    if (is_plain || sk_parse_number(value, &number)) return stpcpy(end, value);
    return append_quoted(end, value);
}

static char *append_settings(char *end, const sk_sweep *sweep, uint64_t run) {
    end += sprintf(end, "%" PRIu64 ",%" PRIu64 ",", run, sk_seed_of(sweep, run));
    for (size_t i = 0; i < sweep->factor_count; i++) {
        end = append_value(end, sk_value_in(&sweep->factors[i], run));
        *end++ = ',';
    }
    return end;
}

void sk_make_row(const sk_sweep *sweep, uint64_t run, skein_sim *sim, uint64_t hash,
                 char row[SK_ROW_SIZE]) {
    size_t metric_count = sweep->probe->model->metric_count;
    double values[STATISTICS][SK_MAX_METRICS];
    for (size_t i = 0; i < metric_count; i++) {
        skein_reading reading = skein_sim_metric(sim, i);
        values[FINAL][i] = reading.value;
        values[MEAN][i] = reading.mean;
        values[VARIANCE][i] = reading.variance;
        values[MOMENT2][i] = reading.moment2;
        values[MOMENT4][i] = reading.moment4;
    }
    char *end = append_settings(row, sweep, run);
    for (size_t statistic = 0; statistic < statistic_count(sweep); statistic++) {
        for (size_t i = 0; i < metric_count; i++) {
            end = sk_put_shortest(end, values[statistic][i]);
            *end++ = ',';
        }
    }
    uint64_t steps = skein_world_describe(sim->parts.world).step;
    sprintf(end, "%016" PRIx64 ",%" PRIu64 ",", hash, steps);
}

void sk_make_failed_row(const sk_sweep *sweep, uint64_t run, const char *reason,
                        char row[SK_ROW_SIZE]) {
    size_t metric_cells = statistic_count(sweep) * sweep->probe->model->metric_count;
    size_t empty_cells = metric_cells + SK_COUNT(trailing_columns) - 1;
    char *end = append_settings(row, sweep, run);
    memset(end, ',', empty_cells);
    append_quoted(end + empty_cells, reason);
}

static const char *find_cell(const char *row, size_t column) {
    bool quoted = false;
    for (; column > 0 && *row; row++) {
        if (*row == '"') quoted = !quoted;
        if (*row == ',' && !quoted) column--;
    }
    return row;
}

double sk_row_metric(const sk_sweep *sweep, const char *row, size_t metric) {
    size_t statistic = sweep->base.averaged ? MEAN : FINAL;
    size_t first_metric = SK_COUNT(leading_columns) + sweep->factor_count;
    const char *cell =
        find_cell(row, first_metric + statistic * sweep->probe->model->metric_count + metric);
    char text[SK_NUMBER_SIZE];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(cell, ","), cell);
    double value;
    return sk_parse_number(text, &value) ? value : (double)NAN;
}
