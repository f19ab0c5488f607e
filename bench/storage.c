// The storage workloads in Skein and on plain arrays, and the races between all contenders. An
// argument picks one workload by its number.
#include "storage.h"
#include "race.h"

#include <skein/skein.h>

enum { TAGS = 10 };

typedef struct scene {
    skein_world *world;
    skein_component position, velocity, extra, vitals, tags[TAGS];
    skein_entity *entities;
} scene;

SKEIN_VECTORIZED(move, view) {
    float *x = skein_column(view, 0, 0);
    float *y = skein_column(view, 0, 1);
    float *z = skein_column(view, 0, 2);
    const float *vx = skein_column(view, 1, 0);
    const float *vy = skein_column(view, 1, 1);
    const float *vz = skein_column(view, 1, 2);
    size_t count = view->count;
    SKEIN_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        x[i] += vx[i] * 0.01f;
        y[i] += vy[i] * 0.01f;
        z[i] += vz[i] * 0.01f;
    }
}

// The same loop, on six arrays that each hold all entities.
static double run_arrays(void *data) {
    (void)data;
    float *values = aligned_alloc(64, 6 * sizeof(float) * ENTITIES);
    for (size_t i = 0; i < (size_t)6 * ENTITIES; i++) values[i] = 1;
    void *columns[6];
    for (size_t i = 0; i < 6; i++) columns[i] = values + i * ENTITIES;
    skein_view view = {.count = ENTITIES, .columns = columns, .first_column = (uint16_t[]){0, 3}};
    must(skein_simd_choose(SKEIN_SIMD_BEST, &view.simd, NULL));
    double began = now_ns();
    for (int i = 0; i < SWEEPS; i++) move(&view);
    double elapsed = now_ns() - began;
    free(values);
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

static void create_one_by_one(const scene *s, enum workload workload) {
    const Position position = {1, 2, 3};
    const Velocity velocity = {1, 2, 3};
    const Vitals vitals = {1, 2, 3, 4};
    const skein_value plain[] = {{s->position, &position}, {s->velocity, &velocity}};
    const skein_value mixed[] = {{s->vitals, &vitals}, plain[1], plain[0]};
    bool is_mixed = workload == CREATE_MIXED;
    for (size_t i = 0; i < ENTITIES; i++)
        must(skein_create(s->world, is_mixed ? mixed : plain, is_mixed ? 3 : 2, &s->entities[i]));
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
    must(skein_component_register(s.world, SKEIN_COMPONENT(Vitals, id, energy, age, state),
                                  &s.vitals));
    double began = now_ns();
    if (trial->workload < CREATE_BATCH)
        create_one_by_one(&s, trial->workload);
    else
        populate(&s, trial->variant == FRAGMENTED ? 1 << TAGS : 1);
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
    trial trials[WHOLE_STRUCTS + 1];
    for (int variant = 0; variant <= WHOLE_STRUCTS; variant++)
        trials[variant] = (trial){workload, variant, shuffled, 0};
    contender all[10] = {{"Skein", run_skein, &trials[PLAIN]}};
    size_t count = 1;
    if (workload == ADD_REMOVE)
        all[count++] = (contender){"Skein, sparse", run_skein, &trials[SPARSE]};
    if (workload == ITERATE) {
        all[count++] = (contender){"Skein, 1,024 archetypes", run_skein, &trials[FRAGMENTED]};
        all[count++] = (contender){"Skein, lambda", run_lambda, &trials[PLAIN]};
        all[count++] = (contender){"Skein, lambda on structs", run_lambda, &trials[WHOLE_STRUCTS]};
        all[count++] = (contender){"plain arrays", run_arrays, NULL};
    }
#ifdef HAVE_ENTT
    all[count++] = (contender){"EnTT", run_entt, &trials[PLAIN]};
    if (workload == ITERATE) all[count++] = (contender){"EnTT, group", run_entt, &trials[GROUPED]};
#endif
#ifdef HAVE_FLECS
    all[count++] = (contender){"flecs", run_flecs, &trials[PLAIN]};
#endif
    race(title, all, count, 21);
}

int main(int count, char **arguments) {
    static uint32_t shuffled[ENTITIES];
    for (uint32_t i = 0; i < ENTITIES; i++) {
        uint32_t other = skein_integer((skein_dice){1, i, 0}, 0, i + 1);
        shuffled[i] = shuffled[other];
        shuffled[other] = i;
    }
    const char *const titles[] = {"create one by one, with values",
                                  "the same with a third component, of 8, 8, 2 and 1 bytes",
                                  "create as a batch",
                                  "p += v * dt",
                                  "add, then remove, a one-float component",
                                  "read one field, in random order",
                                  "destroy one by one"};
    for (enum workload workload = CREATE; workload <= DESTROY; workload++)
        if (count < 2 || strtoul(arguments[1], NULL, 10) == workload)
            race_on(workload, titles[workload], shuffled);
}
