// The storage workloads, on a million entities with a position and a velocity.
#ifndef STORAGE_H
#define STORAGE_H

#include <stddef.h>
#include <stdint.h>

#define ENTITIES 1000000
#define SWEEPS 20

typedef struct {
    float x, y, z;
} Position, Velocity;

typedef struct {
    float value;
} Extra;

// For CREATE_MIXED, whose entities get this first, then a velocity, and then a position.
typedef struct {
    uint64_t id;
    double energy;
    uint16_t age;
    uint8_t state;
} Vitals;

enum workload { CREATE, CREATE_MIXED, CREATE_BATCH, ITERATE, ADD_REMOVE, READ, DESTROY };

typedef struct trial {
    enum workload workload;
    int variant;              // of the contender's own: how it stores, or how it iterates
    const uint32_t *shuffled; // the numbers below ENTITIES
    float sum;                // of what READ has read
} trial;

enum { PLAIN, SPARSE, FRAGMENTED, GROUPED, WHOLE_STRUCTS };

// Each gives nanoseconds for each entity.
#ifdef __cplusplus
extern "C" {
#endif
double run_lambda(void *trial);
double run_entt(void *trial);
double run_flecs(void *trial);
#ifdef __cplusplus
}
#endif

#endif
