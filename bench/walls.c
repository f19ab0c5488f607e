// What a query costs among 100 and among 100,000 segments of wall. Two halls have a square pillar
// every 8 m, so the same walls are near in both. A third plan is a round tank, finely drawn.
#include "race.h"

#include <skein/skein.h>

enum { SEGMENTS = 100000, PILLAR_GAP = 8, TANK_RADIUS = 50, QUERIES = 200000, ROUNDS = 5 };

typedef struct plan {
    const char *name;
    skein_walls *walls;
    skein_xy *points, *ways; // at random, all over it; the ways are unit vectors
    double build_ns;
} plan;

typedef bool query_fn(const skein_walls *walls, skein_xy point, skein_xy way);

typedef struct trial {
    const plan *plan;
    query_fn *query;
} trial;

// ---- The plans ----

static plan make_plan(const char *name, const skein_outline *outlines, size_t count) {
    plan plan = {name, NULL, malloc(QUERIES * sizeof(skein_xy)),
                 malloc(QUERIES * sizeof(skein_xy))};
    must(plan.points && plan.ways ? SKEIN_OK : SKEIN_NO_MEMORY);
    double began = now_ns();
    must(skein_walls_create(SKEIN_DESC(walls, .outlines = outlines, .outline_count = count),
                            &plan.walls, NULL));
    plan.build_ns = now_ns() - began;
    const skein_walls_info info = skein_walls_describe(plan.walls);
    skein_dice dice = {.seed = 1};
    for (size_t i = 0; i < QUERIES; dice.id++) {
        const double angle = 2 * SKEIN_PI * skein_uniform(dice, 2);
        plan.points[i].x = info.low.x + (info.high.x - info.low.x) * skein_uniform(dice, 0);
        plan.points[i].y = info.low.y + (info.high.y - info.low.y) * skein_uniform(dice, 1);
        plan.ways[i] = (skein_xy){cos(angle), sin(angle)};
        i += skein_walls_inside(plan.walls, plan.points[i]);
    }
    return plan;
}

static skein_outline square(skein_outline_kind kind, skein_xy low, double side, skein_xy *corners) {
    corners[0] = low;
    corners[1] = (skein_xy){low.x + side, low.y};
    corners[2] = (skein_xy){low.x + side, low.y + side};
    corners[3] = (skein_xy){low.x, low.y + side};
    return (skein_outline){kind, corners, 4};
}

static plan make_hall(const char *name, size_t columns, size_t rows) {
    static skein_xy corners[SEGMENTS + 4];
    static skein_outline outlines[SEGMENTS / 4 + 1];
    const double width = (double)columns * PILLAR_GAP;
    const double height = (double)rows * PILLAR_GAP;
    const skein_xy shell[] = {{0, 0}, {width, 0}, {width, height}, {0, height}};
    size_t count = 0;
    for (size_t y = 0; y < rows; y++) {
        for (size_t x = 0; x < columns; x++) {
            const skein_xy low = {((double)x + 0.5) * PILLAR_GAP, ((double)y + 0.5) * PILLAR_GAP};
            outlines[count] = square(SKEIN_OUTLINE_HOLE, low, 0.6, &corners[4 * count]);
            count++;
        }
    }
    outlines[count] = (skein_outline){SKEIN_OUTLINE_AREA, shell, 4};
    return make_plan(name, outlines, count + 1);
}

static plan make_tank(const char *name) {
    static skein_xy rim[SEGMENTS];
    for (size_t i = 0; i < SEGMENTS; i++) {
        const double angle = 2 * SKEIN_PI * (double)i / SEGMENTS;
        rim[i] = (skein_xy){TANK_RADIUS * cos(angle), TANK_RADIUS * sin(angle)};
    }
    return make_plan(name, &(skein_outline){SKEIN_OUTLINE_AREA, rim, SEGMENTS}, 1);
}

// ---- The queries ----

static skein_xy ahead(skein_xy point, skein_xy way, double distance) {
    return (skein_xy){point.x + way.x * distance, point.y + way.y * distance};
}

static bool inside(const skein_walls *walls, skein_xy point, skein_xy way) {
    return skein_walls_inside(walls, ahead(point, way, 1));
}

static bool clear(const skein_walls *walls, skein_xy point, skein_xy way) {
    return skein_walls_clear(walls, point, ahead(point, way, 2));
}

static bool ray(const skein_walls *walls, skein_xy point, skein_xy way) {
    return skein_walls_ray(walls, point, way, 10, &(skein_wall_hit){0});
}

static bool near(const skein_walls *walls, skein_xy point, skein_xy way) {
    (void)way;
    skein_wall_hit hits[4];
    return skein_walls_near(walls, point, 1, hits, 4) > 0;
}

static bool move(const skein_walls *walls, skein_xy point, skein_xy way) {
    skein_mover mover = {.position = point, .velocity = way, .bounces = true};
    return skein_walls_move(walls, &mover, ahead(point, way, 1));
}

static double run(void *data) {
    const trial *trial = data;
    const plan *plan = trial->plan;
    size_t trues = 0;
    double began = now_ns();
    for (size_t i = 0; i < QUERIES; i++)
        trues += trial->query(plan->walls, plan->points[i], plan->ways[i]);
    double time = now_ns() - began;
    must(trues > 0 && trues < QUERIES ? SKEIN_OK : SKEIN_FAILED);
    return time / QUERIES;
}

int main(void) {
    enum { PLANS = 3 };
    const plan plans[PLANS] = {make_hall("hall, 100 segments", 6, 4),
                               make_hall("hall, 100,000 segments", 200, 125),
                               make_tank("tank, 100,000 segments")};
    const struct {
        const char *title;
        query_fn *query;
    } queries[] = {{"whether a point is inside", inside},
                   {"line of sight over 2 m", clear},
                   {"the first wall along 10 m", ray},
                   {"the walls within 1 m", near},
                   {"a move of 1 m", move}};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        trial trials[PLANS];
        contender contenders[PLANS];
        for (size_t j = 0; j < PLANS; j++) {
            trials[j] = (trial){&plans[j], queries[i].query};
            contenders[j] = (contender){plans[j].name, run, &trials[j]};
        }
        race(queries[i].title, contenders, PLANS, ROUNDS);
    }
    puts("making the walls");
    for (size_t i = 0; i < PLANS; i++) {
        printf("  %-28s %9.2f ms\n", plans[i].name, plans[i].build_ns / 1e6);
        skein_walls_destroy(plans[i].walls);
        free(plans[i].points);
        free(plans[i].ways);
    }
}
