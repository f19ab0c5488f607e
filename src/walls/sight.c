// See sight.h.
#include "walls/sight.h"

static bool is_all_hull(const skein_walls *walls, const sk_wall_node *node) {
    const skein_wall *first = &walls->list.items[node->first];
    return first->outline == walls->hull && first[node->count - 1].outline == walls->hull;
}

bool sk_screens_within(const skein_walls *walls, sk_rectangle rectangle,
                       const skein_allocator *allocator, sk_wall_list *screens) {
    screens->count = 0;
    const skein_xy half = sk_xy_scale(sk_xy_sub(rectangle.high, rectangle.low), 0.5);
    const double clearing = sk_clearing_at(walls, sk_xy_add_scaled(rectangle.low, half, 1)).radius;
    if (clearing > 0 && clearing * clearing > sk_xy_dot(half, half)) return true;
    for (uint32_t index = 0; index < walls->nodes.count;) {
        const sk_wall_node *node = &walls->nodes.items[index];
        if (!sk_rectangles_touch(node->box, rectangle) || is_all_hull(walls, node)) {
            index = node->end;
            continue;
        }
        for (uint32_t i = node->first; node->is_leaf && i < node->first + node->count; i++) {
            const skein_wall *wall = &walls->list.items[i];
            if (wall->outline == walls->hull || !sk_rectangles_touch(sk_wall_box(wall), rectangle))
                continue;
            if (!sk_push(allocator, *screens, i)) return false;
        }
        index++;
    }
    return true;
}

// A line of sight that leaves the inside passes a polygon's wall from the front first.
static void add_wall(sk_sight *sight, const skein_wall *wall) {
    int side = sk_side_of(wall->from, wall->to, sight->eye);
    if (side < 0 && wall->kind != SKEIN_LINE) return;
    sight->is_tangled |= side == 0 || sight->count == SK_SIGHT_WALLS; // a circle has no side
    if (sight->count == SK_SIGHT_WALLS) return;
    sight->segments[sight->count].from = side > 0 ? wall->from : wall->to;
    sight->segments[sight->count].to = side > 0 ? wall->to : wall->from;
    sight->count++;
}

void sk_sight_from(const skein_walls *walls, const sk_wall_list *screens, skein_xy eye,
                   double reach, sk_sight *sight) {
    sight->walls = walls;
    sight->eye = eye;
    sight->count = 0;
    sight->is_tangled = false;
    SK_EACH (const uint32_t, index, *screens) {
        const skein_wall *wall = &walls->list.items[*index];
        skein_xy gap = sk_rectangle_gap(sk_wall_box(wall), eye);
        if (sk_xy_dot(gap, gap) <= reach * reach) add_wall(sight, wall);
    }
}
