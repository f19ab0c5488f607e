// A page of plots, in SVG and without scripts. Under each plot are its numbers.
#include "base/memory.h"
#include "output/file.h"
#include "output/names.h"
#include "text/number.h"

#include <skein/sweep.h>

// A plot's size and its margins, in pixels.
enum { WIDTH = 480, HEIGHT = 300, LEFT = 62, RIGHT = 22, TOP = 12, BOTTOM = 44 };
enum { LETTER_WIDTH = 7 };
enum { MAX_POINTS = 5000, MAX_TICKS = 12 };

static const char *const colours[] = {"#56b4e9", "#ff6961", "#50dca0", "#f0e442",
                                      "#cc79d9", "#ffaa3c", "#c8c8c8", "#8282ff"};

static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    "body { margin: 24px; background: #0d111c; color: #dde3f0; font: 15px/1.45 system-ui; }\n"
    "h1 { margin: 0 0 8px; } h2 { margin: 0 0 6px; font-size: 16px; }\n"
    "p, summary { margin: 2px 0; color: #9aa6c0; overflow-wrap: anywhere; }\n"
    "main { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), "
    "1fr));\n"
    "  gap: 16px; margin-top: 18px; align-items: start; }\n"
    "figure { margin: 0; padding: 14px; background: #141a29; border-radius: 8px; }\n"
    "figure span { margin-right: 14px; font-size: 13px; display: inline-block; }\n"
    "text { fill: #9aa6c0; font-size: 12px; text-anchor: middle; }\n"
    "td, th { padding: 0 10px; text-align: right; font-size: 13px; }\n</style>\n";

// Writes a user's text, which may be NULL, between two pieces of markup.
static void put_text(FILE *stream, const char *before, const char *text, const char *after) {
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
    double margin = has_labels ? 0.5 : margin_of(axis);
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

// A grid line with a label, which is the value if `label` is NULL.
static void put_tick(FILE *stream, axis axis, double value, const char *label) {
    char number[SK_NUMBER_SIZE];
    snprintf(number, sizeof number, "%g", value);
    double at = to_pixels(axis, value);
    bool is_y_axis = axis.length < 0;
    if (is_y_axis)
        fprintf(stream,
                "<path d=\"M%d %.1fH%d\" stroke=\"#2c3654\"/><text x=\"%d\" y=\"%.1f\" "
                "style=\"text-anchor:end\"",
                LEFT, at, WIDTH - RIGHT, LEFT - 6, at + 4);
    else
        fprintf(stream, "<path d=\"M%.1f %dV%d\" stroke=\"#2c3654\"/><text x=\"%.1f\" y=\"%d\"", at,
                TOP, HEIGHT - BOTTOM, at, HEIGHT - BOTTOM + 16);
    put_text(stream, ">", label ? label : number, "</text>\n");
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

static bool starts_series(const skein_plot *plot, size_t i) {
    if (i == 0) return true;
    const char *name = plot->points[i].series;
    const char *previous = plot->points[i - 1].series;
    return name && previous ? strcmp(name, previous) != 0 : name != previous;
}

static void put_points(FILE *stream, const skein_plot *plot, axis xs, axis ys) {
    const skein_point *previous = NULL; // the last that was drawn of this series
    size_t series_count = 0;
    size_t stride = sk_divide_up(plot->count, MAX_POINTS);
    for (size_t i = 0; i < plot->count; i++) {
        const skein_point *point = &plot->points[i];
        if (starts_series(plot, i)) {
            series_count++;
            previous = NULL;
        }
        if (!is_drawn(plot, point)) previous = NULL; // no line crosses a gap
        if (!is_drawn(plot, point) || i % stride != 0) continue;
        const char *colour = colours[(series_count - 1) % SK_COUNT(colours)];
        double x = to_pixels(xs, point->x);
        double y = to_pixels(ys, point->y);
        if (previous && !plot->unjoined)
            fprintf(stream, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"1.8\"/>",
                    to_pixels(xs, previous->x), to_pixels(ys, previous->y), x, y, colour);
        if (point->error > 0)
            fprintf(
                stream,
                "<path class=\"bar\" d=\"M%.1f %.1fh8h-4V%.1fh-4h8\" stroke=\"%s\" fill=\"none\"/>",
                x - 4, to_pixels(ys, point->y - point->error),
                to_pixels(ys, point->y + point->error), colour);
        fprintf(stream,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.6\" fill=\"%s\"><title>%g, "
                "%g</title></circle>\n",
                x, y, colour, point->x, point->y);
        previous = point;
    }
}

// A tick for each label of the first series. One that would run into the last is left out.
static void put_labels(FILE *stream, const skein_plot *plot, axis xs) {
    double free_from = -HUGE_VAL;
    for (size_t i = 0; i < plot->count && (i == 0 || !starts_series(plot, i)); i++) {
        const skein_point *point = &plot->points[i];
        if (!point->label) continue;
        double half_width = LETTER_WIDTH * (double)strlen(point->label) / 2;
        double x = to_pixels(xs, point->x);
        if (x - half_width < free_from) continue;
        put_tick(stream, xs, point->x, point->label);
        free_from = x + half_width;
    }
}

// A dash stands for what is unknown.
static void put_cell(FILE *stream, int digits, double number) {
    if (isnan(number))
        fputs("<td>–", stream);
    else
        fprintf(stream, "<td>%.*g", digits, number);
}

static void put_numbers(FILE *stream, const skein_plot *plot, const size_t *samples) {
    if (plot->count > MAX_POINTS) {
        fprintf(stream, "<p>A sample of the %zu points.</p>", plot->count);
        return;
    }
    put_text(stream, "<details><summary>Numbers</summary><table><tr><th><th>", plot->x_name, "");
    put_text(stream, "<th>", plot->y_name, samples ? "<th>±<th>n\n" : "<th>±\n");
    for (size_t i = 0; i < plot->count; i++) {
        const skein_point *point = &plot->points[i];
        put_text(stream, "<tr><td>", point->series, "<td>");
        if (point->label)
            sk_put_markup(stream, point->label);
        else
            fprintf(stream, "%.10g", point->x);
        put_cell(stream, 5, point->y);
        put_cell(stream, 2, point->error);
        if (samples) fprintf(stream, "<td>%zu", samples[i]);
        fputc('\n', stream);
    }
    fputs("</table></details>", stream);
}

static void put_plot(FILE *stream, const skein_plot *plot, const size_t *samples) {
    axis xs = x_axis(plot);
    axis ys = y_axis(plot);
    put_text(stream, "<figure><h2>", plot->title, "</h2>");
    size_t series = 0;
    for (size_t i = 0; i < plot->count; i++) {
        if (!starts_series(plot, i)) continue;
        fprintf(stream, "<span style=\"color:%s\">", colours[series % SK_COUNT(colours)]);
        series++;
        put_text(stream, plot->points[i].series ? "● " : "", plot->points[i].series, "</span>");
    }
    fprintf(stream, "<svg viewBox=\"0 0 %d %d\" role=\"img\">\n", WIDTH, HEIGHT);
    bool whole = true;
    for (size_t i = 0; i < plot->count; i++) whole &= plot->points[i].x == floor(plot->points[i].x);
    if (plot->count && plot->points->label)
        put_labels(stream, plot, xs);
    else
        put_ticks(stream, xs, whole);
    put_ticks(stream, ys, false);
    fprintf(stream, "<text x=\"%d\" y=\"%d\"", (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6);
    put_text(stream, ">", plot->x_name, "</text>");
    fprintf(stream, "<text transform=\"translate(11 %d) rotate(-90)\"",
            (TOP + HEIGHT - BOTTOM) / 2);
    put_text(stream, ">", plot->y_name, "</text>\n");
    put_points(stream, plot, xs, ys);
    fputs("</svg>", stream);
    put_numbers(stream, plot, samples);
    fputs("</figure>\n", stream);
}

static skein_status write_page(FILE *stream, void *data, skein_error *error) {
    (void)error;
    const skein_page_desc *page = data;
    fputs(head, stream);
    put_text(stream, "<title>", page->title, "</title>\n");
    put_text(stream, "<h1>", page->title, "</h1>\n<p>");
    for (const char *letter = page->text; letter && *letter; letter++) {
        if (*letter == '\n')
            fputs("</p>\n<p>", stream);
        else
            sk_put_markup(stream, (char[]){*letter, 0});
    }
    fputs("</p>\n<main>\n", stream);
    for (size_t i = 0; i < page->plot_count; i++) put_plot(stream, &page->plots[i], page->samples ? page->samples[i] : NULL);
    fputs("</main>\n", stream);
    return SKEIN_OK;
}

static skein_status check_page(const char *path, const skein_page_desc *page, skein_error *error) {
    if (!sk_has_ending(path, ".html"))
        return sk_fail(error, SKEIN_INVALID,
                       "cannot write a page to %s: the name must end in .html", path);
    sk_input source = {page->source, "the data of the page"};
    sk_inputs inputs = {.items = &source, .count = page->source ? 1 : 0};
    return sk_outputs_check(&(sk_output){path}, 1, &inputs, error);
}

skein_status skein_page_write(const char *path, const skein_page_desc *given, skein_error *error) {
    skein_page_desc page;
    SKEIN_TRY(SK_DESC_READ(page, given, error));
    SKEIN_TRY(check_page(path, &page, error));
    if (!page.plots) return SKEIN_OK;
    return sk_file_replace((sk_output){path}, NULL, write_page, &page, error);
}
