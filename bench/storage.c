// The storage workloads in Skein and on plain arrays, and the races between all contenders.
#include "storage.h"
#include "race.h"

#include <skein/skein.h>

enum { TAGS = 10 };

typedef struct scene {
    skein_world *world;
    skein_component position, velocity, extra, tags[TAGS];
    skein_entity *entities;
} scene;

SKEIN_INLINE void advance(float *restrict p, const float *restrict v, size_t count) {
    for (size_t i = 0; i < count; i++) p[i] += v[i] * 0.01f;
}

SKEIN_VECTORIZED(move, view) {
    float *x = skein_column(view, 0, 0), *y = skein_column(view, 0, 1),
          *z = skein_column(view, 0, 2);
    const float *vx = skein_column(view, 1, 0), *vy = skein_column(view, 1, 1),
                *vz = skein_column(view, 1, 2);
    size_t count = view->count;
    SKEIN_INDEPENDENT
    for (size_t i = 0; i < count; i++)
        x[i] += vx[i] * 0.01f, y[i] += vy[i] * 0.01f, z[i] += vz[i] * 0.01f;
}

SKEIN_VECTORIZED(move_array, view) {
    advance(view->data, (float *)view->data + view->count, view->count);
}

static double run_arrays(void *data) {
    (void)data;
    skein_view view = {.count = (size_t)3 * ENTITIES,
                       .data = malloc(2 * sizeof(Position) * ENTITIES)};
    must(skein_simd_choose(SKEIN_SIMD_BEST, &view.simd, NULL));
    for (size_t i = 0; i < 2 * view.count; i++) ((float *)view.data)[i] = 1;
    double began = now_ns();
    for (int i = 0; i < SWEEPS; i++) move_array(&view);
    double elapsed = now_ns() - began;
    free(view.data);
    return elapsed / ENTITIES / SWEEPS;
}

static void fill(const skein_view *view) {
    memcpy((skein_entity *)view->data + view->index, view->entities,
           view->count * sizeof *view->entities);
    for (size_t i = 0; i < 6; i++) {
        float *column = skein_column(view, i / 3, i % 3);
        for (size_t row = 0, count = view->count; row < count; row++)
            column[row] = (float)(1 + i % 3);
    }
}

static void populate(const scene *s, size_t archetypes) {
    for (size_t kind = 0; kind < archetypes; kind++) {
        size_t first = ENTITIES * kind / archetypes, used = 2;
        skein_batch_desc *batch = SKEIN_DESC(
            batch, .count = ENTITIES * (kind + 1) / archetypes - first,
            .components = {s->position, s->velocity}, .fill = fill, .data = s->entities + first);
        for (size_t bit = 0; bit < TAGS; bit++)
            if (kind >> bit & 1) batch->components[used++] = s->tags[bit];
        must(skein_create_batch(s->world, batch));
    }
}

static void exercise(const scene *s, trial *trial) {
    skein_query *query;
    float sum = 0;
    switch (trial->workload) {
    case ITERATE:
        must(skein_query_create(s->world, SKEIN_QUERY({s->position, SKEIN_WRITE}, {s->velocity}),
                                &query));
        for (int i = 0; i < SWEEPS; i++) must(skein_query_each(query, move, NULL));
        break;
    case ADD_REMOVE:
        for (size_t i = 0; i < ENTITIES; i++)
            must(skein_set(s->world, s->entities[i], s->extra, &(Extra){1}));
        for (size_t i = 0; i < ENTITIES; i++)
            must(skein_remove(s->world, s->entities[i], s->extra));
        break;
    case READ:
        for (size_t i = 0; i < ENTITIES; i++)
            sum += *(const float *)skein_peek(s->world, s->entities[trial->shuffled[i]],
                                              s->position, 0);
        trial->sum = sum;
        break;
    default:
        for (size_t i = 0; i < ENTITIES; i++) must(skein_destroy(s->world, s->entities[i]));
    }
}

static double run_skein(void *data) {
    trial *trial = data;
    scene s = {.entities = malloc(ENTITIES * sizeof *s.entities)};
    memset(s.entities, 1, ENTITIES * sizeof *s.entities);
    must(skein_world_create(NULL, &s.world, NULL));
    must(skein_component_register(s.world, SKEIN_COMPONENT(Position, x, y, z), &s.position));
    must(skein_component_register(s.world, SKEIN_COMPONENT(Velocity, x, y, z), &s.velocity));
    must(skein_component_register(
        s.world,
        SKEIN_DESC(component, SKEIN_STRUCT(Extra, value), .sparse = trial->variant == SPARSE),
        &s.extra));
    for (int i = 0; i < TAGS; i++)
        must(skein_component_register(s.world, SKEIN_TAG(((char[]){(char)('A' + i), 0})),
                                      &s.tags[i]));
    double began = now_ns();
    for (size_t i = 0; trial->workload == CREATE && i < ENTITIES; i++)
        must(skein_create(
            s.world,
            SKEIN_VALUES({s.position, &(Position){1, 2, 3}}, {s.velocity, &(Velocity){1, 2, 3}}),
            &s.entities[i]));
    if (trial->workload != CREATE) populate(&s, trial->variant == FRAGMENTED ? 1 << TAGS : 1);
    if (trial->workload > CREATE_BATCH) {
        began = now_ns();
        exercise(&s, trial);
    }
    double elapsed = now_ns() - began;
    skein_world_destroy(s.world);
    free(s.entities);
    return elapsed / ENTITIES / (trial->workload == ITERATE ? SWEEPS : 1);
}

static void race_on(enum workload workload, const char *title, const uint32_t *shuffled) {
    trial plain = {workload, PLAIN, shuffled, 0}, sparse = {workload, SPARSE, shuffled, 0},
          fragmented = {workload, FRAGMENTED, shuffled, 0};
    contender all[8] = {{"Skein", run_skein, &plain}};
    size_t count = 1;
    if (workload == ADD_REMOVE) all[count++] = (contender){"Skein, sparse", run_skein, &sparse};
    if (workload == ITERATE)
        all[count++] = (contender){"Skein, 1,024 archetypes", run_skein, &fragmented};
    if (workload == ITERATE) all[count++] = (contender){"plain arrays", run_arrays, NULL};
#ifdef HAVE_ENTT
    all[count++] = (contender){"EnTT", run_entt, &plain};
    if (workload == ITERATE) all[count++] = (contender){"EnTT, group", run_entt, &sparse};
#endif
#ifdef HAVE_FLECS
    all[count++] = (contender){"flecs", run_flecs, &plain};
#endif
    race(title, all, count, 21);
}

int main(void) {
    static uint32_t shuffled[ENTITIES];
    for (uint32_t i = 0; i < ENTITIES; i++) {
        uint32_t other = skein_integer((skein_dice){1, i, 0}, 0, i + 1);
        shuffled[i] = shuffled[other];
        shuffled[other] = i;
    }
    const char *const titles[] = {"create one by one, with values",
                                  "create as a batch",
                                  "p += v * dt",
                                  "add, then remove, a one-float component",
                                  "read one field, in random order",
                                  "destroy one by one"};
    for (enum workload workload = CREATE; workload <= DESTROY; workload++)
        race_on(workload, titles[workload], shuffled);
}
