// The results as a page of plots.
#include "bench.h"

#include <stdlib.h>

enum { MOST_PLOTS = 16, NAME_SIZE = 48 };

typedef struct page {
    const cJSON *results;
    skein_plot plots[MOST_PLOTS];
    size_t plot_count, used;
    skein_point *points;
    char (*names)[NAME_SIZE]; // of each point's series
    bool many_sizes;
} page;

static void start_plot(page *page, skein_plot plot) {
    page->plots[page->plot_count] = plot;
    page->plots[page->plot_count].points = page->points + page->used;
}

static void add_point(page *page, const char *series, skein_point point) {
    snprintf(page->names[page->used], NAME_SIZE, "%s", series);
    point.series = *series ? page->names[page->used] : NULL;
    page->points[page->used++] = point;
    page->plots[page->plot_count].count++;
}

static void end_plot(page *page) {
    page->plot_count += page->plots[page->plot_count].count > 0;
}

// The bars reach over the interquartile range.
static void plot_by_threads(page *page, const char *kind, const char *key, double scale,
                            skein_plot plot) {
    start_plot(page, plot);
    EACH_IN (figure, page->results, "figures") {
        char series[NAME_SIZE];
        double value =
            number_in(strcmp(key, "ratio") == 0 ? cJSON_GetObjectItem(figure, "old") : figure,
                      key) *
            scale;
        bool sized = page->many_sizes && strcmp(kind, "strong") == 0;
        snprintf(series, sizeof series, sized ? "%s %.0f" : "%s", text_in(figure, "workload"),
                 number_in(figure, "size"));
        if (has_text(figure, "kind", kind) && !isnan(value))
            add_point(page, series,
                      (skein_point){.x = number_in(figure, "threads"),
                                    .y = value,
                                    .error = strcmp(key, "idle_share")
                                                 ? value * number_in(figure, "spread") / 2
                                                 : 0});
    }
    end_plot(page);
}

static void plot_rates(page *page, const char *kind, skein_plot plot) {
    start_plot(page, plot);
    EACH_IN (figure, page->results, "figures") {
        char series[NAME_SIZE];
        double rate = number_in(figure, "updates_per_second") / 1e6;
        if (!has_text(figure, "kind", kind)) continue;
        snprintf(series, sizeof series, "%.0f thread(s)", number_in(figure, "threads"));
        add_point(
            page, series,
            (skein_point){.label = plot.log_x ? NULL : text_in(figure, "placement"),
                          .x = plot.log_x ? number_in(figure, "bytes") / 1024 : (double)page->used,
                          .y = rate,
                          .error = rate * number_in(figure, "spread") / 2});
    }
    end_plot(page);
}

static void add_plots(page *page) {
    plot_by_threads(page, "strong", "speedup", 1,
                    (skein_plot){"Strong scaling", "threads", "speed-up"});
    plot_by_threads(page, "weak", "efficiency", 100,
                    (skein_plot){"Weak scaling", "threads", "efficiency, %"});
    plot_by_threads(page, "strong", "idle_share", 100,
                    (skein_plot){"Idle time", "threads", "share of the threads' time, %"});
    plot_rates(page, "sizes",
               (skein_plot){"The chain across the caches", "data, KiB", "million updates a second",
                            .log_x = true});
    plot_rates(
        page, "placement",
        (skein_plot){"Placement, for the chain", "", "million updates a second", .unjoined = true});
    start_plot(page, (skein_plot){"Memory bandwidth", "threads", "GB/s"});
    EACH_IN (figure, page->results, "bandwidth")
        add_point(page, "",
                  (skein_point){.x = number_in(figure, "threads"),
                                .y = number_in(figure, "bytes_per_second") / 1e9});
    end_plot(page);
    start_plot(page, (skein_plot){"A projection for 64 workers, not a measurement", "",
                                  "work over critical path", .unjoined = true});
    EACH_IN (each, page->results, "projections")
        add_point(page, "",
                  (skein_point){.label = text_in(each, "workload"),
                                .x = (double)page->used,
                                .y = number_in(each, "work_over_critical_path")});
    end_plot(page);
    plot_by_threads(page, "strong", "ratio", 1,
                    (skein_plot){"Beside the earlier results", "threads", "new rate over old"});
}

skein_status write_results_page(const cJSON *results, const char *path, skein_error *error) {
    size_t most = 6 * (size_t)cJSON_GetArraySize(cJSON_GetObjectItem(results, "figures"));
    page page = {.results = results,
                 .points = malloc(most * sizeof *page.points),
                 .names = malloc(most * NAME_SIZE)};
    char text[1200], now[400], then[400] = "";
    machine_text(cJSON_GetObjectItem(results, "machine"), now, sizeof now);
    if (cJSON_HasObjectItem(results, "old_machine"))
        machine_text(cJSON_GetObjectItem(results, "old_machine"), then, sizeof then);
    snprintf(text, sizeof text, "%s\nPoints are medians, and bars interquartile ranges.%s%s%s", now,
             cJSON_IsTrue(cJSON_GetObjectItem(results, "noisy"))
                 ? " The machine was too noisy for firm figures."
                 : "",
             *then ? "\nEarlier: " : "", then);
    EACH_IN (figure, results, "figures")
        page.many_sizes |=
            has_text(figure, "kind", "strong") && same_in(figure, figure->next, "kind") &&
            same_in(figure, figure->next, "workload") && !same_in(figure, figure->next, "size");
    skein_status status = page.points && page.names ? SKEIN_OK : out_of_memory(error, "a page");
    if (page.points && page.names) add_plots(&page);
    if (status == SKEIN_OK)
        status = skein_page_write(path,
                                  SKEIN_DESC(page, .title = "skein bench", .text = text,
                                             .plots = page.plots, .plot_count = page.plot_count),
                                  error);
    free(page.points);
    free(page.names);
    return status;
}
