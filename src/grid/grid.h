// What the code for grids shares.
#ifndef SK_GRID_H
#define SK_GRID_H

#include "ecs/world.h"
#include "grid/cells.h"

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

#endif
