// Points for tests of searches: spread evenly, on a grid, in clumps and on top of one another.
#ifndef SCATTER_H
#define SCATTER_H

#include "support/fixture.h"

typedef enum layout { EVEN, ON_GRID, CLUMPED, HEAPED, LAYOUTS } layout;

// `dim` coordinates for each point, all in [0, side).
static inline void scatter_points(double *coordinates, size_t count, size_t dim, double side,
                                  layout layout, uint64_t *state) {
    for (size_t i = 0; i < count; i++) {
        const double *earlier = coordinates + below(state, (uint32_t)(i < 5 ? i + 1 : 5)) * dim;
        for (size_t axis = 0; axis < dim; axis++) {
            double x = fraction(state) * side;
            if (layout == ON_GRID) x = floor(x);
            if (layout == CLUMPED && i >= 5) x = fmod(earlier[axis] + x * 1e-6, side);
            if (layout == HEAPED && i >= 5 && i % 4) x = earlier[axis];
            coordinates[i * dim + axis] = x;
        }
    }
}

#endif
