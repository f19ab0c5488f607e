// Birds that flock and flee, and hawks that chase and catch them: two species and three searches.
//     cc -O3 -shared -fPIC predator.c -o predator.so $(pkg-config --cflags --libs skein-sim)
//     skein run ./predator.so --steps 400 --record hunt.html
#include <skein/model.h>

typedef struct {
    int32_t hawks;
    float vision, fear, reach;
    skein_component bird;
} rules;

typedef struct {
    skein_vec position, velocity;
} animal;

typedef struct {
    float caught;
} Fate;

typedef struct {
    skein_vec position, velocity;
    Fate fate;
} prey;

typedef struct {
    skein_vec away;
    float strikes;
} alarm;

// A bird turns from the hawks that it sees, most from the nearest.
static inline void notice(const rules *rules, alarm *alarm, const prey *self, const skein_vec *hawk,
                          skein_pair pair) {
    (void)self, (void)hawk;
    alarm->away = skein_add_scaled(alarm->away, pair.offset, -1 / (pair.distance2 + 1));
    alarm->strikes += pair.distance2 < rules->reach * rules->reach ? 1 : 0;
}

static inline void flee(const rules *rules, prey *self, const alarm *alarm, skein_agent agent) {
    (void)agent;
    self->velocity = skein_add_scaled(self->velocity, alarm->away, rules->fear);
    self->fate.caught = alarm->strikes;
}

// Birds follow their neighbours. A hawk does the same with the one nearest bird, and is faster.
static inline void meet(const rules *rules, skein_vec *pull, const animal *self,
                        const animal *other, skein_pair pair) {
    (void)rules, (void)self;
    *pull = skein_add(
        *pull, skein_add_scaled(other->velocity, pair.offset, pair.distance2 < 2 ? -0.5f : 0.05f));
}

static inline void steer(const rules *rules, animal *self, const skein_vec *pull,
                         skein_agent agent) {
    (void)rules;
    self->velocity = skein_unit(
        skein_add_scaled(self->velocity, *pull, 0.3f / (agent.neighbors + 1)), self->velocity);
    skein_move(agent.box, &self->position, &self->velocity, 1);
}

static inline void aim(const rules *rules, skein_vec *way, const animal *self,
                       const skein_vec *bird, skein_pair pair) {
    (void)rules, (void)self, (void)bird;
    *way = pair.offset;
}

static inline void chase(const rules *rules, animal *self, const skein_vec *way,
                         skein_agent agent) {
    (void)rules;
    self->velocity = skein_unit(skein_add_scaled(self->velocity, *way, 0.2f), self->velocity);
    skein_move(agent.box, &self->position, &self->velocity, 1.3f);
}

SKEIN_RULE(fleeing, rules, prey, skein_vec, alarm, notice, flee);
SKEIN_RULE(flocking, rules, animal, animal, skein_vec, meet, steer);
SKEIN_RULE(chasing, rules, animal, skein_vec, skein_vec, aim, chase);

static void die(const skein_view *view) {
    const float *caught = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++)
        if (caught[row] > 0) skein_defer_destroy(view, row, view->entities[row]);
}

static skein_status setup(const skein_parts *sim) {
    rules *rules = sim->data;
    skein_component fate;
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_WORKING(Fate, caught), &fate));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "hawk", .count = (size_t)rules->hawks), NULL));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "bird", .count = sim->agents, .components = {fate}),
        &rules->bird));

    SKEIN_TRY(skein_rule_add(
        sim,
        SKEIN_DESC(search, .name = "flee", .rule = &fleeing,
                   .self = {{sim->position}, {sim->velocity, SKEIN_WRITE}, {fate, SKEIN_WRITE}},
                   .filter = "bird", .among = "hawk", .radius = 2 * rules->vision,
                   .keep_rows = true)));
    SKEIN_TRY(skein_rule_add(sim, SKEIN_DESC(search, .name = "flock", .rule = &flocking,
                                             .filter = "bird", .radius = rules->vision)));
    SKEIN_TRY(skein_rule_add(sim, SKEIN_DESC(search, .name = "chase", .rule = &chasing,
                                             .filter = "hawk", .among = "bird", .nearest = 1)));
    return skein_system_add(sim->schedule,
                            SKEIN_DESC(system, .name = "die", .update = die, .terms = {{fate}}));
}

static double birds(const skein_parts *sim) {
    return (double)skein_count(sim, ((const rules *)sim->data)->bird);
}

// clang-format off
SKEIN_MODEL(
    .name = "predator", .summary = "a flock under attack",
    .agents = 3000, .density = 0.1, .setup = setup,
    SKEIN_PARAMETERS(rules,
        SKEIN_PARAMETER(rules, hawks, 5, 0, 1e6, "how many hunt; `agents` counts the birds"),
        SKEIN_PARAMETER(rules, vision, 5, 0, 1000, "how far a bird sees birds; hawks twice as far"),
        SKEIN_PARAMETER(rules, fear, 3, 0, 100, "how hard it turns from a hawk"),
        SKEIN_PARAMETER(rules, reach, 0.7, 0, 100, "within which a hawk catches it")),
    SKEIN_METRICS({"birds", birds, "how many are left"}));
