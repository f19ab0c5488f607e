// The progress bar, on standard error and only on a terminal.
#include "command.h"

#include <time.h>
#include <unistd.h>

enum { WIDTH = 20 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

progress progress_start(uint64_t first_step, uint64_t last_step) {
    return (progress){.on_terminal = isatty(STDERR_FILENO),
                      .first_step = first_step,
                      .last_step = last_step,
                      .began = now(),
                      .drawn = now()};
}

void progress_show(progress *progress, uint64_t step, size_t agents) {
    double time = progress->on_terminal ? now() : 0, updates = progress->updates;
    progress->updates += (double)agents;
    if (time < progress->drawn + 0.1 || step == progress->first_step) return;
    double share = (double)(step - progress->first_step) /
                   (double)(progress->last_step - progress->first_step);
    double elapsed = time - progress->began, left = ceil(elapsed / share - elapsed);
    fprintf(stderr, "\r[%-*.*s] step %llu/%llu  %.3g M updates/s  %.0f:%02.0f left\033[K", WIDTH,
            (int)(share * WIDTH), "####################", (unsigned long long)step,
            (unsigned long long)progress->last_step, updates / elapsed / 1e6, floor(left / 60),
            fmod(left, 60));
    progress->drawn = time;
    progress->shown = true;
}

void progress_end(const progress *progress) {
    if (progress->shown) fputs("\r\033[K", stderr);
}
