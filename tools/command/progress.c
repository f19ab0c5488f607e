// The progress bar, on standard error and only on a terminal.
#include "command.h"

#include <time.h>
#include <unistd.h>

enum { WIDTH = 20 };

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

bool shows_progress(const request *request) {
    return speaks(request) && isatty(STDERR_FILENO);
}

progress progress_start(uint64_t first, uint64_t last, const char *unit, bool on_terminal) {
    return (progress){.on_terminal = on_terminal,
                      .unit = unit,
                      .first = first,
                      .last = last,
                      .began = seconds_now(),
                      .drawn = seconds_now()};
}

void progress_show(progress *progress, uint64_t done, size_t agents) {
    double time = progress->on_terminal ? seconds_now() : 0, updates = progress->updates;
    progress->updates += (double)agents;
    if (time < progress->drawn + 0.1 || done == progress->first) return;
    double share = (double)(done - progress->first) / (double)(progress->last - progress->first);
    double elapsed = time - progress->began, left = ceil(elapsed / share - elapsed);
    fprintf(stderr, "\r[%-*.*s] %s %llu/%llu  ", WIDTH, (int)(share * WIDTH),
            "####################", progress->unit, (unsigned long long)done,
            (unsigned long long)progress->last);
    if (agents) fprintf(stderr, "%.3g M updates/s  ", updates / elapsed / 1e6);
    fprintf(stderr, "%.0f:%02.0f left\033[K", floor(left / 60), fmod(left, 60));
    progress->drawn = time;
    progress->shown = true;
}

void progress_end(const progress *progress) {
    if (progress->shown) fputs("\r\033[K", stderr);
}
