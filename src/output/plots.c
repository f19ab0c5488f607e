// A page of plots, in SVG and without scripts. Under each plot are its numbers.
#include "base/memory.h"
#include "output/file.h"
#include "output/names.h"
#include "text/number.h"

#include <skein/sweep.h>

enum {
    WIDTH = 480,
    HEIGHT = 300,
    LEFT = 62,
    RIGHT = 22,
    TOP = 12,
    BOTTOM = 44,
    MOST_POINTS = 5000,
    MOST_TICKS = 12
};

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

static void put_text(FILE *stream, const char *before, const char *text, const char *after) {
    fputs(before, stream);
    sk_put_markup(stream, text ? text : "");
    fputs(after, stream);
}

typedef struct axis {
    double low, high, start, length; // in values, or their logarithms; and in pixels
    bool logarithmic;
} axis;

static double place_on(axis axis, double value) {
    return axis.start + axis.length * ((axis.logarithmic ? log10(value) : value) - axis.low) /
                            (axis.high - axis.low);
}

static bool is_drawn(const skein_plot *plot, const skein_point *point) {
    return isfinite(point->x) && isfinite(point->y) && (!plot->log_x || point->x > 0);
}

static axis axis_for(const skein_plot *plot, bool is_y) {
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (const skein_point *point = plot->points; point < plot->points + plot->count; point++) {
        if (!is_drawn(plot, point)) continue;
        double value = is_y          ? point->y
                       : plot->log_x ? log10(point->x)
                                     : point->x,
               bar = is_y && point->error > 0 ? point->error : 0;
        low = fmin(low, value - bar);
        high = fmax(high, value + bar);
    }
    if (low > high) low = high = 0;
    if (is_y && low > 0) low = 0;
    double margin = high > low ? (high - low) * 0.05 : fmax(fabs(high), 1) / 2;
    return is_y ? (axis){low == 0 ? 0 : low - margin, high + margin, HEIGHT - BOTTOM,
                         TOP + BOTTOM - HEIGHT, false}
                : (axis){low - margin, high + margin, LEFT, WIDTH - LEFT - RIGHT, plot->log_x};
}

static void put_tick(FILE *stream, axis axis, double value, const char *label) {
    char number[SK_NUMBER_SIZE];
    double at = place_on(axis, value);
    snprintf(number, sizeof number, "%g", value);
    if (axis.length < 0)
        fprintf(stream,
                "<path d=\"M%d %.1fH%d\" stroke=\"#2c3654\"/><text x=\"%d\" y=\"%.1f\" "
                "style=\"text-anchor:end\"",
                LEFT, at, WIDTH - RIGHT, LEFT - 6, at + 4);
    else
        fprintf(stream, "<path d=\"M%.1f %dV%d\" stroke=\"#2c3654\"/><text x=\"%.1f\" y=\"%d\"", at,
                TOP, HEIGHT - BOTTOM, at, HEIGHT - BOTTOM + 16);
    put_text(stream, ">", label ? label : number, "</text>\n");
}

static void put_ticks(FILE *stream, axis axis, bool whole) {
    double rough = (axis.high - axis.low) / 6, step = pow(10, floor(log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    if (axis.logarithmic || whole) step = ceil(step);
    double first = ceil(axis.low / step);
    for (int i = 0; i < MOST_TICKS && (first + i) * step <= axis.high; i++)
        put_tick(stream, axis,
                 axis.logarithmic ? pow(10, (first + i) * step) : (first + i) * step + 0.0, NULL);
}

static bool starts_series(const skein_plot *plot, size_t i) {
    const char *name = plot->points[i].series, *before = i ? plot->points[i - 1].series : NULL;
    return !i || (name && before ? strcmp(name, before) != 0 : name != before);
}

static void put_points(FILE *stream, const skein_plot *plot, axis xs, axis ys) {
    const skein_point *last = NULL;
    for (size_t i = 0, series = 0, stride = sk_divide_up(plot->count, MOST_POINTS); i < plot->count;
         i++) {
        const skein_point *point = &plot->points[i];
        if (starts_series(plot, i)) series++, last = NULL;
        if (!is_drawn(plot, point) || i % stride) continue;
        const char *colour = colours[(series - 1) % SK_COUNT(colours)];
        double x = place_on(xs, point->x), y = place_on(ys, point->y);
        if (point->label && series == 1) put_tick(stream, xs, point->x, point->label);
        if (last && !plot->unjoined)
            fprintf(stream, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"1.8\"/>",
                    place_on(xs, last->x), place_on(ys, last->y), x, y, colour);
        if (point->error > 0)
            fprintf(
                stream,
                "<path class=\"bar\" d=\"M%.1f %.1fh8h-4V%.1fh-4h8\" stroke=\"%s\" fill=\"none\"/>",
                x - 4, place_on(ys, point->y - point->error), place_on(ys, point->y + point->error),
                colour);
        fprintf(stream,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.6\" fill=\"%s\"><title>%g, "
                "%g</title></circle>\n",
                x, y, colour, point->x, point->y);
        last = point;
    }
}

static void put_numbers(FILE *stream, const skein_plot *plot) {
    if (plot->count > MOST_POINTS) {
        fprintf(stream, "<p>A sample of the %zu points.</p>", plot->count);
        return;
    }
    put_text(stream, "<details><summary>Numbers</summary><table><tr><th><th>", plot->x_name, "");
    put_text(stream, "<th>", plot->y_name, "<th>±\n");
    for (const skein_point *point = plot->points; point < plot->points + plot->count; point++) {
        put_text(stream, "<tr><td>", point->series, "<td>");
        if (point->label)
            sk_put_markup(stream, point->label);
        else
            fprintf(stream, "%.10g", point->x);
        fprintf(stream, "<td>%.5g<td>%.2g\n", point->y, point->error);
    }
    fputs("</table></details>", stream);
}

static void put_plot(FILE *stream, const skein_plot *plot) {
    axis xs = axis_for(plot, false), ys = axis_for(plot, true);
    put_text(stream, "<figure><h2>", plot->title, "</h2>");
    for (size_t i = 0, series = 0; i < plot->count; i++) {
        if (!starts_series(plot, i)) continue;
        fprintf(stream, "<span style=\"color:%s\">", colours[series++ % SK_COUNT(colours)]);
        put_text(stream, plot->points[i].series ? "● " : "", plot->points[i].series, "</span>");
    }
    fprintf(stream, "<svg viewBox=\"0 0 %d %d\" role=\"img\">\n", WIDTH, HEIGHT);
    bool whole = true;
    for (size_t i = 0; i < plot->count; i++) whole &= plot->points[i].x == floor(plot->points[i].x);
    if (!plot->count || !plot->points->label) put_ticks(stream, xs, whole);
    put_ticks(stream, ys, false);
    fprintf(stream, "<text x=\"%d\" y=\"%d\"", (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6);
    put_text(stream, ">", plot->x_name, "</text>");
    fprintf(stream, "<text transform=\"translate(11 %d) rotate(-90)\"",
            (TOP + HEIGHT - BOTTOM) / 2);
    put_text(stream, ">", plot->y_name, "</text>\n");
    put_points(stream, plot, xs, ys);
    fputs("</svg>", stream);
    put_numbers(stream, plot);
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
    for (size_t i = 0; i < page->plot_count; i++) put_plot(stream, &page->plots[i]);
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
