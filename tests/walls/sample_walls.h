// A random scene, and plain geometry to check the walls against.
#ifndef SAMPLE_WALLS_H
#define SAMPLE_WALLS_H

#include "support/fixture.h"

#include <skein/walls.h>

enum { STAR_POINTS = 60, OBSTACLES = 25, OUTLINES = 1 + OBSTACLES };

// A star-shaped area of radius 30 to 50, with triangles, circles and fences on a grid within it.
typedef struct scene {
    skein_xy centre;
    skein_xy points[OUTLINES][STAR_POINTS];
    skein_outline outlines[OUTLINES];
} scene;

static inline skein_xy polar(skein_xy centre, double radius, double angle) {
    return (skein_xy){centre.x + radius * cos(angle), centre.y + radius * sin(angle)};
}

static inline double distance(skein_xy a, skein_xy b) {
    return hypot(a.x - b.x, a.y - b.y);
}

static inline void draw_scene(scene *scene, skein_xy centre, uint64_t *state) {
    scene->centre = centre;
    for (int i = 0; i < STAR_POINTS; i++)
        scene->points[0][i] =
            polar(centre, 30 + 20 * fraction(state), -2 * SKEIN_PI * i / STAR_POINTS);
    scene->outlines[0] = (skein_outline){SKEIN_OUTLINE_AREA, scene->points[0], STAR_POINTS};
    for (int i = 0; i < OBSTACLES; i++) {
        int column = i % 5;
        int row = i / 5;
        skein_xy middle = {centre.x + 8 * (column - 2), centre.y + 8 * (row - 2)};
        skein_xy *points = scene->points[1 + i];
        for (int j = 0; j < 3; j++)
            points[j] = polar(middle, 1 + 2 * fraction(state), 2 * j + fraction(state));
        skein_outline *outline = &scene->outlines[1 + i];
        *outline = (skein_outline){i % 3 ? SKEIN_OUTLINE_HOLE : SKEIN_OUTLINE_LINE, points, 3};
        if (i % 3 == 1) *outline = (skein_outline){SKEIN_OUTLINE_HOLE, points, 1, 0.9};
    }
}

static inline skein_walls *new_walls(const skein_outline *outlines, size_t count) {
    skein_walls *walls;
    OK(skein_walls_create(
        SKEIN_DESC(walls, .outlines = outlines, .outline_count = count, .allocator = counting()),
        &walls, NULL));
    return walls;
}

static inline skein_xy random_point(const scene *scene, uint64_t *state) {
    return polar(scene->centre, 55 * fraction(state), 7 * fraction(state));
}

static inline size_t segment_count(const skein_outline *outline) {
    return outline->radius > 0 ? 0 : outline->count - (outline->kind == SKEIN_OUTLINE_LINE);
}

// By counting the crossings of a ray.
static inline bool is_plainly_inside(const scene *scene, skein_xy p) {
    bool is_inside = false;
    for (const skein_outline *outline = scene->outlines; outline < scene->outlines + OUTLINES;
         outline++) {
        is_inside ^= distance(p, outline->points[0]) < outline->radius;
        for (size_t i = 0; outline->kind != SKEIN_OUTLINE_LINE && i < segment_count(outline); i++) {
            skein_xy a = outline->points[i];
            skein_xy b = outline->points[(i + 1) % outline->count];
            if ((a.y > p.y) != (b.y > p.y))
                is_inside ^= p.x < a.x + (b.x - a.x) * (p.y - a.y) / (b.y - a.y);
        }
    }
    return is_inside;
}

static inline double distance_to_segment(skein_xy p, skein_xy a, skein_xy b) {
    skein_xy way = {b.x - a.x, b.y - a.y};
    double share = ((p.x - a.x) * way.x + (p.y - a.y) * way.y) / (way.x * way.x + way.y * way.y);
    share = fmin(fmax(share, 0), 1);
    return distance(p, (skein_xy){a.x + share * way.x, a.y + share * way.y});
}

static inline double plain_clearance(const scene *scene, skein_xy p) {
    double least = INFINITY;
    for (const skein_outline *outline = scene->outlines; outline < scene->outlines + OUTLINES;
         outline++) {
        if (outline->radius > 0)
            least = fmin(least, fabs(distance(p, outline->points[0]) - outline->radius));
        for (size_t i = 0; i < segment_count(outline); i++)
            least = fmin(least, distance_to_segment(p, outline->points[i],
                                                    outline->points[(i + 1) % outline->count]));
    }
    return least;
}

// How far a ray gets along the unit vector `u`.
static inline double plain_ray(const scene *scene, skein_xy p, skein_xy u) {
    double least = INFINITY;
    for (const skein_outline *outline = scene->outlines; outline < scene->outlines + OUTLINES;
         outline++) {
        for (size_t i = 0; i < segment_count(outline); i++) {
            skein_xy a = outline->points[i];
            skein_xy b = outline->points[(i + 1) % outline->count];
            double divisor = u.x * (b.y - a.y) - u.y * (b.x - a.x);
            double far = ((a.x - p.x) * (b.y - a.y) - (a.y - p.y) * (b.x - a.x)) / divisor;
            double share = ((a.x - p.x) * u.y - (a.y - p.y) * u.x) / divisor;
            if (far >= 0 && share >= 0 && share <= 1) least = fmin(least, far);
        }
        skein_xy c = {outline->points[0].x - p.x, outline->points[0].y - p.y};
        double middle = c.x * u.x + c.y * u.y;
        double half =
            sqrt(middle * middle - c.x * c.x - c.y * c.y + outline->radius * outline->radius);
        if (outline->radius > 0 && middle + half >= 0)
            least = fmin(least, middle >= half ? middle - half : middle + half);
    }
    return least;
}

#endif
