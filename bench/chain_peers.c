// The chain without Skein: tiled by hand, one loop at a time, and in flecs.
#include "chain_peers.h"

#include <stdlib.h>

enum { COLUMNS = 11, TILE = 368, LOOPS = 8 }; // a tile is 16 KiB

typedef struct tiles {
    float (*values)[COLUMNS][TILE];
    size_t entities, count;
    int threads;
} tiles;

static void *open_tiles(size_t entities, int threads) {
    tiles *state = malloc(sizeof *state);
    size_t count = (entities + TILE - 1) / TILE;
    *state = (tiles){aligned_alloc(64, count * sizeof *state->values), entities, count, threads};
    for (size_t i = 0; i < count * TILE; i++)
        for (size_t column = 0; column < COLUMNS; column++)
            state->values[i / TILE][column][i % TILE] = first_value(i);
    return state;
}

SKEIN_INLINE void run_loop(const tiles *state, size_t tile, int loop) {
    float(*c)[TILE] = state->values[tile];
    size_t left = state->entities - tile * TILE, count = left < TILE ? left : TILE;
    vectors p = {c[0], c[1], c[2]}, v = {c[3], c[4], c[5]}, a = {c[6], c[7], c[8]};
    switch (loop) {
    case 0: attract(a, p, count); break;
    case 1: add_scaled(a, v, -0.01f, count); break;
    case 2: add_scaled(v, a, 0.01f, count); break;
    case 3: limit(v, 10, count); break;
    case 4: add_scaled(p, v, 0.01f, count); break;
    case 5: limit(p, 100, count); break;
    case 6: tire(c[9], v, count); break;
    default: heal(c[9], c[10], count);
    }
}

static void step_tiled(void *data) {
    const tiles *state = data;
#pragma omp parallel for schedule(static) num_threads(state->threads)
    for (size_t tile = 0; tile < state->count; tile++) {
        SKEIN_UNROLLED
        for (int loop = 0; loop < LOOPS; loop++) run_loop(state, tile, loop);
    }
}

static void step_loop_by_loop(void *data) {
    const tiles *state = data;
#pragma omp parallel num_threads(state->threads)
    for (int loop = 0; loop < LOOPS; loop++) {
#pragma omp for schedule(static)
        for (size_t tile = 0; tile < state->count; tile++) run_loop(state, tile, loop);
    }
}

static void close_tiles(void *data) {
    free(((tiles *)data)->values);
    free(data);
}

#ifdef HAVE_FLECS
#include <flecs.h>

// A struct of three floats is one flat array to these loops, which is as fast as flecs gets.
#define FLAT(index) ((float *)ecs_field_w_size(it, 3 * sizeof(float), index))
#define FLAT_SYSTEM(name, statement)                                        \
    static void name(ecs_iter_t *it) {                                      \
        float *restrict to = FLAT(0);                                       \
        const float *restrict from = it->field_count > 1 ? FLAT(1) : NULL;  \
        (void)from;                                                         \
        for (int i = 0, count = 3 * it->count; i < count; i++) (statement); \
    }

FLAT_SYSTEM(flecs_attract, to[i] = -0.1f * from[i])
FLAT_SYSTEM(flecs_drag, to[i] -= 0.01f * from[i])
FLAT_SYSTEM(flecs_integrate, to[i] += 0.01f * from[i])
FLAT_SYSTEM(flecs_limit_speed, to[i] = clamp(to[i], -10, 10))
FLAT_SYSTEM(flecs_limit_place, to[i] = clamp(to[i], -100, 100))

static void flecs_tire(ecs_iter_t *it) {
    float(*restrict health)[2] = ecs_field_w_size(it, sizeof *health, 0);
    const float(*restrict v)[3] = ecs_field_w_size(it, sizeof *v, 1);
    for (int i = 0, count = it->count; i < count; i++)
        health[i][0] -= 0.001f * (v[i][0] * v[i][0] + v[i][1] * v[i][1] + v[i][2] * v[i][2]);
}

static void flecs_heal(ecs_iter_t *it) {
    float(*health)[2] = ecs_field_w_size(it, sizeof *health, 0);
    for (int i = 0, count = it->count; i < count; i++)
        health[i][0] = clamp(health[i][0] + health[i][1], 0, 100);
}

static void *open_flecs(size_t entities, int threads) {
    ecs_world_t *world = ecs_init();
    ecs_entity_t ids[4]; // position, velocity, acceleration, health
    for (int i = 0; i < 4; i++)
        ids[i] = ecs_component(world, {.type = {.size = i < 3 ? 12 : 8, .alignment = 4}});
    const struct {
        ecs_iter_action_t run;
        ecs_entity_t to, from;
    } systems[] = {{flecs_attract, ids[2], ids[0]},   {flecs_drag, ids[2], ids[1]},
                   {flecs_integrate, ids[1], ids[2]}, {flecs_limit_speed, ids[1], 0},
                   {flecs_integrate, ids[0], ids[1]}, {flecs_limit_place, ids[0], 0},
                   {flecs_tire, ids[3], ids[1]},      {flecs_heal, ids[3], 0}};
    for (size_t i = 0; i < LOOPS; i++) {
        ecs_entity_t system =
            ecs_system(world, {.callback = systems[i].run,
                               .multi_threaded = threads > 1,
                               .query.terms = {{.id = systems[i].to}, {.id = systems[i].from}}});
        ecs_add_pair(world, system, EcsDependsOn, EcsOnUpdate);
    }
    float *values = malloc(3 * entities * sizeof *values);
    for (size_t i = 0; i < 3 * entities; i++) values[i] = first_value(i / 3);
    ecs_bulk_init(world, &(ecs_bulk_desc_t){.count = (int32_t)entities,
                                            .ids = {ids[0], ids[1], ids[2], ids[3]},
                                            .data = (void *[]){values, values, values, values}});
    free(values);
    if (threads > 1) ecs_set_threads(world, threads);
    return world;
}

static void step_flecs(void *world) {
    ecs_progress(world, 1);
}

static void close_flecs(void *world) {
    ecs_fini(world);
}
#endif

const peer peers[] = {
    {"tiled by hand", open_tiles, step_tiled, close_tiles},
    {"one loop at a time", open_tiles, step_loop_by_loop, close_tiles},
#ifdef HAVE_FLECS
    {"flecs", open_flecs, step_flecs, close_flecs},
#endif
};
const size_t peer_count = sizeof peers / sizeof *peers;
