// What lies along a straight line: the first wall that a ray or a disc hits, and line of sight.
#include "walls/walls.h"

#define MISS HUGE_VAL

typedef struct cast cast;

// How far the cast gets before it hits the wall, or MISS.
typedef double distance_fn(const cast *cast, const skein_wall *wall);

struct cast {
    const skein_walls *walls;
    distance_fn *distance_to;
    skein_xy from;
    skein_xy direction; // a unit vector
    skein_xy to;        // for line of sight
    double radius;      // of a disc
    double padding;     // of the boxes: that radius, and room for rounding
    sk_rectangle swept; // holds all that the cast could hit

    double reach; // shrinks to the distance of the nearest hit so far
    size_t wall;  // of that hit
};

// ---- Walking the tree ----

typedef struct interval {
    double enter, leave;
} interval;

// Narrows a stretch of the ray to where one of its coordinates is between low and high.
static interval clip(interval stretch, double from, double direction, double low, double high) {
    if (direction == 0) return from < low || from > high ? (interval){MISS, 0} : stretch;
    double enter = ((direction > 0 ? low : high) - from) / direction;
    double leave = ((direction > 0 ? high : low) - from) / direction;
    return (interval){SK_MAX(stretch.enter, enter), SK_MIN(stretch.leave, leave)};
}

static double distance_to_node(const cast *cast, const sk_wall_node *node) {
    sk_rectangle box = sk_rectangle_widened(node->box, cast->padding);
    interval stretch = {0, cast->reach};
    stretch = clip(stretch, cast->from.x, cast->direction.x, box.low.x, box.high.x);
    stretch = clip(stretch, cast->from.y, cast->direction.y, box.low.y, box.high.y);
    return stretch.enter <= stretch.leave ? stretch.enter : MISS;
}

// The nearer child comes first, so a hit in it usually rules out the other.
static void walk(cast *cast, const sk_wall_node *node) {
    const skein_walls *walls = cast->walls;
    if (node->is_leaf) {
        for (size_t index = node->first; index < node->first + node->count; index++) {
            const skein_wall *wall = &walls->list.items[index];
            if (!sk_rectangles_touch(sk_wall_box(wall), cast->swept)) continue;
            double distance = cast->distance_to(cast, wall);
            if (distance < cast->reach || (distance == cast->reach && index < cast->wall)) {
                cast->reach = distance;
                cast->wall = index;
            }
        }
        return;
    }
    const sk_wall_node *children[2] = {node + 1, &walls->nodes.items[node[1].end]};
    double distances[2] = {distance_to_node(cast, children[0]),
                           distance_to_node(cast, children[1])};
    size_t nearer = distances[1] < distances[0];
    for (size_t i = 0; i < 2; i++)
        if (distances[i ^ nearer] <= cast->reach) walk(cast, children[i ^ nearer]);
}

static bool find_first(cast *cast) {
    double scale = cast->walls->scale + sk_xy_largest(cast->from);
    cast->padding = cast->radius + scale * SK_WALL_TOLERANCE;
    cast->reach = SK_MIN(cast->reach, DBL_MAX); // so that MISS is beyond it
    cast->wall = SK_NO_WALL;
    const skein_xy end = sk_xy_add_scaled(cast->from, cast->direction, cast->reach);
    cast->swept = sk_rectangle_widened(sk_rectangle_between(cast->from, end), cast->padding);
    const sk_wall_node *nodes = cast->walls->nodes.items;
    const sk_node_range range = sk_nodes_within(cast->walls, cast->swept);
    for (uint32_t index = range.first; index < range.end; index = nodes[index].end)
        if (sk_rectangles_touch(nodes[index].box, cast->swept)) walk(cast, &nodes[index]);
    return cast->wall != SK_NO_WALL;
}

// The stretch of the whole line that is within a circle; `enter` is MISS if there is none.
static interval chord_of(const cast *cast, skein_xy centre, double radius) {
    skein_xy offset = sk_xy_sub(centre, cast->from);
    double middle = sk_xy_dot(offset, cast->direction);
    double aside = fabs(sk_xy_cross(offset, cast->direction));
    if (aside > radius) return (interval){MISS, MISS};
    double half = sqrt((radius - aside) * (radius + aside));
    return (interval){middle - half, middle + half};
}

// ---- Rays ----

// A joint's side of the ray is computed alike for both its walls, so no ray slips between them.
static double ray_distance(const cast *cast, const skein_wall *wall) {
    if (wall->radius > 0) {
        interval chord = chord_of(cast, wall->from, wall->radius);
        if (chord.leave < 0) return MISS;
        return chord.enter >= 0 ? chord.enter : chord.leave;
    }
    skein_xy a = sk_xy_sub(wall->from, cast->from);
    skein_xy b = sk_xy_sub(wall->to, cast->from);
    double a_aside = sk_xy_cross(cast->direction, a);
    double b_aside = sk_xy_cross(cast->direction, b);
    if (SK_MIN(a_aside, b_aside) > 0 || SK_MAX(a_aside, b_aside) < 0) return MISS;
    double a_ahead = sk_xy_dot(cast->direction, a);
    double b_ahead = sk_xy_dot(cast->direction, b);
    if (a_aside == b_aside) // the wall lies along the ray
        return fmax(a_ahead, b_ahead) < 0 ? MISS : fmax(fmin(a_ahead, b_ahead), 0);
    double distance = a_ahead + (b_ahead - a_ahead) * (a_aside / (a_aside - b_aside));
    return distance >= 0 ? distance : MISS;
}

bool skein_walls_ray(const skein_walls *walls, skein_xy from, skein_xy direction, double reach,
                     skein_wall_hit *hit) {
    if (!sk_xy_is_finite(from) || !sk_xy_is_finite(direction) || sk_xy_largest(direction) == 0)
        return false;
    if (!(reach >= 0) || reach < sk_clearing_at(walls, from).radius) return false;
    cast cast = {walls, ray_distance, from, sk_xy_unit(direction), .reach = reach};
    if (!find_first(&cast)) return false;
    const skein_wall *wall = &walls->list.items[cast.wall];
    skein_xy point = sk_xy_add_scaled(from, cast.direction, cast.reach);
    skein_xy normal = sk_xy_unit(wall->radius > 0 ? sk_xy_sub(point, wall->from)
                                                  : sk_xy_left(sk_xy_sub(wall->to, wall->from)));
    if (sk_xy_dot(normal, cast.direction) > 0) normal = sk_xy_scale(normal, -1);
    *hit = (skein_wall_hit){point, normal, cast.reach, cast.wall};
    return true;
}

// ---- Discs ----

// How far the centre gets before it comes within `radius` of a point.
static double approach_point(const cast *cast, skein_xy point, double radius) {
    if (sk_xy_dot(sk_xy_sub(point, cast->from), cast->direction) <= 0) return MISS;
    double enter = chord_of(cast, point, radius).enter;
    return SK_MAX(enter, 0);
}

static double disc_distance_to_circle(const cast *cast, const skein_wall *wall) {
    skein_xy offset = sk_xy_sub(cast->from, wall->from);
    if (sk_xy_length(offset) > wall->radius)
        return approach_point(cast, wall->from, wall->radius + cast->radius);
    interval chord = chord_of(cast, wall->from, wall->radius - cast->radius);
    // A disc that overlaps the circle all the way may go on while it nears the centre.
    double leave = chord.enter == MISS ? -sk_xy_dot(offset, cast->direction) : chord.leave;
    return SK_MAX(leave, 0);
}

static double disc_distance(const cast *cast, const skein_wall *wall) {
    if (wall->radius > 0) return disc_distance_to_circle(cast, wall);
    skein_xy span = sk_xy_sub(wall->to, wall->from);
    skein_xy along = sk_xy_unit(span);
    skein_xy offset = sk_xy_sub(cast->from, wall->from);
    double height = sk_xy_cross(along, offset);
    double descent = sk_xy_cross(along, cast->direction) * (height < 0 ? 1 : -1);
    double above = fabs(height) - cast->radius;
    if (above > 0 && descent <= 0) return MISS;
    // Where the disc first touches the wall's line, it is beside the wall or beyond one end.
    double distance = above > 0 ? above / descent : 0;
    double foot = sk_xy_dot(along, offset) + sk_xy_dot(along, cast->direction) * distance;
    if (foot < 0) return approach_point(cast, wall->from, cast->radius);
    if (foot > sk_xy_dot(along, span)) return approach_point(cast, wall->to, cast->radius);
    return descent > 0 ? distance : MISS;
}

bool sk_walls_cast_disc(const skein_walls *walls, skein_xy from, skein_xy direction, double reach,
                        double radius, double *distance, size_t *wall) {
    cast cast = {walls, disc_distance, from, direction, .radius = radius, .reach = reach};
    bool is_hit = find_first(&cast);
    *distance = cast.reach;
    *wall = cast.wall;
    return is_hit;
}

// ---- Line of sight ----

static bool misses_circle(const cast *cast, const skein_wall *wall) {
    skein_xy offset = sk_xy_sub(wall->from, cast->from);
    double start = sk_xy_length(offset);
    double end = sk_xy_length(sk_xy_sub(wall->from, cast->to));
    double doubt = wall->radius * SK_WALL_TOLERANCE;
    if (SK_MAX(start, end) < wall->radius - doubt) return true;
    if (SK_MIN(start, end) <= wall->radius + doubt) return false;
    bool passes_centre = sk_xy_dot(offset, cast->direction) > 0 &&
                         sk_xy_dot(sk_xy_sub(wall->from, cast->to), cast->direction) < 0;
    double aside = fabs(sk_xy_cross(offset, cast->direction));
    return !passes_centre || aside > wall->radius + start * SK_WALL_TOLERANCE;
}

static bool misses_segment(const cast *cast, const skein_wall *wall) {
    skein_xy a = wall->from;
    skein_xy b = wall->to;
    return sk_side_of(a, b, cast->from) * sk_side_of(a, b, cast->to) > 0 ||
           sk_side_of(cast->from, cast->to, a) * sk_side_of(cast->from, cast->to, b) > 0 ||
           !sk_rectangles_touch(sk_wall_box(wall), sk_rectangle_between(cast->from, cast->to));
}

// Any wall will do, so a hit has a distance that rules out all the others.
static double sight_distance(const cast *cast, const skein_wall *wall) {
    bool misses = wall->radius > 0 ? misses_circle(cast, wall) : misses_segment(cast, wall);
    return misses ? MISS : -1;
}

bool skein_walls_clear(const skein_walls *walls, skein_xy from, skein_xy to) {
    if (sk_is_in_clearing(walls, from, to, 0)) return true;
    skein_xy way = sk_xy_sub(to, from);
    if (!sk_xy_is_finite(way)) return false;
    cast cast = {walls, sight_distance, from, sk_xy_unit(way), to, .reach = sk_xy_length(way)};
    return !find_first(&cast);
}
