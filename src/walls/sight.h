// What an agent can see of the points round it. It finds the walls in reach once, and so is faster
// than skein_walls_clear for each point, with the same answers.
#ifndef SK_SIGHT_H
#define SK_SIGHT_H

#include "walls/walls.h"

enum { SK_SIGHT_WALLS = 8 };

typedef struct sk_sight {
    const skein_walls *walls;
    skein_xy eye;
    size_t count;    // of the walls in reach; with 0, nothing is hidden
    bool is_tangled; // there are more than the list holds, or a circle
    struct {
        skein_xy from, to; // in the order that has the eye on the left
    } segments[SK_SIGHT_WALLS];
} sk_sight;

void sk_sight_from(const skein_walls *walls, skein_xy eye, double reach, sk_sight *sight);

// For a point within the reach. Only one beyond the line of a wall needs a closer look.
static inline bool sk_sight_hides(const sk_sight *sight, skein_xy point) {
    bool is_in_doubt = sight->is_tangled;
    for (size_t i = 0; i < sight->count; i++)
        is_in_doubt |= sk_side_of(sight->segments[i].from, sight->segments[i].to, point) <= 0;
    return is_in_doubt && !skein_walls_clear(sight->walls, sight->eye, point);
}

#endif
