// Seeded random numbers and delays for tests, independent of the library's own.
#ifndef CHANCE_H
#define CHANCE_H

#include <sched.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t scramble(uint64_t word) {
    word = (word ^ word >> 33) * 0xFF51AFD7ED558CCDu;
    word = (word ^ word >> 33) * 0xC4CEB9FE1A85EC53u;
    return word ^ word >> 33;
}

static inline uint32_t below(uint64_t *state, uint32_t limit) {
    return (uint32_t)(scramble(*state += 0x9E3779B97F4A7C15u) % limit);
}

static inline double fraction(uint64_t *state) {
    return below(state, 1 << 24) / (double)(1 << 24);
}

static inline uint64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void nap(long microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

// Now and then holds the thread up, differently in every run.
static inline void dawdle(void) {
    uint64_t dice = scramble(clock_ns()) % 64;
    if (dice == 0) nap(20);
    if (dice == 1) sched_yield();
}

#endif
