// A move that never passes through a wall.
//
// It is made of straight legs. Each is planned by casting a disc that is wider than the mover by a
// thin skin, so that rounding does not put its end on a wall. The promise does not rest on that
// arithmetic: a leg is taken only if skein_walls_clear passes it, with its end already rounded.
#include "base/rounding.h"
#include "walls/walls.h"

enum { MOST_HITS = 32 };

// A slide leaves the wall at this angle, so that rounding cannot make it hit the same wall again.
#define LIFT 1e-9

static skein_xy as_stored(const skein_mover *mover, skein_xy point) {
    return mover->is_single ? (skein_xy){sk_round_to_float(point.x), sk_round_to_float(point.y)}
                            : point;
}

static bool take_leg(const skein_walls *walls, skein_mover *mover, skein_xy to) {
    skein_xy end = as_stored(mover, to);
    if (!skein_walls_clear(walls, mover->position, end)) return false;
    mover->position = end;
    return true;
}

// Mirrors or removes the part of `a` that points into the wall.
static skein_xy deflect(skein_xy a, skein_xy normal, bool bounces) {
    double inward = fmin(sk_xy_dot(a, normal), 0);
    return sk_xy_add_scaled(a, normal, bounces ? -2 * inward : -inward);
}

// What is left of a move after it has hit a wall.
static skein_xy turn_aside(const skein_walls *walls, const skein_mover *mover,
                           const skein_wall_hit *hit, skein_xy rest) {
    rest = deflect(rest, hit->normal, mover->bounces);
    const skein_wall *wall = &walls->list.items[hit->wall];
    skein_xy offset = sk_xy_sub(mover->position, wall->from);
    double orbit = sk_xy_length(offset);
    if (!mover->bounces && orbit < wall->radius) {
        // Within a circle a tangent would hit it at once, so the slide takes a chord.
        skein_xy outward = sk_xy_unit(sk_xy_add_scaled(offset, rest, 1));
        rest = sk_xy_sub(sk_xy_scale(outward, orbit), offset);
    }
    return sk_xy_add_scaled(rest, hit->normal, LIFT * sk_xy_length(rest));
}

static bool move_among_walls(const skein_walls *walls, skein_mover *mover, skein_xy to,
                             double skin) {
    const skein_xy wish = sk_xy_unit(sk_xy_sub(to, mover->position));
    const double radius = fmax(mover->radius, 0) + skin;
    skein_xy rest = sk_xy_sub(to, mover->position);
    for (int hits = 0; hits < MOST_HITS; hits++) {
        double length = sk_xy_length(rest);
        if (length == 0) return hits > 0;
        skein_xy direction = sk_xy_unit(rest);
        double distance;
        size_t wall;
        if (!sk_walls_cast_disc(walls, mover->position, direction, length, radius, &distance,
                                &wall))
            return !take_leg(walls, mover, to) || hits > 0;

        // Rounding may have worn into the skin, so the leg's end is lifted out of it.
        skein_xy stop = sk_xy_add_scaled(mover->position, direction, distance);
        skein_wall_hit hit = sk_wall_nearest(walls, wall, stop);
        double worn = radius - hit.distance;
        if (worn > 0 && worn < skin) stop = sk_xy_add_scaled(stop, hit.normal, worn);
        take_leg(walls, mover, stop);

        mover->velocity = deflect(mover->velocity, hit.normal, mover->bounces);
        rest = turn_aside(walls, mover, &hit, sk_xy_scale(direction, length - distance));
        if (!mover->bounces && sk_xy_dot(rest, wish) <= 0) return true; // it is in a corner
        to = sk_xy_add_scaled(mover->position, rest, 1);
    }
    return true;
}

bool skein_walls_move(const skein_walls *walls, skein_mover *mover, skein_xy to) {
    double skin = sk_skin_for(walls, mover->is_single);
    skein_xy end = as_stored(mover, to);
    if (sk_is_in_clearing(walls, mover->position, end, SK_MAX(mover->radius, 0) + 2 * skin)) {
        mover->position = end;
        return false;
    }
    if (!sk_xy_is_finite(sk_xy_sub(to, mover->position))) return false;
    return move_among_walls(walls, mover, to, skin);
}
