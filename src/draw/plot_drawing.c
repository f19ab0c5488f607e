// A plot's axes, ticks, lines and points.
#include "draw/plot_drawing.h"
#include "base/memory.h"
#include "output/names.h"
#include "text/number.h"

#include <math.h>

// The plot's size and its margins, in pixels.
enum {
    WIDTH = SK_PLOT_WIDTH,
    HEIGHT = SK_PLOT_HEIGHT,
    LEFT = 62,
    RIGHT = 22,
    TOP = 12,
    BOTTOM = 44
};
enum { MAX_TICKS = 12, MAX_DOTS_ON_LINES = 250 };

// Most are Okabe and Ito's, which the colour-blind can tell apart.
sk_series_look sk_look_of(const skein_page_desc *page, const skein_point *first, size_t series,
                          sk_background background) {
    static const char *const colours[][8] = {
        [SK_ON_DARK] = {"#56b4e9", "#e69f00", "#2bc79a", "#f0e442", "#cc79a7", "#f0703c", "#c8c8c8",
                        "#8282ff"},
        [SK_ON_WHITE] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
                         "#000000", "#888888"},
    };
    static const sk_series_look patterns[] = {{NULL, "none", "●", false},
                                              {NULL, "7 5", "- ○ -", true},
                                              {NULL, "0.1 4", "·· ● ··", false},
                                              {NULL, "7 4 0.1 4", "-· ○ ·-", true}};
    if (page->reference && first->series && strcmp(first->series, page->reference) == 0)
        return (sk_series_look){"#8892b0", "2 5", "- - -", .is_reference = true};
    sk_series_look look = patterns[series / SK_COUNT(*colours) % SK_COUNT(patterns)];
    look.colour = colours[background][series % SK_COUNT(*colours)];
    return look;
}

void sk_put_text(FILE *stream, const char *before, const char *text, const char *after) {
    fputs(before, stream);
    sk_put_markup(stream, text ? text : "");
    fputs(after, stream);
}

typedef struct axis {
    double low; // the range of values, or of their logarithms
    double high;
    double start; // in pixels; the y axis runs upwards, so its length is negative
    double length;
    bool logarithmic;
} axis;

static double to_pixels(axis axis, double value) {
    double coordinate = axis.logarithmic ? log10(value) : value;
    return axis.start + axis.length * (coordinate - axis.low) / (axis.high - axis.low);
}

static bool has_place(const skein_plot *plot, const skein_point *point) {
    return isfinite(point->x) && (!plot->log_x || point->x > 0);
}

static bool is_drawn(const skein_plot *plot, const skein_point *point) {
    return has_place(plot, point) && isfinite(point->y);
}

static void extend(axis *axis, double coordinate) {
    axis->low = fmin(axis->low, coordinate);
    axis->high = fmax(axis->high, coordinate);
}

static double margin_of(axis axis) {
    return axis.high > axis.low ? (axis.high - axis.low) * 0.05 : fmax(fabs(axis.high), 1) / 2;
}

// It also spans the points whose y is unknown, so that they are seen to be missing.
static axis x_axis(const skein_plot *plot) {
    axis axis = {HUGE_VAL, -HUGE_VAL, LEFT, WIDTH - LEFT - RIGHT, plot->log_x};
    for (const skein_point *point = plot->points; point < plot->points + plot->count; point++)
        if (has_place(plot, point)) extend(&axis, plot->log_x ? log10(point->x) : point->x);
    if (axis.low > axis.high) extend(&axis, 0);
    bool has_labels = plot->count && plot->points->label;
    double margin = has_labels && !plot->log_x ? 0.5 : margin_of(axis);
    axis.low -= margin;
    axis.high += margin;
    return axis;
}

// It spans the error bars, and starts at 0 unless a value is negative.
static axis y_axis(const skein_plot *plot) {
    axis axis = {HUGE_VAL, -HUGE_VAL, HEIGHT - BOTTOM, TOP + BOTTOM - HEIGHT, false};
    for (const skein_point *point = plot->points; point < plot->points + plot->count; point++) {
        if (!is_drawn(plot, point)) continue;
        double bar = point->error > 0 ? point->error : 0;
        extend(&axis, point->y - bar);
        extend(&axis, point->y + bar);
    }
    if (axis.low > 0) extend(&axis, 0);
    double margin = margin_of(axis);
    if (axis.low < 0) axis.low -= margin;
    axis.high += margin;
    return axis;
}

// Six digits, or as many more as tell the ticks of a narrow range apart.
static int tick_digits(axis axis) {
    double largest = fmax(fabs(axis.low), fabs(axis.high));
    double digits = 3 + floor(log10(largest / (axis.high - axis.low)));
    return axis.logarithmic ? 6 : (int)fmin(fmax(digits, 6), 15);
}

// A grid line with a label, which is the value if `label` is NULL.
static void put_tick(FILE *stream, axis axis, double value, const char *label) {
    char number[SK_NUMBER_SIZE];
    snprintf(number, sizeof number, "%.*g", tick_digits(axis), value);
    double at = to_pixels(axis, value);
    bool is_y_axis = axis.length < 0;
    if (is_y_axis)
        fprintf(
            stream,
            "<path d=\"M%d %.1fH%d\" stroke=\"#8892b0\" opacity=\".25\"/><text x=\"%d\" y=\"%.1f\" "
            "text-anchor=\"end\"",
            LEFT, at, WIDTH - RIGHT, LEFT - 6, at + 4);
    else
        fprintf(
            stream,
            "<path d=\"M%.1f %dV%d\" stroke=\"#8892b0\" opacity=\".25\"/><text x=\"%.1f\" y=\"%d\"",
            at, TOP, HEIGHT - BOTTOM, at, HEIGHT - BOTTOM + 16);
    sk_put_text(stream, ">", label ? label : number, "</text>\n");
}

// The smallest of 1, 2 and 5 times a power of ten that cuts the axis into at most six parts.
static double tick_spacing(axis axis) {
    double least = (axis.high - axis.low) / 6;
    double power = pow(10, floor(log10(least)));
    if (least > 5 * power) return 10 * power;
    if (least > 2 * power) return 5 * power;
    return least > power ? 2 * power : power;
}

static void put_ticks(FILE *stream, axis axis, bool whole_numbers) {
    double spacing = tick_spacing(axis);
    if (axis.logarithmic || whole_numbers) spacing = ceil(spacing);
    double first = ceil(axis.low / spacing);
    for (int i = 0; i < MAX_TICKS && (first + i) * spacing <= axis.high; i++) {
        double coordinate = (first + i) * spacing + 0.0; // the sum turns -0 into 0
        put_tick(stream, axis, axis.logarithmic ? pow(10, coordinate) : coordinate, NULL);
    }
}

bool sk_starts_series(const skein_plot *plot, size_t i) {
    if (i == 0) return true;
    const char *name = plot->points[i].series;
    const char *previous = plot->points[i - 1].series;
    return name && previous ? strcmp(name, previous) != 0 : name != previous;
}

// The points of one series, from `first` up to `end`, of which every `stride`th is drawn.
typedef struct series {
    const skein_plot *plot;
    size_t first;
    size_t end;
    size_t stride;
    sk_series_look look;
} series;

static bool is_in_sample(const series *series, size_t i) {
    return (i - series->first) % series->stride == 0;
}

// No line crosses a point that is unknown.
static void put_line(FILE *stream, const series *series, axis xs, axis ys) {
    fprintf(stream,
            "<path fill=\"none\" stroke=\"%s\" stroke-dasharray=\"%s\" stroke-width=\"1.8\" "
            "stroke-linecap=\"round\" stroke-linejoin=\"round\" d=\"",
            series->look.colour, series->look.dashes);
    char command = 'M';
    for (size_t i = series->first; i < series->end; i++) {
        const skein_point *point = &series->plot->points[i];
        if (!is_drawn(series->plot, point)) command = 'M';
        if (!is_drawn(series->plot, point) || !is_in_sample(series, i)) continue;
        fprintf(stream, "%c%.1f %.1f", command, to_pixels(xs, point->x), to_pixels(ys, point->y));
        command = 'L';
    }
    fputs("\"/>\n", stream);
}

// A long line has a dot only where it starts, so that a lone point shows.
static void put_dots_and_bars(FILE *stream, const series *series, axis xs, axis ys) {
    const skein_plot *plot = series->plot;
    const char *colour = series->look.colour;
    bool has_all_dots = plot->unjoined || plot->count <= MAX_DOTS_ON_LINES;
    bool starts_line = true;
    for (size_t i = series->first; i < series->end; i++) {
        const skein_point *point = &plot->points[i];
        starts_line |= !is_drawn(plot, point);
        if (!is_drawn(plot, point) || !is_in_sample(series, i)) continue;
        double x = to_pixels(xs, point->x);
        if (point->error > 0)
            fprintf(
                stream,
                "<path class=\"bar\" d=\"M%.1f %.1fh8h-4V%.1fh-4h8\" stroke=\"%s\" fill=\"none\"/>",
                x - 4, to_pixels(ys, point->y - point->error),
                to_pixels(ys, point->y + point->error), colour);
        if (has_all_dots || starts_line)
            fprintf(stream,
                    "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.4\" fill=\"%s\" "
                    "stroke=\"%s\"><title>%g, %g</title></circle>\n",
                    x, to_pixels(ys, point->y), series->look.is_hollow ? "none" : colour, colour,
                    point->x, point->y);
        starts_line = false;
    }
}

// Each series has the same share of the points, so that a short one stays whole beside a long one.
static size_t most_points_in_series(const skein_plot *plot) {
    if (plot->count <= SK_PLOT_POINTS) return SK_PLOT_POINTS;
    size_t series_count = 0;
    for (size_t i = 0; i < plot->count; i++) series_count += sk_starts_series(plot, i);
    return sk_divide_up(SK_PLOT_POINTS, series_count);
}

static void put_points(FILE *stream, const skein_page_desc *page, const skein_plot *plot, axis xs,
                       axis ys, sk_background background) {
    const size_t most_points = most_points_in_series(plot);
    series series = {.plot = plot};
    for (size_t number = 0; series.end < plot->count; number++) {
        series.first = series.end;
        series.end++;
        while (series.end < plot->count && !sk_starts_series(plot, series.end)) series.end++;
        series.stride = sk_divide_up(series.end - series.first, most_points);
        series.look = sk_look_of(page, &plot->points[series.first], number, background);
        if (!plot->unjoined) put_line(stream, &series, xs, ys);
        if (!series.look.is_reference) put_dots_and_bars(stream, &series, xs, ys);
    }
}

// A tick for each label of the first series. One that would run into the last is left out.
static void put_labels(FILE *stream, const skein_plot *plot, axis xs) {
    double free_from = -HUGE_VAL;
    for (size_t i = 0; i < plot->count && (i == 0 || !sk_starts_series(plot, i)); i++) {
        const skein_point *point = &plot->points[i];
        if (!point->label) continue;
        double half_width = SK_LETTER_WIDTH * (double)strlen(point->label) / 2;
        double x = to_pixels(xs, point->x);
        if (x - half_width < free_from) continue;
        put_tick(stream, xs, point->x, point->label);
        free_from = x + half_width;
    }
}

void sk_draw_plot(FILE *stream, const skein_page_desc *page, const skein_plot *plot,
                  sk_background background) {
    axis xs = x_axis(plot);
    axis ys = y_axis(plot);
    bool whole = true;
    for (size_t i = 0; i < plot->count; i++) whole &= plot->points[i].x == floor(plot->points[i].x);
    if (plot->count && plot->points->label)
        put_labels(stream, plot, xs);
    else
        put_ticks(stream, xs, whole);
    put_ticks(stream, ys, false);
    fprintf(stream, "<text x=\"%d\" y=\"%d\"", (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6);
    sk_put_text(stream, ">", plot->x_name, "</text>");
    fprintf(stream, "<text transform=\"translate(11 %d) rotate(-90)\"",
            (TOP + HEIGHT - BOTTOM) / 2);
    sk_put_text(stream, ">", plot->y_name, "</text>\n");
    put_points(stream, page, plot, xs, ys, background);
}
