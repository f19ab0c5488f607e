// Random systems with random access, filters, constraints and commands must give what running them
// one after another gives, at any thread count and under delays. Two hosts do this at once, on one
// pool.
#include "support/plain.h"

#include <pthread.h>

enum { KINDS = 6, RESOURCE = KINDS + 1, SYSTEMS = 10, STEPS = 5, SEEDS = 24 };

typedef struct {
    uint64_t value;
    skein_entity link;
} Cell;

typedef struct plan {
    skein_term terms[3], resource;
    size_t term_count;
    skein_component other;
    uint32_t salt, verb;
} plan;

static void command(const skein_view *view, size_t row, uint32_t verb, Cell cell) {
    skein_component kind = {1 + (uint32_t)(cell.value >> 8) % KINDS};
    skein_entity self = view->entities[row];
    if (verb == 0) skein_defer_destroy(view, row, self);
    if (verb == 1) skein_defer_remove(view, row, self, kind);
    if (verb == 2) skein_defer_set(view, row, cell.link, kind, &cell);
    if (verb == 3) cell.link = skein_defer_create(view, row, SKEIN_VALUES({kind, &cell}));
    if (verb == 3) skein_defer_set(view, row, self, kind, &cell);
}

static void update(const skein_view *view) {
    const plan *plan = view->data;
    Cell *resource =
        plan->resource.component.id ? skein_resource(view->world, plan->resource.component) : NULL;
    for (size_t row = 0; row < view->count; row++) {
        Cell cell = {plan->salt + (resource ? resource->value : 0), {0}};
        for (size_t term = 0; term < plan->term_count; term++) {
            const uint64_t *values = skein_column(view, term, 0);
            cell.value = scramble(cell.value + (values ? values[row] : 1));
            if (values) cell.link = ((const skein_entity *)skein_column(view, term, 1))[row];
        }
        const uint64_t *other =
            plan->other.id ? skein_peek(view->world, cell.link, plan->other, 0) : NULL;
        cell.value += other ? *other : 0;
        for (size_t term = 0; term < plan->term_count; term++) {
            uint64_t *values = skein_column(view, term, 0);
            if (values && plan->terms[term].access & SKEIN_WRITE) values[row] = cell.value + term;
        }
        if (resource && plan->resource.access) resource->value = cell.value;
        if (cell.value % 16 == 0) command(view, row, plan->verb, cell);
    }
    dawdle();
}

static void add_system(skein_schedule *schedule, uint64_t *state, int number) {
    static const char *const filters[] = {
        NULL, NULL, "A", "not A", "B or not C", "not (D and F)", "changed(B)"};
    plan plan = {
        .term_count = 1 + below(state, 3), .salt = below(state, 1000), .verb = below(state, 10)};
    char name[] = {(char)('a' + number), 0},
         earlier[] = {(char)('a' + below(state, (uint32_t)number + !number)), 0};
    skein_system_desc *desc =
        SKEIN_DESC(system, .name = name, .update = update, .data = &plan, .data_size = sizeof plan,
                   .filter = filters[below(state, 7)], .phase = number / 7);
    for (uint32_t i = 0, first = below(state, KINDS); i < plan.term_count; i++)
        desc->terms[i] = plan.terms[i] =
            (skein_term){{1 + (first + i) % KINDS}, below(state, i ? 4 : 2)};
    if (!below(state, 4)) desc->others[0] = plan.other = (skein_component){1 + below(state, KINDS)};
    if (!below(state, 5))
        desc->resources[0] = plan.resource = (skein_term){{RESOURCE}, below(state, 2)};
    if (number && !below(state, 4)) desc->after[0] = earlier;
    desc->every = below(state, 3);
    desc->on_caller = !below(state, 12);
    desc->exclusive = !below(state, 20);
    OK(skein_system_add(schedule, desc));
}

// With no pool it runs in checked mode, which takes the systems strictly one by one.
static uint64_t run(uint64_t state, skein_pool *pool) {
    skein_world *world;
    skein_schedule *schedule;
    OK(skein_world_create(NULL, &world, NULL));
    for (int i = 0; i < RESOURCE; i++) {
        skein_component_desc *desc =
            SKEIN_DESC(component, SKEIN_STRUCT(Cell, value, link), .sparse = i == KINDS - 1);
        desc->name = (char[]){(char)('A' + i), 0};
        OK(skein_component_register(world, desc, NULL));
    }
    skein_entity last = {0};
    for (uint32_t i = 0, count = 1000 + below(&state, 5000), common = below(&state, 64); i < count;
         i++) {
        skein_value values[KINDS];
        Cell cell = {scramble(state), last};
        size_t used = 0;
        for (uint32_t kinds = i % 2 ? common : below(&state, 64), kind = 0; kind < KINDS; kind++)
            if (kinds >> kind & 1) values[used++] = (skein_value){{kind + 1}, &cell};
        OK(skein_create(world, values, used, &last));
    }
    OK(skein_schedule_create(world, SKEIN_DESC(schedule, .pool = pool, .checked = !pool),
                             &schedule));
    for (int i = 0; i < SYSTEMS; i++) add_system(schedule, &state, i);
    uint64_t before = skein_world_hash(world);
    for (int step = 0; step < STEPS; step++) OK(skein_step(schedule, 0));
    uint64_t hash = skein_world_hash(world);
    CHECK(hash != before);
    skein_schedule_destroy(schedule);
    skein_world_destroy(world);
    return hash;
}

static skein_pool *pools[4];
static atomic_uint next_seed = 1;

static void *be_a_host(void *unused) {
    for (unsigned seed; (seed = next_seed++) <= 2 * SEEDS;) {
        uint64_t serial = run(scramble(seed), NULL);
        for (size_t i = 0; i < 4; i++) {
            if (run(scramble(seed), pools[i]) == serial) continue;
            fprintf(stderr, "seed %u differs at %u threads\n", seed, skein_pool_threads(pools[i]));
            abort();
        }
    }
    return unused;
}

int main(void) {
    const unsigned threads[] = {1, 2, 3, 8};
    pthread_t second;
    for (size_t i = 0; i < 4; i++)
        OK(skein_pool_create(SKEIN_DESC(pool, .threads = threads[i]), &pools[i], NULL));
    CHECK(!pthread_create(&second, NULL, be_a_host, NULL));
    be_a_host(NULL);
    pthread_join(second, NULL);
    for (size_t i = 0; i < 4; i++) skein_pool_destroy(pools[i]);
}
