// The walls near a point.
#include "walls/walls.h"

// Where the foot of the perpendicular from the point falls: 0 at a segment's start, 1 at its end.
static double share_along(const skein_wall *wall, skein_xy point) {
    skein_xy along = sk_xy_sub(wall->to, wall->from);
    return sk_xy_dot(sk_xy_sub(point, wall->from), along) / sk_xy_dot(along, along);
}

static skein_wall_hit nearest_on_circle(const skein_wall *wall, skein_xy point) {
    skein_xy offset = sk_xy_sub(point, wall->from);
    skein_xy outward = sk_xy_unit(offset);
    double gap = sk_xy_length(offset) - wall->radius;
    return (skein_wall_hit){.point = sk_xy_add_scaled(wall->from, outward, wall->radius),
                            .normal = sk_xy_scale(outward, gap < 0 ? -1 : 1),
                            .distance = fabs(gap)};
}

static skein_wall_hit nearest_on_segment(const skein_wall *wall, skein_xy point) {
    skein_xy along = sk_xy_sub(wall->to, wall->from);
    double share = share_along(wall, point);
    if (share > 0 && share < 1) {
        skein_xy left = sk_xy_left(sk_xy_unit(along));
        double height = sk_xy_dot(sk_xy_sub(point, wall->from), left);
        return (skein_wall_hit){.point = sk_xy_add_scaled(wall->from, along, share),
                                .normal = sk_xy_scale(left, height < 0 ? -1 : 1),
                                .distance = fabs(height)};
    }
    skein_xy end = share > 0 ? wall->to : wall->from;
    skein_xy offset = sk_xy_sub(point, end);
    return (skein_wall_hit){
        .point = end, .normal = sk_xy_unit(offset), .distance = sk_xy_length(offset)};
}

skein_wall_hit sk_wall_nearest(const skein_walls *walls, size_t index, skein_xy point) {
    const skein_wall *wall = &walls->list.items[index];
    skein_wall_hit hit =
        wall->radius > 0 ? nearest_on_circle(wall, point) : nearest_on_segment(wall, point);
    hit.wall = index;
    return hit;
}

static double square_gap(const sk_wall_node *node, skein_xy point) {
    skein_xy gap = sk_rectangle_gap(node->box, point);
    return sk_xy_dot(gap, gap);
}

static bool is_beyond(const skein_walls *walls, double square_gap, double reach) {
    double limit = reach + (reach + walls->scale) * SK_WALL_TOLERANCE;
    return square_gap > limit * limit;
}

static bool may_be_near(const skein_walls *walls, skein_xy point, double reach) {
    return sk_xy_is_finite(point) && reach >= 0 && reach >= sk_clearing_at(walls, point).radius;
}

static sk_node_range nodes_near(const skein_walls *walls, skein_xy point, double reach) {
    return sk_nodes_within(walls, sk_rectangle_widened((sk_rectangle){point, point}, reach));
}

// ---- The nearest ----

// Of walls that are equally near, the first in the list wins.
static void find_nearest(const skein_walls *walls, const sk_wall_node *node, skein_xy point,
                         skein_wall_hit *best) {
    if (node->is_leaf) {
        for (size_t index = node->first; index < node->first + node->count; index++) {
            skein_wall_hit hit = sk_wall_nearest(walls, index, point);
            if (hit.distance < best->distance ||
                (hit.distance == best->distance && index < best->wall))
                *best = hit;
        }
        return;
    }
    const sk_wall_node *children[2] = {node + 1, &walls->nodes.items[node[1].end]};
    double gaps[2] = {square_gap(children[0], point), square_gap(children[1], point)};
    size_t nearer = gaps[1] < gaps[0];
    for (size_t i = 0; i < 2; i++)
        if (!is_beyond(walls, gaps[i ^ nearer], best->distance))
            find_nearest(walls, children[i ^ nearer], point, best);
}

bool skein_walls_nearest(const skein_walls *walls, skein_xy point, double reach,
                         skein_wall_hit *hit) {
    if (!may_be_near(walls, point, reach)) return false;
    skein_wall_hit best = {.distance = reach, .wall = SK_NO_WALL};
    const sk_node_range range = nodes_near(walls, point, reach);
    for (uint32_t index = range.first; index < range.end; index = walls->nodes.items[index].end) {
        const sk_wall_node *node = &walls->nodes.items[index];
        if (!is_beyond(walls, square_gap(node, point), best.distance))
            find_nearest(walls, node, point, &best);
    }
    if (best.wall == SK_NO_WALL) return false;
    *hit = best;
    return true;
}

// ---- All that are near ----

// Whether no point beside the wall's nearest is nearer. A joint belongs to the wall that ends
// there.
static bool has_local_minimum(const skein_walls *walls, size_t index, skein_xy point) {
    const skein_wall *list = walls->list.items;
    if (list[index].radius > 0) return true;
    sk_wall_joints joints = walls->joints.items[index];
    double share = share_along(&list[index], point);
    if (share >= 1) return joints.next == SK_NO_WALL || share_along(&list[joints.next], point) <= 0;
    return share > 0 || joints.previous == SK_NO_WALL;
}

void sk_walls_each_near(const skein_walls *walls, skein_xy point, double reach,
                        sk_wall_hit_fn *visit, void *data) {
    if (!may_be_near(walls, point, reach)) return;
    const sk_node_range range = nodes_near(walls, point, reach);
    for (uint32_t index = range.first; index < range.end;) {
        const sk_wall_node *node = &walls->nodes.items[index];
        if (is_beyond(walls, square_gap(node, point), reach)) {
            index = node->end;
            continue;
        }
        for (uint32_t i = 0; node->is_leaf && i < node->count; i++) {
            if (!has_local_minimum(walls, node->first + i, point)) continue;
            skein_wall_hit hit = sk_wall_nearest(walls, node->first + i, point);
            if (hit.distance <= reach) visit(&hit, data);
        }
        index++;
    }
}

typedef struct hit_list {
    skein_wall_hit *hits;
    size_t count, capacity;
} hit_list;

static void list_hit(const skein_wall_hit *hit, void *data) {
    hit_list *list = data;
    if (list->count < list->capacity) list->hits[list->count] = *hit;
    list->count++;
}

size_t skein_walls_near(const skein_walls *walls, skein_xy point, double reach,
                        skein_wall_hit *hits, size_t capacity) {
    hit_list list = {.hits = hits, .capacity = capacity};
    sk_walls_each_near(walls, point, reach, list_hit, &list);
    return list.count;
}
