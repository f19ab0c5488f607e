// See sight.h.
#include "walls/sight.h"

static bool is_all_hull(const skein_walls *walls, const sk_wall_node *node) {
    const skein_wall *first = &walls->list.items[node->first];
    return first->outline == walls->hull && first[node->count - 1].outline == walls->hull;
}

bool sk_screens_within(const skein_walls *walls, sk_rectangle rectangle,
                       const skein_allocator *allocator, sk_screens *screens) {
    screens->walls.count = 0;
    screens->box = (sk_rectangle){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    const skein_xy half = sk_xy_scale(sk_xy_sub(rectangle.high, rectangle.low), 0.5);
    const double clearing = sk_clearing_at(walls, sk_xy_add_scaled(rectangle.low, half, 1)).radius;
    if (clearing > 0 && clearing * clearing > sk_xy_dot(half, half)) return true;
    const sk_node_range range = sk_nodes_within(walls, rectangle);
    for (uint32_t index = range.first; index < range.end;) {
        const sk_wall_node *node = &walls->nodes.items[index];
        if (!sk_rectangles_touch(node->box, rectangle) || is_all_hull(walls, node)) {
            index = node->end;
            continue;
        }
        for (uint32_t i = node->first; node->is_leaf && i < node->first + node->count; i++) {
            const skein_wall *wall = &walls->list.items[i];
            if (wall->outline == walls->hull || !sk_rectangles_touch(sk_wall_box(wall), rectangle))
                continue;
            if (!sk_push(allocator, screens->walls, i)) return false;
            screens->box = sk_rectangle_union(screens->box, sk_wall_box(wall));
        }
        index++;
    }
    return true;
}

static bool is_in_reach(const skein_wall *wall, skein_xy eye, double reach) {
    const skein_xy offset = sk_xy_sub(eye, wall->from);
    if (wall->radius > 0) return fabs(sk_xy_length(offset) - wall->radius) <= reach;
    const skein_xy along = sk_xy_sub(wall->to, wall->from);
    const double share = sk_xy_dot(offset, along) / sk_xy_dot(along, along);
    const skein_xy gap = sk_xy_add_scaled(offset, along, -SK_MIN(SK_MAX(share, 0), 1));
    return sk_xy_dot(gap, gap) <= reach * reach;
}

// A line of sight that leaves the inside passes a polygon's wall from the front first. Each wall is
// written, and then counted or not, as a branch would often be missed.
static void list_facing(const skein_walls *walls, const sk_screens *screens, skein_xy eye,
                        double reach, sk_sight *sight) {
    size_t count = 0;
    bool is_tangled = false;
    SK_EACH (const uint32_t, index, screens->walls) {
        const skein_wall *wall = &walls->list.items[*index];
        const int side = sk_side_of(wall->from, wall->to, eye); // 0 for a circle
        const bool is_two_sided = wall->kind == SKEIN_OUTLINE_LINE;
        const bool is_turned = is_two_sided && side < 0;
        const bool may_hide = ((side >= 0) | is_two_sided) & is_in_reach(wall, eye, reach);
        sight->segments[count].from = is_turned ? wall->to : wall->from;
        sight->segments[count].to = is_turned ? wall->from : wall->to;
        count += may_hide;
        is_tangled |= may_hide & ((side == 0) | (count == SK_SIGHT_WALLS));
        if (is_tangled) break;
    }
    sight->count = count;
    sight->is_tangled = is_tangled;
}

void sk_sight_from(const skein_walls *walls, const sk_screens *screens, skein_xy eye, double reach,
                   sk_sight *sight) {
    sight->count = 0;
    sight->is_tangled = false;
    const skein_xy gap = sk_rectangle_gap(screens->box, eye);
    if (sk_xy_dot(gap, gap) <= 1.01 * reach * reach) list_facing(walls, screens, eye, reach, sight);
    sight->walls = walls;
    sight->eye = eye;
    sight->reach = reach;
}

// ---- Looking at many points ----

// Hides those that are beyond a wall's line, and between the rays to its ends.
SKEIN_INLINE void cast_shadow(skein_xy eye, skein_xy from, skein_xy to, sk_sight_points points) {
    SKEIN_INDEPENDENT
    for (size_t i = 0; i < points.count; i++) {
        const skein_xy point = {points.xs[i], points.ys[i]};
        const skein_xy way = sk_xy_sub(point, eye);
        const bool is_beyond = sk_xy_cross(sk_xy_sub(to, from), sk_xy_sub(point, from)) <= 0;
        const bool is_past_start = sk_xy_cross(sk_xy_sub(from, eye), way) >= 0;
        const bool is_before_end = sk_xy_cross(sk_xy_sub(to, eye), way) <= 0;
        points.seen[i] = (is_beyond & is_past_start & is_before_end) ? 0 : points.seen[i];
    }
}

SKEIN_INLINE int64_t count_seen(sk_sight_points points) {
    int64_t count = 0;
    for (size_t i = 0; i < points.count; i++) count += points.seen[i];
    return count;
}

SKEIN_INLINE bool look(const sk_sight *sight, sk_sight_points points) {
    const skein_xy eye = sight->eye;
    const double reach2 = sight->reach * sight->reach;
    SKEIN_INDEPENDENT
    for (size_t i = 0; i < points.count; i++) {
        const skein_xy way = sk_xy_sub((skein_xy){points.xs[i], points.ys[i]}, eye);
        points.seen[i] = sk_xy_dot(way, way) <= reach2 ? 1 : 0;
    }
    const int64_t in_reach = count_seen(points);
    if (sight->is_tangled) {
        for (size_t i = 0; i < points.count; i++)
            if (points.seen[i])
                points.seen[i] =
                    skein_walls_clear(sight->walls, eye, (skein_xy){points.xs[i], points.ys[i]});
    } else {
        for (size_t i = 0; i < sight->count; i++)
            cast_shadow(eye, sight->segments[i].from, sight->segments[i].to, points);
    }
    return count_seen(points) < in_reach;
}

SKEIN_FOR_AVX2 static bool look_avx2(const sk_sight *sight, const sk_sight_points *points) {
    return look(sight, *points);
}

SKEIN_FOR_AVX512 static bool look_avx512(const sk_sight *sight, const sk_sight_points *points) {
    return look(sight, *points);
}

bool sk_sight_look(const sk_sight *sight, const sk_sight_points *points, skein_simd simd) {
    if (simd == SKEIN_SIMD_AVX512) return look_avx512(sight, points);
    if (simd == SKEIN_SIMD_AVX2) return look_avx2(sight, points);
    return look(sight, *points);
}
