// The contagion model as a plain serial loop over an adjacency array.
#ifndef CONTAGION_PLAIN_H
#define CONTAGION_PLAIN_H

#include <stdint.h>

typedef struct adjacency {
    int agents;
    int *starts, *neighbors;
} adjacency;

// Runs a whole epidemic, and gives how many have been ill.
int spread_plainly(const adjacency *network, int infected, double transmission, double gamma,
                   uint64_t seed);

#endif
