// What agents can see of the points round them. The walls in reach are found once for a group, so
// this is faster than skein_walls_clear for each pair. Between points that are inside, it agrees.
#ifndef SK_SIGHT_H
#define SK_SIGHT_H

#include "walls/walls.h"

typedef SK_ARRAY(uint32_t) sk_wall_list;

// Lists the walls that may hide anything within the rectangle. False without memory.
bool sk_screens_within(const skein_walls *walls, sk_rectangle rectangle,
                       const skein_allocator *allocator, sk_wall_list *screens);

enum { SK_SIGHT_WALLS = 16 };

// The walls that face one eye. It depends on the eye and its reach alone, and not on its group.
typedef struct sk_sight {
    const skein_walls *walls;
    skein_xy eye;
    size_t count;    // with 0, nothing is hidden
    bool is_tangled; // there are more than the list holds, or a circle
    struct {
        skein_xy from, to; // in the order that has the eye on the left
    } segments[SK_SIGHT_WALLS];
} sk_sight;

// `screens` is for a rectangle that holds all within the reach.
void sk_sight_from(const skein_walls *walls, const sk_wall_list *screens, skein_xy eye,
                   double reach, sk_sight *sight);

// For a point within the reach: whether it is beyond a wall's line, and between the rays to its
// ends. It has no branch that depends on the point, as those would often be missed.
static inline bool sk_sight_hides(const sk_sight *sight, skein_xy point) {
    if (sight->is_tangled) return !skein_walls_clear(sight->walls, sight->eye, point);
    const skein_xy way = sk_xy_sub(point, sight->eye);
    bool is_hidden = false;
    for (size_t i = 0; i < sight->count; i++) {
        const skein_xy from = sight->segments[i].from;
        const skein_xy to = sight->segments[i].to;
        is_hidden |= (sk_xy_cross(sk_xy_sub(to, from), sk_xy_sub(point, from)) <= 0) &
                     (sk_xy_cross(sk_xy_sub(from, sight->eye), way) >= 0) &
                     (sk_xy_cross(sk_xy_sub(to, sight->eye), way) <= 0);
    }
    return is_hidden;
}

#endif
