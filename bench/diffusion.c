// The diffusion and decay of a field of 2048 x 2048 cells, against a plain vectorised stencil.
#include "diffusion_plain.h"
#include "race.h"

#include <skein/skein.h>

enum { SIDE = 2048, CELLS = SIDE * SIDE, STEPS = 20, ROUNDS = 9 };
enum { HUGE_PAGE = 2 << 20, STAGGER = 1040 }; // so that the plain arrays do not alias in the cache
static const double DIFFUSIVITY = 0.2;
static const double DECAY = 0.01;

typedef struct plain {
    float *old, *next;
    int threads;
} plain;

static double run_plain(void *data) {
    plain *plain = data;
    double began = now_ns();
    for (int step = 0; step < STEPS; step++) {
        float *result = plain->next;
        diffuse_plainly(result, plain->old, SIDE, (float)DIFFUSIVITY, (float)exp(-DECAY),
                        plain->threads);
        plain->next = plain->old;
        plain->old = result;
    }
    return (now_ns() - began) / STEPS / CELLS;
}

static double run_skein(void *schedule) {
    double began = now_ns();
    for (int step = 0; step < STEPS; step++) must(skein_step(schedule, 0));
    return (now_ns() - began) / STEPS / CELLS;
}

static void compare(const char *title, unsigned threads) {
    skein_pool *pool;
    skein_world *world;
    skein_schedule *schedule;
    skein_grid grid;
    must(skein_pool_create(SKEIN_DESC(pool, .threads = threads), &pool, NULL));
    must(skein_world_create(NULL, &world, NULL));
    must(skein_schedule_create(world, SKEIN_DESC(schedule, .pool = pool), &schedule));
    must(skein_grid_create(world, SKEIN_DESC(grid, .name = "heat", .box = {{SIDE, SIDE}}), &grid));
    must(skein_diffusion_add(schedule, SKEIN_DESC(diffusion, .grid = grid.resource,
                                                  .diffusivity = DIFFUSIVITY, .decay = DECAY)));
    float *memory = aligned_alloc(HUGE_PAGE, sizeof(float) * 2 * CELLS + HUGE_PAGE);
    must(memory ? SKEIN_OK : SKEIN_NO_MEMORY);
    plain plain = {memory, memory + CELLS + STAGGER, (int)threads};
    for (size_t i = 0; i < CELLS; i++) {
        grid.values[i] = (float)(i % 101);
        plain.old[i] = grid.values[i];
    }
    race(title, (contender[]){{"plain stencil", run_plain, &plain}, {"Skein", run_skein, schedule}},
         2, ROUNDS);
    for (size_t i = 0; i < CELLS; i++)
        must(fabsf(grid.values[i] - plain.old[i]) < 1e-3f ? SKEIN_OK : SKEIN_FAILED);
    free(memory);
    skein_schedule_destroy(schedule);
    skein_world_destroy(world);
    skein_pool_destroy(pool);
}

int main(void) {
    compare("a cell's step, on one thread", 1);
    compare("a cell's step, on two threads", 2);
}
