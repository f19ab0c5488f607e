// Whether a point is inside, by the winding number of the walls round it.
//
// Areas run anticlockwise and holes clockwise. A ray from the point to the right counts 1 for each
// wall that it crosses upward, and -1 downward. Where a whole chain of walls lies to the right, its
// two ends give that sum. So only the boxes that hold the point are opened.
#include "walls/walls.h"

static int rise_past(double y, skein_xy from, skein_xy to) {
    return (to.y > y) - (from.y > y);
}

// For a node whose box does not hold the point.
static int winding_of_node(const skein_walls *walls, const sk_wall_node *node, skein_xy point) {
    const skein_wall *first = &walls->list.items[node->first];
    const skein_wall *last = first + node->count - 1;
    bool is_part_of_ring = first->outline == last->outline && first->kind != SKEIN_OUTLINE_LINE;
    if (!is_part_of_ring || node->box.low.x <= point.x) return 0;
    return rise_past(point.y, first->from, last->to);
}

// These two add to `winding`, and give false if the point is on the wall.
static bool wind_circle(const skein_wall *wall, skein_xy point, int *winding) {
    double gap = sk_xy_length(sk_xy_sub(point, wall->from)) - wall->radius;
    if (gap < 0)
        *winding += (wall->kind == SKEIN_OUTLINE_AREA) - (wall->kind == SKEIN_OUTLINE_HOLE);
    return fabs(gap) > wall->radius * SK_WALL_TOLERANCE;
}

static bool wind_segment(const skein_wall *wall, skein_xy point, int *winding) {
    sk_rectangle box = sk_wall_box(wall);
    int rise = wall->kind == SKEIN_OUTLINE_LINE ? 0 : rise_past(point.y, wall->from, wall->to);
    if (!sk_rectangles_touch(box, (sk_rectangle){point, point})) {
        if (box.low.x > point.x) *winding += rise;
        return true;
    }
    int side = sk_side_of(wall->from, wall->to, point);
    if (side == rise) *winding += rise;
    return side != 0;
}

bool sk_wall_tree_contains(const skein_walls *walls, skein_xy point) {
    int winding = walls->is_open;
    for (uint32_t index = 0; index < walls->nodes.count;) {
        const sk_wall_node *node = &walls->nodes.items[index];
        if (!sk_rectangles_touch(node->box, (sk_rectangle){point, point})) {
            winding += winding_of_node(walls, node, point);
            index = node->end;
            continue;
        }
        for (uint32_t i = 0; node->is_leaf && i < node->count; i++) {
            const skein_wall *wall = &walls->list.items[node->first + i];
            bool is_off = wall->radius > 0 ? wind_circle(wall, point, &winding)
                                           : wind_segment(wall, point, &winding);
            if (!is_off) return false;
        }
        index++;
    }
    return winding > 0;
}

bool skein_walls_inside(const skein_walls *walls, skein_xy point) {
    if (!sk_xy_is_finite(point)) return false;
    sk_clearing clearing = sk_clearing_at(walls, point);
    return clearing.radius > 0 ? clearing.is_inside : sk_wall_tree_contains(walls, point);
}
