// A sweep's page: each result against each parameter that varies.
#include "base/map.h"
#include "measure/mean.h"
#include "sweep/sweep.h"

#include <inttypes.h>

enum { MAX_SERIES = 8, MAX_PLOTS = 200 };

// What is plotted of each run.
typedef struct quantity {
    enum { METRIC, STEPS, SUSCEPTIBILITY, BINDER_CUMULANT } kind;
    size_t metric;
} quantity;

// A factor's values as places on the x axis.
typedef struct x_axis {
    const sk_factor *factor;
    const skein_point *places; // for each value, its x and its label
    const sk_keyed *order;     // the values' indices, by ascending x
} x_axis;

typedef struct report {
    sk_sweep *sweep;
    x_axis axes[SKEIN_MAX_VARIED];
    skein_plot plots[MAX_PLOTS];
    const size_t *samples[MAX_PLOTS];
    size_t plot_count;
    size_t plots_left_out;
    sk_bytes text;
    bool ok; // false once memory has run out
} report;

// These two give memory that lives as long as the sweep.
static void *new_array(report *report, size_t count, size_t item_size) {
    sk_sweep *sweep = report->sweep;
    return sk_arena_copy(sweep->allocator, &sweep->memory, NULL, count * item_size, &report->ok);
}

SKEIN_PRINTF(2, 3) static const char *format_text(report *report, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return sk_arena_text(report->sweep->allocator, &report->sweep->memory, text, &report->ok);
}

// ---- The x axes ----

// Choices and files stand at 0, 1, 2 and so on, in the order in which they first occur.
static double place_of_label(report *report, sk_map *seen, const char *label) {
    uint64_t hash = sk_hash_text(label, 0);
    size_t probe = 0;
    uint64_t number = sk_map_next(seen, hash, &probe);
    if (number) return (double)(number - 1);
    report->ok = report->ok && sk_map_reserve(report->sweep->allocator, seen, 1);
    if (report->ok) sk_map_put(seen, hash, seen->count + 1);
    return (double)seen->count - 1;
}

// A key that sorts as the number does.
static uint64_t sort_key(double number) {
    uint64_t bits = skein_bits_of(number);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static x_axis lay_out_axis(report *report, const sk_factor *factor) {
    size_t count = factor->values.count;
    skein_point *places = new_array(report, count, sizeof *places);
    sk_keyed *keys = new_array(report, 2 * count, sizeof *keys);
    if (!report->ok) return (x_axis){0};
    const sk_setting *setting = sk_setting_named(report->sweep->prototype, factor->name);
    bool has_labels = factor->is_file || setting->parameter.choices;
    sk_map seen = {0};
    for (size_t i = 0; i < count; i++) {
        const char *value = factor->values.items[i];
        if (has_labels)
            places[i] = (skein_point){.label = *value ? value : "none",
                                      .x = place_of_label(report, &seen, value)};
        else
            sk_parse_number(value, &places[i].x);
        keys[i] = (sk_keyed){sort_key(places[i].x), {i}};
    }
    sk_map_release(report->sweep->allocator, &seen);
    return (x_axis){factor, places, sk_sort(NULL, keys, keys + count, count)};
}

// ---- The points ----

// NaN if the run does not have it.
static double value_in_row(const sk_sweep *sweep, const char *row, quantity quantity) {
    if (quantity.kind == STEPS) return sk_row_steps(sweep, row);
    if (quantity.kind == METRIC)
        return sk_row_metric(sweep, row, quantity.metric,
                             sweep->base.averaged ? SK_MEAN : SK_FINAL);
    if (quantity.kind == SUSCEPTIBILITY)
        return sk_row_agents(sweep, row) * sk_row_metric(sweep, row, quantity.metric, SK_VARIANCE);
    double second = sk_row_metric(sweep, row, quantity.metric, SK_MOMENT2);
    double fourth = sk_row_metric(sweep, row, quantity.metric, SK_MOMENT4);
    return 1 - fourth / (3 * second * second);
}

static void add_replicates(const sk_sweep *sweep, uint64_t first, quantity quantity,
                           sk_sample *sample) {
    for (uint64_t run = first; run < first + sweep->desc.replicates; run++) {
        const char *row = sweep->rows.items[run];
        double value = row ? value_in_row(sweep, row, quantity) : (double)NAN;
        if (isfinite(value)) sk_sample_add(sample, value);
    }
}

// The first run that has the factor's first value and the given combination of the other factors.
static uint64_t first_run(const sk_sweep *sweep, const sk_factor *factor, uint64_t combination) {
    uint64_t run = combination * sweep->desc.replicates;
    return run / factor->stride * factor->stride * factor->values.count + run % factor->stride;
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

// A series for each combination of the other factors, or one over all if they are too many.
static void add_points(report *report, const x_axis *axis, quantity quantity, skein_plot *plot,
                       const size_t **samples) {
    const sk_sweep *sweep = report->sweep;
    const sk_factor *factor = axis->factor;
    size_t combinations = sweep->runs / sweep->desc.replicates / factor->values.count;
    bool is_pooled = combinations > MAX_SERIES;
    size_t series_count = is_pooled ? 1 : combinations;
    skein_point *points = new_array(report, series_count * factor->values.count, sizeof *points);
    size_t *counts = new_array(report, series_count * factor->values.count, sizeof *counts);
    plot->points = points;
    *samples = counts;
    for (size_t series = 0; report->ok && series < series_count; series++) {
        const char *name = is_pooled
                               ? "over all the other values"
                               : name_series(report, factor, first_run(sweep, factor, series));
        for (size_t i = 0; i < factor->values.count; i++) {
            size_t level = axis->order[i].index;
            sk_sample sample = {0};
            for (size_t other = series; other < combinations; other += series_count) {
                uint64_t run = first_run(sweep, factor, other) + level * factor->stride;
                add_replicates(sweep, run, quantity, &sample);
            }
            skein_point point = axis->places[level];
            point.series = name;
            point.y = sk_sample_mean(sample);
            point.error = sqrt(sk_sample_variance(sample) / (double)sample.count);
            points[plot->count] = point;
            counts[plot->count] = sample.count;
            plot->count++;
        }
    }
}

// ---- The plots ----

static void name_plot(report *report, quantity quantity, skein_plot *plot) {
    const sk_sweep *sweep = report->sweep;
    const char *subject = "steps";
    plot->y_name = "steps until the run stopped";
    if (quantity.kind != STEPS) subject = sweep->prototype->model->metrics[quantity.metric].name;
    if (quantity.kind == METRIC)
        plot->y_name =
            format_text(report, "%s %s", sweep->base.averaged ? "mean" : "final", subject);
    if (quantity.kind == SUSCEPTIBILITY) plot->y_name = "agents × variance";
    if (quantity.kind == BINDER_CUMULANT) plot->y_name = "1 − ⟨m⁴⟩ / 3⟨m²⟩²";
    const char *prefix = quantity.kind == SUSCEPTIBILITY    ? "susceptibility of "
                         : quantity.kind == BINDER_CUMULANT ? "Binder cumulant of "
                                                            : "";
    plot->title = format_text(report, "%s%s against %s", prefix, subject, plot->x_name);
}

static void add_plots(report *report, quantity quantity) {
    for (size_t i = 0; report->ok && i < report->sweep->factor_count; i++) {
        if (report->plot_count == MAX_PLOTS) {
            report->plots_left_out++;
            continue;
        }
        const x_axis *axis = &report->axes[i];
        skein_plot *plot = &report->plots[report->plot_count];
        *plot = (skein_plot){.x_name = axis->factor->name,
                             .unjoined = axis->factor->in_design || axis->places->label};
        name_plot(report, quantity, plot);
        add_points(report, axis, quantity, plot, &report->samples[report->plot_count]);
        report->plot_count++;
    }
}

static void add_all_plots(report *report) {
    const sk_sweep *sweep = report->sweep;
    size_t metric_count = sweep->prototype->model->metric_count;
    for (size_t i = 0; i < sweep->factor_count; i++)
        report->axes[i] = lay_out_axis(report, &sweep->factors[i]);
    for (size_t i = 0; i < metric_count; i++) add_plots(report, (quantity){METRIC, i});
    // The steps are a result only where the model can end a run, and otherwise come last.
    bool can_end = sweep->prototype->model->done;
    if (can_end) add_plots(report, (quantity){STEPS});
    for (size_t i = 0; sweep->base.averaged && i < metric_count; i++) {
        add_plots(report, (quantity){SUSCEPTIBILITY, i});
        add_plots(report, (quantity){BINDER_CUMULANT, i});
    }
    if (!can_end) add_plots(report, (quantity){STEPS});
}

// ---- The paragraphs above the plots ----

SKEIN_PRINTF(2, 3) static void print(report *report, const char *format, ...) {
    char text[SK_SWEEP_PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!sk_append(report->sweep->allocator, &report->text, text, strlen(text))) report->ok = false;
}

static void describe_runs(report *report) {
    const sk_sweep *sweep = report->sweep;
    size_t missing = 0;
    size_t failed = 0;
    size_t ended_early = 0;
    size_t without_means = 0;
    SK_EACH (const char *const, row, sweep->rows) {
        missing += !*row;
        if (!*row) continue;
        double steps = sk_row_steps(sweep, *row);
        failed += !sk_row_succeeded(sweep, *row);
        ended_early += steps < (double)sweep->desc.last_step;
        without_means += sweep->base.averaged && steps <= (double)sweep->base.burn_in;
    }
    print(report, "%zu of %" PRIu64 " runs of up to %" PRIu64 " steps",
          sweep->rows.count - missing - failed, sweep->runs, sweep->desc.last_step);
    if (sweep->base.averaged) print(report, ", with a burn-in of %" PRIu64, sweep->base.burn_in);
    print(report, ".");
    if (failed) print(report, " %zu failed.", failed);
    if (missing) print(report, " %zu not done yet.", missing);
    if (ended_early) print(report, " The model ended %zu early.", ended_early);
    if (without_means)
        print(report, " %zu ended within the burn-in, with no means.", without_means);
    print(report, "\nA point is the mean of the runs that have a value there, and \"Numbers\" says "
                  "how many those are. Bars are standard errors, from two runs on.");
    if (report->plots_left_out)
        print(report, " %zu more plots are left out.", report->plots_left_out);
}

static void describe_settings(report *report) {
    const sk_sweep *sweep = report->sweep;
    const skein_sim_desc *base = &sweep->base;
    const skein_model *model = sweep->prototype->model;
    print(report, "\nSkein %s, seed %" PRIu64 "%s", skein_version(), base->seed,
          sweep->desc.same_seeds ? ", with the same seeds at each point" : "");
    for (size_t i = 0; i < base->setting_count; i++) print(report, ", %s", base->settings[i]);
    for (size_t i = 0; i < base->change_count; i++) print(report, ", at %s", base->changes[i]);
    if (base->init) print(report, ", starting from %s", base->init->path);
    print(report, ".");
    for (size_t i = 0; i < model->metric_count; i++)
        if (model->metrics[i].meaning)
            print(report, "\n%s: %s.", model->metrics[i].name, model->metrics[i].meaning);
}

skein_status sk_sweep_report(sk_sweep *sweep, skein_error *error) {
    report report = {.sweep = sweep, .ok = true};
    add_all_plots(&report);
    describe_runs(&report);
    describe_settings(&report);
    const char *title = format_text(&report, "A sweep of %s", sweep->prototype->model->name);
    report.ok = report.ok && sk_push(sweep->allocator, report.text, 0);
    const skein_page_desc *page =
        SKEIN_DESC(page, .title = title, .text = report.text.items, .plots = report.plots,
                   .plot_count = report.plot_count, .samples = report.samples);
    skein_status status = report.ok ? skein_page_write(sweep->desc.report, page, error)
                                    : sk_no_memory(error, "a page");
    sk_release(sweep->allocator, report.text);
    return status;
}
