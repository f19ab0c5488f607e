// Transforms, against moving a point up the chain of parents one by one.
#include "support/fixture.h"

enum { NODES = 6000 };

static void apply(skein_transform t, double *p) {
    double v[3] = {p[0] * t.sx, p[1] * t.sy, p[2] * t.sz}, q[3] = {t.qx, t.qy, t.qz}, c[3];
    for (int i = 0; i < 3; i++)
        c[i] = 2 * (q[(i + 1) % 3] * v[(i + 2) % 3] - q[(i + 2) % 3] * v[(i + 1) % 3]);
    for (int i = 0; i < 3; i++)
        p[i] = v[i] + t.qw * c[i] + q[(i + 1) % 3] * c[(i + 2) % 3] -
               q[(i + 2) % 3] * c[(i + 1) % 3] +
               (i == 0   ? t.x
                : i == 1 ? t.y
                         : t.z);
}

TEST(scene, placements_follow_a_changing_hierarchy) {
    static skein_entity nodes[NODES];
    uint64_t state = 1;
    skein_schedule *schedule = new_schedule(3);
    skein_transforms parts;
    OK(skein_transforms_add(schedule, 0, &parts));
    for (size_t i = 0; i < NODES; i++) {
        float turn = (float)fraction(&state) * 6, s = sinf(turn);
        skein_transform t = {turn, 1, -2, 0.6f * s, 0, 0.8f * s, cosf(turn), 1, 0.9f, 1.1f};
        OK(skein_create(world, (skein_value[]){{parts.transform, &t}, {parts.placement}},
                        i % 50 ? 2 : 0, &nodes[i]));
    }
    for (int round = 0; round < 3; round++) {
        for (uint32_t i = 10; i < NODES; i++)
            OK(skein_set_parent(world, nodes[i], nodes[below(&state, i)]));
        OK(skein_step(schedule, 0));
        for (size_t i = 0; i < NODES; i++) {
            double point[3] = {1, 2, 3};
            skein_transform t;
            skein_placement m;
            if (!skein_get(world, nodes[i], parts.placement, &m)) continue;
            for (skein_entity node = nodes[i]; node.bits; node = skein_parent(world, node))
                if (skein_get(world, node, parts.transform, &t)) apply(t, point);
            for (int j = 0; j < 3; j++)
                CHECK(fabs(m.matrix[j][0] + 2 * m.matrix[j][1] + 3 * m.matrix[j][2] +
                           m.matrix[j][3] - point[j]) < 1e-3);
        }
    }
}

TEST(scene, doubles_keep_a_small_offset_far_away_and_prefabs_stay_as_they_are) {
    skein_schedule *schedule = new_schedule(2);
    skein_transforms parts;
    OK(skein_transforms_add_with(
        schedule, SKEIN_DESC(transforms, .double_precision = true, .every = 3, .offset = 1),
        &parts));
    // A quarter turn about z.
    const skein_transform64 far = {
        .x = 6.4e6, .qz = sqrt(0.5), .qw = sqrt(0.5), .sx = 1, .sy = 1, .sz = 1};
    const skein_transform64 near = {.y = 0.2, .qw = 1, .sx = 1, .sy = 1, .sz = 1};
    skein_entity prefab, sensor, robot;
    OK(skein_create(world, SKEIN_VALUES({parts.transform, &far}, {parts.placement}), &prefab));
    OK(skein_create(world, SKEIN_VALUES({parts.transform, &near}, {parts.placement}), &sensor));
    OK(skein_set_parent(world, sensor, prefab));
    OK(skein_set(world, prefab, parts.placement, &(skein_placement64){{{1, 0, 0, 5}}}));
    OK(skein_make_prefab(world, prefab));
    OK(skein_instantiate(world, prefab, &robot));
    const skein_placement64 *placed =
        skein_peek(world, skein_first_child(world, robot), parts.placement, 0);
    OK(skein_step(schedule, 0));
    CHECK(placed->matrix[0][3] == 0);
    OK(skein_step(schedule, 0));
    CHECK(fabs(placed->matrix[0][3] - (6.4e6 - 0.2)) < 1e-8);
    placed = skein_peek(world, sensor, parts.placement, 0);
    CHECK(placed->matrix[0][3] == 0);
}
