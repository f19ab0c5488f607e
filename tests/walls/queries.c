// Making walls, and their queries against plain loops over all of them.
#include "walls/sample_walls.h"
#include "walls/sight.h"

#include <stdlib.h>

static const skein_xy centres[] = {{0, 0}, {-70, 13}, {5e5, 5.6e6}};

TEST(walls, queries_equal_brute_force) {
    static scene scene;
    for (uint64_t seed = 0; seed < 9; seed++) {
        uint64_t state = seed;
        draw_scene(&scene, centres[seed % 3], &state);
        skein_walls *walls = new_walls(scene.outlines, OUTLINES);
        const skein_allocator allocator = counting();
        sk_screens screens = {0};
        for (int i = 0; i < 2000; i++) {
            skein_xy point = random_point(&scene, &state);
            CHECK(skein_walls_inside(walls, point) == is_plainly_inside(&scene, point));

            double reach = i % 4 ? 6 * fraction(&state) : INFINITY;
            double clearance = plain_clearance(&scene, point);
            skein_wall_hit hit;
            CHECK(skein_walls_nearest(walls, point, reach, &hit) == (clearance <= reach));
            if (clearance <= reach) CHECK(fabs(hit.distance - clearance) < 1e-8);
            CHECK((skein_walls_near(walls, point, reach, NULL, 0) > 0) == (clearance <= reach));

            double angle = 7 * fraction(&state);
            double far = plain_ray(&scene, point, polar((skein_xy){0}, 1, angle));
            bool is_hit =
                skein_walls_ray(walls, point, polar((skein_xy){0}, 3, angle), reach, &hit);
            CHECK(is_hit == (far <= reach && isfinite(far)));
            if (is_hit) CHECK(distance(hit.point, polar(point, far, angle)) < 1e-6);
            if (isinf(reach)) continue;

            skein_xy other = polar(point, reach, angle);
            CHECK(skein_walls_clear(walls, point, other) == !is_hit);
            if (!is_plainly_inside(&scene, point)) continue;
            sk_sight sight;
            sk_rectangle seen = sk_rectangle_widened((sk_rectangle){point, point}, 7);
            CHECK(sk_screens_within(walls, seen, &allocator, &screens));
            sk_sight_from(walls, &screens, point, i % 2 ? 1.001 * reach : 6, &sight);
            int64_t is_seen;
            const sk_sight_points points = {1, &other.x, &other.y, &is_seen};
            CHECK(sk_sight_look(&sight, &points, SKEIN_SIMD_SCALAR) == is_hit &&
                  is_seen == !is_hit);
        }
        sk_release(&allocator, screens.walls);
        skein_walls_destroy(walls);
    }
}

TEST(walls, corners_and_edges_belong_to_the_wall) {
    const skein_xy diamond[] = {{0, -2}, {2, 0}, {0, 2}, {-2, 0}, {0, -2}};
    skein_walls *walls = new_walls(&(skein_outline){SKEIN_OUTLINE_AREA, diamond, 5}, 1);
    CHECK(skein_walls_describe(walls).area == 8 && skein_walls_describe(walls).count == 4);
    for (int x = -3; x <= 3; x++)
        for (int y = -3; y <= 3; y++)
            CHECK(skein_walls_inside(walls, (skein_xy){x, y}) == (abs(x) + abs(y) < 2));
    CHECK(!skein_walls_clear(walls, (skein_xy){0, 0}, (skein_xy){3, 0}));
    CHECK(!skein_walls_clear(walls, (skein_xy){2, -1}, (skein_xy){2, 1}));
    CHECK(!skein_walls_inside(walls, (skein_xy){NAN, 0}));
    skein_wall_hit hit;
    CHECK(skein_walls_ray(walls, (skein_xy){0, 0}, (skein_xy){1, 0}, 2, &hit) && hit.distance == 2);
    skein_walls_destroy(walls);
}

TEST(walls, a_wall_is_near_once_however_it_is_drawn) {
    static skein_xy points[100001];
    for (int i = 0; i <= 100000; i++) points[i] = (skein_xy){(i - 50000) / 64.0, 0};
    const skein_xy block[] = {{1, 2}, {3, 2}, {3, 4}, {1, 4}};
    const skein_outline outlines[] = {{SKEIN_OUTLINE_LINE, points, 100001},
                                      {SKEIN_OUTLINE_HOLE, block, 4}};
    skein_walls *walls = new_walls(outlines, 2);
    for (int i = 0; i < 100; i++) {
        skein_wall_hit hits[3];
        skein_xy point = {-i / 256.0, 1};
        CHECK(skein_walls_near(walls, point, 2, hits, 3) == 2);
        size_t line = hits[0].distance > hits[1].distance;
        CHECK(hits[line].distance == 1 && hits[line].normal.y == 1);
        CHECK(distance(hits[!line].point, block[0]) == 0);
    }
    skein_walls_destroy(walls);
}

TEST(walls, bad_outlines_are_refused) {
    const skein_xy line[] = {{0, 0}, {1, 1}, {2, 2}, {NAN, 0}};
    const struct {
        skein_outline outline;
        const char *words;
    } cases[] = {
        {{SKEIN_OUTLINE_AREA, line, 3}, "encloses nothing"},
        {{SKEIN_OUTLINE_LINE, line, 1}, "no length"},
        {{SKEIN_OUTLINE_LINE, line, 4}, "(nan, 0)"},
        {{SKEIN_OUTLINE_HOLE, line, 2, 1}, "one point"},
        {{SKEIN_OUTLINE_HOLE, line, 1, -1}, "radius is -1"},
        {{SKEIN_OUTLINE_AREA}, "no points"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        const skein_outline outlines[] = {{SKEIN_OUTLINE_LINE, line, 2}, cases[i].outline};
        skein_walls *walls;
        skein_error error;
        CHECK(skein_walls_create(SKEIN_DESC(walls, .outlines = outlines, .outline_count = 2,
                                            .allocator = counting()),
                                 &walls, &error) == SKEIN_INVALID);
        CONTAINS(error.message, "outline 1: ");
        CONTAINS(error.message, cases[i].words);
    }
}

TEST(walls, each_allocation_may_fail) {
    static scene scene;
    draw_scene(&scene, centres[0], &(uint64_t){1});
    skein_walls *walls = NULL;
    size_t failures = 0;
    while (!walls) {
        memory.fail_at = memory.calls + 1 + failures;
        skein_status status =
            skein_walls_create(SKEIN_DESC(walls, .outlines = scene.outlines,
                                          .outline_count = OUTLINES, .allocator = counting()),
                               &walls, NULL);
        CHECK(status == (walls ? SKEIN_OK : SKEIN_NO_MEMORY));
        failures += !walls;
    }
    memory.fail_at = 0;
    CHECK(failures >= 5);
    skein_walls_destroy(walls);
}
