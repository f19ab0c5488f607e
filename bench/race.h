// Timing contenders against one another. They run in turn, round after round, so that a noisy
// machine disturbs them alike, and each one's best round counts.
#ifndef RACE_H
#define RACE_H

#include <skein/base.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct contender {
    const char *name;
    double (*run)(void *data); // gives nanoseconds for each unit of work
    void *data;
} contender;

static inline double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void must(skein_status status) {
    if (status == SKEIN_OK) return;
    fprintf(stderr, "a call failed with status %d\n", (int)status);
    exit(1);
}

// Each ratio is that contender's time over the first one's.
static inline void race(const char *title, const contender *contenders, size_t count, int rounds) {
    double best[16] = {0};
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++) {
            double time = contenders[i].run(contenders[i].data);
            if (!round || time < best[i]) best[i] = time;
        }
    printf("%s\n", title);
    for (size_t i = 0; i < count; i++)
        printf("  %-28s %9.2f ns  %6.2f x\n", contenders[i].name, best[i], best[i] / best[0]);
    fflush(stdout);
}

#endif
