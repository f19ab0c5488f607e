// The results as text.
#include "bench.h"

static void print_cell(int width, int decimals, double value, const char *unit) {
    if (isnan(value))
        printf("%*s", width, "-");
    else
        printf("%*.*f%s", width - (int)strlen(unit), decimals, value, unit);
}

static void print_setup(const cJSON *figure) {
    printf("  %-12s%9.0f%8.0f",
           text_in(figure, has_text(figure, "kind", "placement") ? "placement" : "workload"),
           number_in(figure, "size"), number_in(figure, "threads"));
}

static void print_kind(const cJSON *results, const char *kind, const char *title) {
    bool first = true;
    EACH_IN (figure, results, "figures") {
        if (!has_text(figure, "kind", kind)) continue;
        if (first)
            printf("\n%s\n  %-12s%9s%8s%9s%7s%9s%6s%8s%6s%7s  %s\n", title, "", "size", "threads",
                   "M/s", "spread", "speed-up", "eff.", "steals", "idle", "memory", "hash");
        first = false;
        print_setup(figure);
        print_cell(9, 2, number_in(figure, "updates_per_second") / 1e6, "");
        print_cell(7, 1, 100 * number_in(figure, "spread"), "%");
        print_cell(9, 2, number_in(figure, "speedup"), "");
        print_cell(6, 0, 100 * number_in(figure, "efficiency"), "%");
        print_cell(8, 1, number_in(figure, "steals_per_step"), "");
        print_cell(6, 0, 100 * number_in(figure, "idle_share"), "%");
        print_cell(7, 0, 100 * number_in(figure, "bandwidth_share"), "%");
        printf("  %s\n", text_in(figure, "hash"));
    }
}

static void print_comparison(const cJSON *results) {
    char text[400];
    size_t shared = 0;
    machine_text(cJSON_GetObjectItem(results, "old_machine"), text, sizeof text);
    printf("\nBeside %s\n  %-12s%9s%8s%9s%9s%7s%7s\n", text, "", "size", "threads", "old M/s",
           "new M/s", "ratio", "noise");
    EACH_IN (figure, results, "figures") {
        const cJSON *old = cJSON_GetObjectItem(figure, "old");
        if (!old) continue;
        shared++;
        print_setup(figure);
        printf("%9.2f%9.2f%7.2f%6.0f%%  %s%s\n", number_in(old, "updates_per_second") / 1e6,
               number_in(figure, "updates_per_second") / 1e6, number_in(old, "ratio"),
               100 * number_in(old, "noise"), text_in(old, "verdict"),
               cJSON_IsTrue(cJSON_GetObjectItem(old, "same_hash")) ? "" : "; another hash");
    }
    if (!shared) puts("  The two share no figure: use the same --quick, --sizes and --threads.");
}

void print_results(const cJSON *results) {
    char text[400];
    machine_text(cJSON_GetObjectItem(results, "machine"), text, sizeof text);
    puts(text);
    print_kind(results, "strong", "Strong scaling: the same work on more threads");
    print_kind(results, "weak", "Weak scaling: the work grows with the threads");
    print_kind(results, "sizes", "Sizes on both sides of each cache");
    print_kind(results, "placement", "Placement of pinned threads, for the chain");
    puts("\nM/s is the median of million updates a second, and spread their interquartile range. "
         "Steals\n"
         "are for each step. Memory is the share of this bandwidth, where the data exceeds the "
         "caches:");
    EACH_IN (figure, results, "bandwidth")
        printf("  %4.0f thread(s) %7.1f GB/s\n", number_in(figure, "threads"),
               number_in(figure, "bytes_per_second") / 1e9);
    EACH_IN (projection, results, "projections") {
        if (projection == cJSON_GetObjectItem(results, "projections")->child)
            printf("\nA projection from traces planned for %.0f workers, not a measurement\n  "
                   "%-12s%9s%14s%22s\n",
                   number_in(projection, "workers"), "", "size", "serial share",
                   "work / critical path");
        printf("  %-12s%9.0f%13.2f%%%22.1f\n", text_in(projection, "workload"),
               number_in(projection, "size"), 100 * number_in(projection, "serial_share"),
               number_in(projection, "work_over_critical_path"));
    }
    if (cJSON_HasObjectItem(results, "old_machine")) print_comparison(results);
}
