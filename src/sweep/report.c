// A sweep's page: each metric against each parameter that varies.
#include "sweep/sweep.h"

enum { MAX_SERIES = 8, MAX_PLOTS = 200 };

typedef struct report {
    sk_sweep *sweep;
    SK_ARRAY(skein_plot) plots;
    bool ok; // false once memory has run out
} report;

// The text lives as long as the sweep.
SKEIN_PRINTF(2, 3) static const char *format_text(report *report, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return sk_arena_text(report->sweep->allocator, &report->sweep->memory, text, &report->ok);
}

// The values that the other factors have in `run`, as "a=1, b=2"; NULL if no other varies.
static const char *name_series(report *report, const sk_factor *x_factor, uint64_t run) {
    const sk_sweep *sweep = report->sweep;
    const char *name = NULL;
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const sk_factor *other = &sweep->factors[i];
        if (other->stride == x_factor->stride || other->values.count == 1) continue;
        name = format_text(report, "%s%s%s=%s", name ? name : "", name ? ", " : "", other->name,
                           sk_value_in(other, run));
    }
    return name;
}

// A running mean and variance, by Welford's method.
typedef struct statistics {
    double count;
    double mean;
    double squared_deviations;
} statistics;

static void add_replicates(const sk_sweep *sweep, uint64_t first, size_t metric,
                           statistics *statistics) {
    for (uint64_t run = first; run < first + sweep->desc.replicates; run++) {
        const char *row = sweep->rows.items[run];
        double value = row ? sk_row_metric(sweep, row, metric) : (double)NAN;
        if (isnan(value)) continue;
        double deviation = value - statistics->mean;
        statistics->count++;
        statistics->mean += deviation / statistics->count;
        statistics->squared_deviations += deviation * (value - statistics->mean);
    }
}

static double standard_error(statistics statistics) {
    if (statistics.count < 2) return 0;
    return sqrt(statistics.squared_deviations / (statistics.count - 1) / statistics.count);
}

// The first run that has the factor's first value and the given combination of the other factors.
static uint64_t first_run(const sk_sweep *sweep, const sk_factor *factor, uint64_t combination) {
    uint64_t run = combination * sweep->desc.replicates;
    return run / factor->stride * factor->stride * factor->values.count + run % factor->stride;
}

// Sets x for each of a factor's values. A number stands at its value, and a choice at the index at
// which it first occurs. Only first occurrences are searched, as a design may repeat them often.
static void place_values(report *report, const sk_factor *factor, skein_point *points) {
    SK_ARRAY(const skein_point *) choices = {0};
    for (size_t i = 0; report->ok && i < factor->values.count; i++) {
        const char *value = factor->values.items[i];
        skein_point *point = &points[i];
        if (sk_parse_number(value, &point->x)) continue;
        point->label = value;
        size_t seen = 0;
        while (seen < choices.count && strcmp(choices.items[seen]->label, value) != 0) seen++;
        point->x = seen < choices.count ? choices.items[seen]->x : (double)i;
        if (seen == choices.count) report->ok = sk_push(report->sweep->allocator, choices, point);
    }
    sk_release(report->sweep->allocator, choices);
}

// A series for each combination of the other factors, or one over all if they are too many.
static void add_plot(report *report, const sk_factor *x_factor, size_t metric) {
    sk_sweep *sweep = report->sweep;
    size_t value_count = x_factor->values.count;
    size_t combinations = sweep->runs / sweep->desc.replicates / value_count;
    bool is_pooled = combinations > MAX_SERIES;
    size_t series_count = is_pooled ? 1 : combinations;
    size_t point_count = series_count * value_count;
    skein_point *points = sk_arena_copy(sweep->allocator, &sweep->memory, NULL,
                                        point_count * sizeof *points, &report->ok);
    for (size_t series = 0; report->ok && series < series_count; series++) {
        const char *name = is_pooled
                               ? "over all the other values"
                               : name_series(report, x_factor, first_run(sweep, x_factor, series));
        skein_point *own_points = &points[series * value_count];
        place_values(report, x_factor, own_points);
        for (size_t i = 0; i < value_count; i++) {
            statistics statistics = {0};
            for (size_t other = series; other < combinations; other += series_count) {
                uint64_t run = first_run(sweep, x_factor, other) + i * x_factor->stride;
                add_replicates(sweep, run, metric, &statistics);
            }
            own_points[i].series = name;
            own_points[i].y = statistics.count > 0 ? statistics.mean : (double)NAN;
            own_points[i].error = standard_error(statistics);
        }
    }
    const char *metric_name = sweep->probe->model->metrics[metric].name;
    const char *statistic = sweep->base.averaged ? "mean" : "final";
    skein_plot plot = {.title = format_text(report, "%s against %s", metric_name, x_factor->name),
                       .x_name = x_factor->name,
                       .y_name = format_text(report, "%s %s", statistic, metric_name),
                       .points = points,
                       .count = point_count,
                       .unjoined = x_factor->in_design};
    report->ok = report->ok && sk_push(sweep->allocator, report->plots, plot);
}

// The paragraphs above the plots.
static const char *describe_sweep(report *report) {
    const sk_sweep *sweep = report->sweep;
    size_t good = 0;
    SK_EACH (const char *const, row, sweep->rows) good += sk_row_is_good(*row);
    const char *text = format_text(
        report,
        "%zu of %llu runs, %llu at each point, of %llu steps with a burn-in of %llu. Bars are "
        "standard errors over the runs.",
        good, (unsigned long long)sweep->runs, (unsigned long long)sweep->desc.replicates,
        (unsigned long long)sweep->desc.last_step, (unsigned long long)sweep->base.burn_in);
    for (size_t i = 0; text && i < sweep->base.setting_count; i++)
        text = format_text(report, "%s%s%s", text, i ? ", " : "\nWith ", sweep->base.settings[i]);
    return text;
}

skein_status sk_sweep_report(sk_sweep *sweep, skein_error *error) {
    const skein_model *model = sweep->probe->model;
    report report = {.sweep = sweep};
    report.ok = sk_reserve(sweep->allocator, report.plots, 1); // NULL plots would write no page
    for (size_t metric = 0; metric < model->metric_count; metric++)
        for (size_t i = 0; i < sweep->factor_count && report.plots.count < MAX_PLOTS; i++)
            add_plot(&report, &sweep->factors[i], metric);
    const char *title = format_text(&report, "A sweep of %s", model->name);
    const char *text = describe_sweep(&report);
    const skein_page_desc *page =
        SKEIN_DESC(page, .title = title, .text = text, .plots = report.plots.items,
                   .plot_count = report.plots.count);
    skein_status status = report.ok ? skein_page_write(sweep->desc.report, page, error)
                                    : sk_no_memory(error, "a page");
    sk_release(sweep->allocator, report.plots);
    return status;
}
