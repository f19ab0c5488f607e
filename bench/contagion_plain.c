// See contagion_plain.h. Only the ill look at their edges, which is the cheaper way round, and the
// random numbers come from one fast stream.
#include "contagion_plain.h"

#include <stdlib.h>
#include <string.h>

enum { SUSCEPTIBLE, ILL, RECOVERED };

// SplitMix64.
static double uniform(uint64_t *state) {
    uint64_t word = *state += 0x9E3779B97F4A7C15u;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9u;
    word = (word ^ word >> 27) * 0x94D049BB133111EBu;
    return (double)(int64_t)((word ^ word >> 31) >> 11) * 0x1p-53;
}

int spread_plainly(const adjacency *network, int infected, double transmission, double gamma,
                   uint64_t seed) {
    const int agents = network->agents;
    unsigned char *state = calloc(agents, 1), *next = malloc(agents);
    unsigned char *passes = calloc(agents, 1); // the edges that have passed the illness to each
    int *source = malloc(agents * sizeof *source);
    if (!state || !next || !passes || !source) abort();
    memset(state, ILL, infected);
    int recovered = 0;
    while (recovered < infected) {
        memcpy(next, state, agents);
        for (int agent = 0; agent < agents; agent++) {
            if (state[agent] != ILL) continue;
            for (int edge = network->starts[agent]; edge < network->starts[agent + 1]; edge++) {
                int other = network->neighbors[edge];
                if (state[other] != SUSCEPTIBLE || uniform(&seed) >= transmission) continue;
                infected += next[other] != ILL;
                next[other] = ILL;
                if (uniform(&seed) * ++passes[other] < 1) source[other] = agent;
            }
            if (uniform(&seed) >= gamma) continue;
            next[agent] = RECOVERED;
            recovered++;
        }
        memcpy(state, next, agents);
    }
    __asm__ volatile("" : : "r"(source) : "memory"); // as if the sources were used
    free(state), free(next), free(passes), free(source);
    return recovered;
}
