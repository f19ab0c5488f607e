// Plotting columns of tables, such as a model's metrics beside the statistics of tracks.
#include "base/arena.h"
#include "base/spelling.h"
#include "measure/mean.h"
#include "output/file.h"
#include "text/delimited.h"
#include "text/list.h"
#include "text/number.h"

#include <skein/plot.h>

#include <math.h>
#include <strings.h>

enum { MAX_SERIES = 64 };

// Rows that follow one another with one x.
typedef struct summed_point {
    double x;
    sk_sample y;
} summed_point;

typedef struct series {
    const char *name;
    SK_ARRAY(summed_point) points[SK_MOST_ITEMS]; // for each y
} series;

typedef struct plotter {
    skein_plot_tables_desc desc;
    skein_allocator allocator;
    sk_arena memory;
    sk_list y_names;
    sk_list x_names; // as the files have them
    series series[MAX_SERIES];
    size_t series_count;

    // The file that is being read, and its columns, counted from 0.
    sk_delimited file;
    size_t first_series;
    size_t x_column, by_column, y_columns[SK_MOST_ITEMS];
} plotter;

// ---- Columns ----

static size_t rate_header(const sk_cells *cells, void *data) {
    const plotter *plotter = data;
    if (sk_cells_numbers(cells) || !sk_cells_filled(cells)) return 0;
    size_t rating = SK_WEAK_HEADER;
    for (size_t i = 0; i < sk_cell_count(cells); i++)
        rating += sk_list_find(&plotter->y_names, sk_cell_text(cells, i)) < plotter->y_names.count;
    return rating;
}

static bool take_subtitles(const sk_cells *cells, void *data) {
    const plotter *plotter = data;
    return sk_read_numeral(sk_cell_text(cells, plotter->x_column), 0).kind == SK_WORDS;
}

static skein_status find_column(const sk_delimited *file, const char *title, size_t *column,
                                skein_error *error) {
    sk_guess guess = {.typed = title};
    sk_listing all = {0};
    for (*column = 0; *column < file->width; ++*column) {
        const char *other = sk_cell_text(&file->header, *column);
        if (strcasecmp(other, title) == 0) return SKEIN_OK;
        sk_guess_offer(&guess, other);
        sk_listing_add(&all, "%.40s", other);
    }
    return sk_fail(error, SKEIN_INVALID, "%s has no column '%.60s' (it has %s)%s", file->text.name,
                   title, all.text, sk_guess_hint(&guess));
}

static skein_status find_columns(plotter *plotter, skein_error *error) {
    const skein_plot_tables_desc *desc = &plotter->desc;
    sk_delimited *file = &plotter->file;
    sk_header_rules rules = {1, rate_header, take_subtitles, plotter};
    SKEIN_TRY(sk_delimited_find_header(file, rules, error));
    if (!file->header_line)
        return sk_fail(error, SKEIN_INVALID, "%s has no header", file->text.name);
    plotter->x_column = 0;
    if (desc->x) SKEIN_TRY(find_column(file, desc->x, &plotter->x_column, error));
    if (desc->by) SKEIN_TRY(find_column(file, desc->by, &plotter->by_column, error));
    for (size_t i = 0; i < plotter->y_names.count; i++)
        SKEIN_TRY(find_column(file, plotter->y_names.items[i], &plotter->y_columns[i], error));
    sk_list *x_names = &plotter->x_names;
    const char *x_name = sk_cell_text(&file->header, plotter->x_column);
    if (sk_list_find(x_names, x_name) == x_names->count)
        snprintf(x_names->items[x_names->count++], SK_ITEM_SIZE, "%s", x_name);
    return SKEIN_OK;
}

// ---- Rows ----

// NaN for a gap.
static skein_status read_number(const sk_delimited *file, size_t column, double *number,
                                skein_error *error) {
    const char *text = sk_cell_text(&file->row, column);
    sk_numeral numeral = sk_read_numeral(text, 0);
    *number = numeral.value;
    bool is_doubtful = numeral.doubtful && numeral.mark == ',' && file->delimiter != ';';
    if (numeral.kind != SK_WORDS && !is_doubtful) return SKEIN_OK;
    return sk_fail(
        error, SKEIN_INVALID, "%s, line %zu, column %zu (%.40s): '%.40s' %s", file->text.name,
        file->row_line, column + 1, sk_cell_text(&file->header, column), text,
        is_doubtful ? "may have a decimal comma or grouped thousands; save it with a point"
                    : "is not a plain number; correct it, or name another column");
}

static skein_status find_series(plotter *plotter, series **found, skein_error *error) {
    const skein_plot_tables_desc *desc = &plotter->desc;
    const sk_delimited *file = &plotter->file;
    bool names_file = desc->files[1];
    char name[400];
    int length = snprintf(name, sizeof name, "%.200s", names_file ? file->text.name : "");
    if (desc->by)
        snprintf(name + length, sizeof name - (size_t)length, "%s%.90s=%.90s",
                 names_file ? ", " : "", desc->by, sk_cell_text(&file->row, plotter->by_column));
    for (size_t i = plotter->first_series; i < plotter->series_count; i++) {
        *found = &plotter->series[i];
        if (strcmp((*found)->name, name) == 0) return SKEIN_OK;
    }
    if (plotter->series_count == MAX_SERIES)
        return sk_fail(error, SKEIN_LIMIT, "%s, line %zu: a plot has at most %d lines",
                       file->text.name, file->row_line, MAX_SERIES);
    bool ok = true;
    *found = &plotter->series[plotter->series_count++];
    (*found)->name = sk_arena_text(&plotter->allocator, &plotter->memory, name, &ok);
    return ok ? SKEIN_OK : sk_no_memory(error, "a plot");
}

static skein_status read_row(plotter *plotter, skein_error *error) {
    const sk_delimited *file = &plotter->file;
    SKEIN_TRY(sk_delimited_check_width(file, error));
    double x;
    SKEIN_TRY(read_number(file, plotter->x_column, &x, error));
    if (isnan(x)) return SKEIN_OK;
    series *series;
    SKEIN_TRY(find_series(plotter, &series, error));
    for (size_t i = 0; i < plotter->y_names.count; i++) {
        double y;
        SKEIN_TRY(read_number(file, plotter->y_columns[i], &y, error));
        size_t count = series->points[i].count;
        bool is_new = count == 0 || series->points[i].items[count - 1].x != x;
        if (is_new && !sk_push(&plotter->allocator, series->points[i], (summed_point){x}))
            return sk_no_memory(error, "a plot");
        if (!isnan(y)) sk_sample_add(&series->points[i].items[series->points[i].count - 1].y, y);
    }
    return SKEIN_OK;
}

static skein_status read_file(plotter *plotter, const char *path, skein_error *error) {
    SKEIN_TRY(sk_delimited_open(&plotter->file, &plotter->allocator, path, error));
    SKEIN_TRY(find_columns(plotter, error));
    plotter->first_series = plotter->series_count;
    for (;;) {
        bool found;
        SKEIN_TRY(sk_delimited_next(&plotter->file, &found, error));
        if (!found) break;
        SKEIN_TRY(read_row(plotter, error));
    }
    if (plotter->series_count > plotter->first_series) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID, "%s has no row with a number in the column '%.60s'",
                   plotter->file.text.name, sk_cell_text(&plotter->file.header, plotter->x_column));
}

// ---- The page ----

static skein_point point_of(const series *series, const summed_point *sum) {
    return (skein_point){.series = *series->name ? series->name : NULL,
                         .x = sum->x,
                         .y = sk_sample_mean(sum->y),
                         .error = sqrt(sk_sample_variance(sum->y))};
}

static bool fill_plot(plotter *plotter, size_t y, skein_plot *plot, const size_t **samples) {
    size_t total = 0;
    for (size_t i = 0; i < plotter->series_count; i++) total += plotter->series[i].points[y].count;
    bool ok = true;
    const skein_allocator *allocator = &plotter->allocator;
    skein_point *points =
        sk_arena_copy(allocator, &plotter->memory, NULL, total * sizeof *points, &ok);
    size_t *counts = sk_arena_copy(allocator, &plotter->memory, NULL, total * sizeof *counts, &ok);
    for (size_t i = 0; ok && i < plotter->series_count; i++) {
        SK_EACH (const summed_point, sum, plotter->series[i].points[y]) {
            points[plot->count] = point_of(&plotter->series[i], sum);
            counts[plot->count] = sum->y.count;
            plot->count++;
        }
    }
    plot->points = points;
    *samples = counts;
    return ok;
}

static skein_status write_plots(plotter *plotter, skein_error *error) {
    sk_listing x_name = {0};
    for (size_t i = 0; i < plotter->x_names.count; i++)
        sk_listing_add(&x_name, "%s", plotter->x_names.items[i]);
    skein_plot plots[SK_MOST_ITEMS];
    const size_t *samples[SK_MOST_ITEMS];
    for (size_t y = 0; y < plotter->y_names.count; y++) {
        const char *name = plotter->y_names.items[y];
        plots[y] = (skein_plot){.title = name, .x_name = x_name.text, .y_name = name};
        if (!fill_plot(plotter, y, &plots[y], &samples[y])) return sk_no_memory(error, "a plot");
    }
    sk_listing title = {0};
    for (size_t i = 0; i < SKEIN_MAX_FILES && plotter->desc.files[i]; i++)
        sk_listing_add(&title, "%s", plotter->desc.files[i]);
    const char *text = "Rows that follow one another with the same x are one point: their mean, "
                       "with their standard deviation as a bar.";
    return skein_page_write(plotter->desc.out,
                            SKEIN_DESC(page, .title = title.text, .text = text, .plots = plots,
                                       .plot_count = plotter->y_names.count, .samples = samples),
                            error);
}

static skein_status plot(plotter *plotter, skein_error *error) {
    const skein_plot_tables_desc *desc = &plotter->desc;
    SKEIN_TRY(sk_list_read(&plotter->y_names, desc->y, "y", error));
    if (!desc->files[0] || !desc->out || plotter->y_names.count == 0)
        return sk_fail(error, SKEIN_INVALID, "a plot needs a table, --y COLUMN and --out FILE");
    for (size_t i = 0; i < SKEIN_MAX_FILES && desc->files[i]; i++) {
        SKEIN_TRY(skein_page_write(
            desc->out,
            SKEIN_DESC(page, .plot_count = plotter->y_names.count, .source = desc->files[i]),
            error));
        skein_status status = read_file(plotter, desc->files[i], error);
        sk_delimited_close(&plotter->file);
        SKEIN_TRY(status);
    }
    return write_plots(plotter, error);
}

skein_status skein_plot_tables(const skein_plot_tables_desc *given, skein_error *error) {
    skein_plot_tables_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, error));
    skein_allocator allocator = sk_allocator_or_default(desc.allocator);
    plotter *plotter = sk_new(&allocator, sizeof *plotter);
    if (!plotter) return sk_no_memory(error, "a plot");
    plotter->desc = desc;
    plotter->allocator = allocator;
    locale_t locale = sk_locale_enter();
    skein_status status = plot(plotter, error);
    sk_locale_leave(locale);
    for (size_t i = 0; i < plotter->series_count; i++)
        for (size_t y = 0; y < SK_MOST_ITEMS; y++)
            sk_release(&allocator, plotter->series[i].points[y]);
    sk_arena_release(&allocator, &plotter->memory);
    sk_delete(&allocator, plotter, sizeof *plotter);
    return status;
}
