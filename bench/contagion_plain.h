// The contagion model as a plain serial loop over an adjacency array.
#ifndef CONTAGION_PLAIN_H
#define CONTAGION_PLAIN_H

#include <stdint.h>

typedef struct adjacency {
    int agents;
    int *starts, *neighbors;
} adjacency;

typedef struct illness {
    int infected; // at first
    double transmission, gamma;
    uint64_t seed;
} illness;

// Both run until no one is ill, and return how many have been. The first takes its random numbers
// from one fast stream. The second makes Skein's draws, and so has the very same epidemic.
int spread_with_a_stream(const adjacency *network, illness illness);
int spread_with_dice(const adjacency *network, illness illness);

#endif
