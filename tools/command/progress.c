// The progress bar, on standard error and only on a terminal.
#include "command.h"

#include <time.h>
#include <unistd.h>

enum { WIDTH = 20 };
static const double REDRAW_SECONDS = 0.1;

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

bool shows_progress(const request *request) {
    bool rows_on_terminal = summary_stream(request) != stdout && isatty(STDOUT_FILENO);
    return speaks(request) && isatty(STDERR_FILENO) && !rows_on_terminal;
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
    if (!progress->on_terminal) return;
    double now = seconds_now();
    double updates = progress->updates; // the step that `agents` belongs to is still to come
    progress->updates += (double)agents;
    if (now < progress->drawn + REDRAW_SECONDS || done == progress->first) return;
    double share = (double)(done - progress->first) / (double)(progress->last - progress->first);
    double elapsed = now - progress->began;
    double left = ceil(elapsed / share - elapsed);
    fprintf(stderr, "\r[%-*.*s] %s %llu/%llu  ", WIDTH, (int)(share * WIDTH),
            "####################", progress->unit, (unsigned long long)done,
            (unsigned long long)progress->last);
    if (agents) fprintf(stderr, "%.3g M updates/s  ", updates / elapsed / 1e6);
    fprintf(stderr, "%.0f:%02.0f left\033[K", floor(left / 60), fmod(left, 60));
    fflush(stderr);
    progress->drawn = now;
    progress->shown = true;
}

void progress_end(const progress *progress) {
    if (!progress->shown) return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
}
