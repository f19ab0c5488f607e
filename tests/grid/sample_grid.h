// What the tests of grids share. They are compiled in two and in three dimensions.
#ifndef SAMPLE_GRID_H
#define SAMPLE_GRID_H

#include "support/fixture.h"

#include <stdlib.h>

static inline skein_grid new_grid(skein_grid_desc desc) {
    desc.size = sizeof desc;
    desc.dim = SKEIN_DIM;
    if (!desc.name) desc.name = "scent";
    skein_grid grid;
    OK(skein_grid_create(world, &desc, &grid));
    return grid;
}

static inline size_t index_of(const skein_grid *grid, int x, int y, int z) {
    size_t row = (size_t)(SKEIN_DIM == 3 ? z : 0) * (size_t)grid->cells[1] + (size_t)y;
    return row * (size_t)grid->cells[0] + (size_t)x;
}

static inline skein_vec point_at(double x, double y, double z) {
    return skein_vec_of((const double[]){x, y, z});
}

static inline double total_of(const skein_grid *grid) {
    double total = 0;
    for (size_t i = 0; i < skein_grid_count(grid); i++) total += grid->values[i];
    return total;
}

// A wall without thickness in the plane x = `x`, from y = `low` to `high`.
typedef struct screen {
    double x, low, high;
} screen;

static inline bool crosses_screen(const double *from, const double *to, void *data) {
    const screen *wall = data;
    return (from[0] < wall->x) != (to[0] < wall->x) && from[1] >= wall->low &&
           from[1] <= wall->high;
}

#endif
