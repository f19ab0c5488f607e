// The move that never passes through a wall.
#include "walls/sample_walls.h"

TEST(move, nothing_escapes_at_any_speed_or_corner) {
    static scene scene;
    for (uint64_t seed = 0; seed < 16; seed++) {
        uint64_t state = seed;
        draw_scene(&scene, (skein_xy){-70, 13}, &state);
        skein_walls *walls = new_walls(scene.outlines, OUTLINES);
        skein_mover mover = {.position = {-74, 17},
                             .radius = seed & 4 ? 0.3 : 0,
                             .bounces = seed & 1,
                             .is_single = seed & 2};
        double walked = 0;
        for (int i = 0; i < 1500; i++) {
            skein_xy from = mover.position;
            skein_xy to = polar(from, pow(10, 9 * fraction(&state) - 4), 7 * fraction(&state));
            if (i % 3 == 0) to = scene.points[0][i / 15 % STAR_POINTS]; // again and again, a corner
            bool is_turned = skein_walls_move(walls, &mover, to);
            CHECK(is_plainly_inside(&scene, mover.position));
            CHECK(plain_clearance(&scene, mover.position) > mover.radius - 1e-4);
            CHECK(is_turned || distance(mover.position, to) < 1e-4);
            CHECK(!mover.is_single || mover.position.x == (float)mover.position.x);
            walked += distance(from, mover.position);
        }
        CHECK(walked > 3000); // it has not got stuck
        skein_walls_destroy(walls);
    }
}

TEST(move, a_thin_wall_parts_a_round_tank) {
    const skein_xy fence[] = {{-11, -3.3}, {0, 0}, {11, 3.3}};
    const skein_outline outlines[] = {{SKEIN_OUTLINE_AREA, fence + 1, 1, 10},
                                      {SKEIN_OUTLINE_LINE, fence, 3}};
    skein_walls *walls = new_walls(outlines, 2);
    for (uint64_t seed = 0; seed < 4; seed++) {
        uint64_t state = seed;
        skein_mover mover = {.position = {0, 5}, .bounces = seed & 1, .is_single = seed & 2};
        for (int i = 0; i < 5000; i++) {
            skein_xy to = polar(mover.position, 40 * fraction(&state), 7 * fraction(&state));
            skein_walls_move(walls, &mover,
                             i % 5 ? to : (skein_xy){-mover.position.x, -mover.position.y});
            CHECK(mover.position.y > 0.3 * mover.position.x &&
                  distance(mover.position, fence[1]) < 10);
        }
    }
    skein_walls_destroy(walls);
}

TEST(move, it_bounces_as_off_mirrors_or_slides) {
    const skein_xy room[] = {{0, 0}, {10, 0}, {10, 4}, {0, 4}};
    skein_walls *walls = new_walls(&(skein_outline){SKEIN_OUTLINE_AREA, room, 4}, 1);
    skein_mover ball = {.position = {1, 1}, .velocity = {3, 2}, .bounces = true};
    CHECK(skein_walls_move(walls, &ball, (skein_xy){1 + 36, 1 + 24}));
    CHECK(distance(ball.position, (skein_xy){3, 1}) < 1e-6);
    CHECK(distance(ball.velocity, (skein_xy){-3, 2}) < 1e-9);

    skein_mover disc = {.position = {1, 1}, .velocity = {1, -1}, .radius = 0.5};
    CHECK(skein_walls_move(walls, &disc, (skein_xy){4, -2}));
    CHECK(distance(disc.position, (skein_xy){4, 0.5}) < 1e-6);
    CHECK(distance(disc.velocity, (skein_xy){1, 0}) < 1e-9);
    CHECK(skein_walls_move(walls, &disc, (skein_xy){40, -2}));
    CHECK(distance(disc.position, (skein_xy){9.5, 0.5}) < 1e-6);
    CHECK(!skein_walls_move(walls, &disc, (skein_xy){NAN, 0}) && disc.position.x > 9);
    skein_walls_destroy(walls);
}
