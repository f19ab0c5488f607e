// A chain of eight systems over position, velocity, acceleration and health, and what the scheduler
// itself costs. Two arguments, of entities and threads, run only that chain.
#include "chain_peers.h"
#include "race.h"

#include <skein/skein.h>

typedef struct {
    float x, y, z;
} Position, Velocity;

typedef struct engine {
    skein_pool *pool;
    skein_world *world;
    skein_schedule *schedule;
} engine;

static engine *open_engine(int threads) {
    engine *e = malloc(sizeof *e);
    must(skein_pool_create(SKEIN_DESC(pool, .threads = (unsigned)threads), &e->pool, NULL));
    must(skein_world_create(NULL, &e->world, NULL));
    must(skein_schedule_create(e->world, SKEIN_DESC(schedule, .pool = e->pool), &e->schedule));
    return e;
}

static void *open_chain(size_t entities, int threads) {
    engine *e = open_engine(threads);
    must(chain_add(e->world, e->schedule, entities));
    return e;
}

// The systems write two components in turn.
static engine *open_copies(size_t systems, skein_view_fn *update, size_t entities, int threads) {
    engine *e = open_engine(threads);
    skein_component both[2];
    must(skein_component_register(e->world, SKEIN_COMPONENT(Position, x, y, z), &both[0]));
    must(skein_component_register(e->world, SKEIN_COMPONENT(Velocity, x, y, z), &both[1]));
    must(skein_create_batch(
        e->world, SKEIN_DESC(batch, .count = entities, .components = {both[0], both[1]})));
    for (size_t i = 0; i < systems; i++) {
        char name[32];
        snprintf(name, sizeof name, "system %zu", i);
        must(skein_system_add(e->schedule, SKEIN_DESC(system, .name = name, .update = update,
                                                      .terms = {{both[i % 2], SKEIN_WRITE}})));
    }
    return e;
}

static void nudge(const skein_view *view) {
    float *x = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) x[row] += 1;
}

static void *open_idle(size_t systems, int threads) {
    return open_copies(systems, nudge, 0, threads);
}

static void *open_small(size_t systems, int threads) {
    return open_copies(systems, nudge, 100, threads);
}

static void toil(const skein_view *view) {
    float *x = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        volatile float value = x[row]; // or the compiler would vectorise over the rows
        for (int i = 0; i < 200000; i++) value = value * 0.5f + 1;
        x[row] = value;
    }
}

static void *open_heavy(size_t entities, int threads) {
    return open_copies(1, toil, entities, threads);
}

static void step(void *e) {
    must(skein_step(((engine *)e)->schedule, 0));
}

static void close_engine(void *data) {
    engine *e = data;
    skein_schedule_destroy(e->schedule);
    skein_world_destroy(e->world);
    skein_pool_destroy(e->pool);
    free(e);
}

typedef struct entry {
    peer peer;
    size_t size, steps;
    int threads;
} entry;

// Each run has the machine to itself: no other contender's threads or memory exist meanwhile.
static double run(void *data) {
    const entry *entry = data;
    void *state = entry->peer.open(entry->size, entry->threads);
    for (size_t i = 0; i < entry->steps / 8 + 1; i++) entry->peer.step(state);
    double began = now_ns();
    for (size_t i = 0; i < entry->steps; i++) entry->peer.step(state);
    double elapsed = now_ns() - began;
    entry->peer.close(state);
    nanosleep(&(struct timespec){.tv_nsec = 20000000},
              NULL); // until OpenMP's threads stop spinning
    return elapsed / (double)(entry->steps * entry->size);
}

static void race_chain(size_t entities, int threads) {
    entry entries[8];
    contender contenders[8];
    for (size_t i = 0; i <= peer_count; i++) {
        peer who = i ? peers[i - 1] : (peer){"Skein", open_chain, step, close_engine};
        entries[i] = (entry){who, entities, entities < 10000 ? 2000 : 40000000 / entities, threads};
        contenders[i] = (contender){who.name, run, &entries[i]};
    }
    char title[100];
    snprintf(title, sizeof title, "chain, for each entity and step: %zu entities, %d thread(s)",
             entities, threads);
    race(title, contenders, peer_count + 1, entities > 1000000 ? 5 : 15);
}

static void race_threads(const char *title, void *open(size_t, int), size_t size, size_t steps,
                         int few, int many) {
    peer skein = {"", open, step, close_engine};
    char names[2][32];
    for (int i = 0; i < 2; i++) snprintf(names[i], sizeof *names, "%d thread(s)", i ? many : few);
    const contender contenders[] = {{names[0], run, &(entry){skein, size, steps, few}},
                                    {names[1], run, &(entry){skein, size, steps, many}}};
    race(title, contenders, 2, 21);
}

int main(int count, char **arguments) {
    if (count == 3) {
        race_chain(strtoul(arguments[1], NULL, 10), (int)strtol(arguments[2], NULL, 10));
        return 0;
    }
    const size_t sizes[] = {1000, 100000, 8000000};
    for (size_t i = 0; i < 3; i++)
        for (int threads = 1; threads <= 2; threads++) race_chain(sizes[i], threads);
    race_threads("chain, 1,000 entities, with a pool", open_chain, 1000, 5000, 1, 2);
    race_threads("chain, 100,000 entities, with too many threads", open_chain, 100000, 400, 2, 8);
    race_threads("for each of 100 idle systems", open_idle, 100, 5000, 1, 2);
    race_threads("for each of 6,000 idle systems", open_idle, 6000, 100, 1, 2);
    race_threads("for each of 20 trivial systems on 100 entities", open_small, 20, 20000, 1, 2);
    race_threads("for each of 64 heavy rows in one chunk", open_heavy, 64, 2, 1, 2);
}
