// What the code for grids shares.
#ifndef SK_GRID_H
#define SK_GRID_H

#include "ecs/world.h"

#include <skein/grid.h>

// A grid's resource starts with this, and its arrays follow, each on a cache line.
typedef struct sk_grid_head {
    uint64_t signature; // tells a grid from other resources
    // Without addresses. It is no field, so no snapshot can alter it: it comes from the resource's
    // default, which a clone of the world also gets.
    skein_grid geometry;
    bool takes_deposits;
    uint32_t has_obstacles; // a field, as is the next
    uint32_t overflowed;
} sk_grid_head;

static inline sk_grid_head *sk_head_of(const skein_grid *grid) {
    return (sk_grid_head *)((char *)grid->overflowed - offsetof(sk_grid_head, overflowed));
}

#define SK_NO_CELL SIZE_MAX

// A cell, by its index and by its place along each axis.
typedef struct sk_grid_cell {
    size_t index;
    int32_t at[3];
} sk_grid_cell;

static inline sk_grid_cell sk_grid_cell_at(const skein_grid *grid, size_t index) {
    uint32_t row = (uint32_t)index / (uint32_t)grid->cells[0];
    return (sk_grid_cell){index,
                          {(int32_t)((uint32_t)index % (uint32_t)grid->cells[0]),
                           (int32_t)(row % (uint32_t)grid->cells[1]),
                           (int32_t)(row / (uint32_t)grid->cells[1])}};
}

// The cell beyond the lower (0) or upper (1) face, whether that is closed or not. Beyond a side of
// a box that is not periodic, its index is SK_NO_CELL.
static inline sk_grid_cell sk_grid_adjacent(const skein_grid *grid, sk_grid_cell cell, int axis,
                                            int upper) {
    int32_t count = grid->cells[axis];
    int32_t at = cell.at[axis] + (upper ? 1 : -1);
    if (at < 0 || at == count) {
        if (!grid->periodic) return (sk_grid_cell){.index = SK_NO_CELL};
        at = upper ? 0 : count - 1;
    }
    cell.at[axis] = at;
    size_t row = (size_t)cell.at[2] * (size_t)grid->cells[1] + (size_t)cell.at[1];
    cell.index = row * (size_t)grid->cells[0] + (size_t)cell.at[0];
    return cell;
}

#endif
