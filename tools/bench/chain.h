// The eight loops of the chain, on columns. Skein's systems and the hand-written loops share them.
#ifndef CHAIN_H
#define CHAIN_H

#include <skein/sched.h>

#include <string.h>

typedef struct vectors {
    float *x, *y, *z;
} vectors;

SKEIN_INLINE float clamp(float value, float low, float high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

#define EACH_ROW      \
    SKEIN_INDEPENDENT \
    for (size_t i = 0; i < count; i++)

SKEIN_INLINE void attract(vectors a, vectors p, size_t count) {
    EACH_ROW a.x[i] = -0.1f * p.x[i], a.y[i] = -0.1f * p.y[i], a.z[i] = -0.1f * p.z[i];
}

SKEIN_INLINE void add_scaled(vectors to, vectors from, float factor, size_t count) {
    EACH_ROW to.x[i] += factor * from.x[i], to.y[i] += factor * from.y[i],
        to.z[i] += factor * from.z[i];
}

SKEIN_INLINE void limit(vectors v, float most, size_t count) {
    EACH_ROW v.x[i] = clamp(v.x[i], -most, most), v.y[i] = clamp(v.y[i], -most, most),
             v.z[i] = clamp(v.z[i], -most, most);
}

SKEIN_INLINE void tire(float *points, vectors v, size_t count) {
    EACH_ROW points[i] -= 0.001f * (v.x[i] * v.x[i] + v.y[i] * v.y[i] + v.z[i] * v.z[i]);
}

SKEIN_INLINE void heal(float *points, const float *regeneration, size_t count) {
    EACH_ROW points[i] = clamp(points[i] + regeneration[i], 0, 100);
}

// Every value starts as this, which keeps all of them away from subnormal numbers.
static inline float first_value(size_t entity) {
    return 1 + (float)(entity % 13);
}

enum { CHAIN_BYTES = 44, CHAIN_WRITTEN_BYTES = 40 }; // of an entity

// Registers the components, adds the eight systems, and creates the entities.
skein_status chain_add(skein_world *world, skein_schedule *schedule, size_t entities);

#endif
