// A sweep's page: each metric against each parameter that varies.
#include "sweep/sweep.h"

enum { MOST_SERIES = 8, MOST_PLOTS = 200 };

typedef struct report {
    sk_sweep *sweep;
    SK_ARRAY(skein_plot) plots;
    bool ok;
} report;

SKEIN_PRINTF(2, 3) static const char *keep(report *report, const char *format, ...) {
    skein_error text;
    va_list arguments;
    va_start(arguments, format);
    sk_error_vset(&text, SKEIN_OK, format, arguments);
    va_end(arguments);
    return sk_arena_text(report->sweep->allocator, &report->sweep->memory, text.message,
                         &report->ok);
}

static const char *name_series(report *report, const sk_factor *across, uint64_t run) {
    const sk_sweep *sweep = report->sweep;
    const char *name = NULL;
    for (const sk_factor *other = sweep->factors; other < sweep->factors + sweep->factor_count;
         other++)
        if (other->stride != across->stride && other->values.count > 1)
            name = keep(report, "%s%s%s=%s", name ? name : "", name ? ", " : "", other->name,
                        sk_value_in(other, run));
    return name;
}

typedef struct spread {
    double count, mean, squares; // Welford's
} spread;

static void add_replicates(const sk_sweep *sweep, uint64_t first, size_t metric, spread *spread) {
    for (uint64_t run = first; run < first + sweep->desc.replicates; run++) {
        double value = sweep->rows.items[run] ? sk_row_metric(sweep, sweep->rows.items[run], metric)
                                              : (double)NAN,
               change = value - spread->mean;
        if (isnan(value)) continue;
        spread->mean += change / ++spread->count;
        spread->squares += change * (value - spread->mean);
    }
}

// The first run with a factor's first value and the `index`th combination of the others.
static uint64_t first_run(const sk_sweep *sweep, const sk_factor *across, uint64_t index) {
    uint64_t run = index * sweep->desc.replicates;
    return run / across->stride * across->stride * across->values.count + run % across->stride;
}

// A line for each combination of the other factors, or one through all if they are too many.
static void add_plot(report *report, const sk_factor *across, size_t metric) {
    sk_sweep *sweep = report->sweep;
    size_t values = across->values.count, others = sweep->runs / sweep->desc.replicates / values,
           lines = others <= MOST_SERIES ? others : 1;
    skein_point *points = sk_arena_copy(sweep->allocator, &sweep->memory, NULL,
                                        lines * values * sizeof *points, &report->ok);
    for (size_t line = 0; report->ok && line < lines; line++) {
        const char *series = lines == others
                                 ? name_series(report, across, first_run(sweep, across, line))
                                 : "over all the other values";
        for (size_t i = 0; i < values; i++) {
            skein_point *point = &points[line * values + i];
            spread spread = {0};
            for (size_t other = line; other < others; other += lines)
                add_replicates(sweep, first_run(sweep, across, other) + i * across->stride, metric,
                               &spread);
            *point = (skein_point){
                series, NULL, 0, spread.count > 0 ? spread.mean : (double)NAN,
                spread.count > 1 ? sqrt(spread.squares / (spread.count - 1) / spread.count) : 0};
            if (sk_parse_number(across->values.items[i], &point->x)) continue;
            point->label = across->values.items[i];
            for (size_t j = i + 1; j-- > 0;) // equal choices stand at one place
                if (strcmp(across->values.items[j], point->label) == 0) point->x = (double)j;
        }
    }
    const char *name = sweep->probe->model->metrics[metric].name;
    skein_plot plot = {keep(report, "%s against %s", name, across->name),
                       across->name,
                       keep(report, "%s %s", sweep->base.averaged ? "mean" : "final", name),
                       points,
                       lines * values,
                       false,
                       across->in_design};
    report->ok = report->ok && sk_push(sweep->allocator, report->plots, plot);
}

skein_status sk_sweep_report(sk_sweep *sweep, skein_error *error) {
    const skein_model *model = sweep->probe->model;
    report report = {.sweep = sweep};
    report.ok = sk_reserve(sweep->allocator, report.plots, 1);
    for (size_t metric = 0; metric < model->metric_count; metric++)
        for (size_t i = 0; i < sweep->factor_count && report.plots.count < MOST_PLOTS; i++)
            add_plot(&report, &sweep->factors[i], metric);
    size_t good = 0;
    const char *settings = "";
    SK_EACH (const char *const, row, sweep->rows) good += sk_row_is_good(*row);
    for (size_t i = 0; settings && i < sweep->base.setting_count; i++)
        settings = keep(&report, "%s%s%s", settings, i ? ", " : "\nWith ", sweep->base.settings[i]);
    const char *text =
        keep(&report,
             "%zu of %llu runs, %llu at each point, of %llu steps with a burn-in of %llu. Bars are "
             "standard errors over the runs.%s",
             good, (unsigned long long)sweep->runs, (unsigned long long)sweep->desc.replicates,
             (unsigned long long)sweep->desc.last_step, (unsigned long long)sweep->base.burn_in,
             settings ? settings : "");
    const skein_page_desc *page =
        SKEIN_DESC(page, .title = keep(&report, "A sweep of %s", model->name), .text = text,
                   .plots = report.plots.items, .plot_count = report.plots.count);
    skein_status status = report.ok ? skein_page_write(sweep->desc.report, page, error)
                                    : sk_no_memory(error, "a page");
    sk_release(sweep->allocator, report.plots);
    return status;
}
