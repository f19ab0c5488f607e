// Hawks chase the nearest bird, and each bird is eaten once. A hawk lives on its meals.
//     skein run predator.c --steps 400 --record hunt.html
#include <skein/model.h>

// clang-format off
typedef struct { int32_t hawks; float breed, gain; skein_component bird, meals; } rules;
typedef struct { skein_real energy; } Energy;
typedef struct { uint64_t count; } Meals;

typedef struct { skein_vec position, velocity; } bird;
typedef struct { skein_vec position, velocity; skein_real energy; } hawk;
typedef struct { skein_vec way; skein_entity who; } quarry;
// clang-format on

enum { TURN, BREED }; // the purposes of the random numbers

static inline void fear(const rules *rules, skein_vec *away, const bird *self,
                        const skein_vec *hawk, skein_pair pair) {
    (void)rules, (void)self, (void)hawk;
    *away = skein_add_scaled(*away, pair.offset, -1 / (pair.distance2 + 1));
}

static inline void flee(const rules *rules, bird *self, const skein_vec *away, skein_agent agent) {
    skein_vec turn = skein_add_scaled(*away, skein_direction(agent.dice, TURN), 0.3f);
    self->velocity = skein_unit(skein_add(self->velocity, turn), self->velocity);
    skein_move(agent.box, &self->position, &self->velocity, 1);
    if (skein_uniform(agent.dice, BREED) < rules->breed) skein_give_birth(agent);
}

static inline void spot(const rules *rules, quarry *quarry, const hawk *self, const skein_vec *bird,
                        skein_pair pair) {
    (void)rules, (void)self, (void)bird;
    quarry->way = pair.offset;
    quarry->who = pair.entity;
}

static inline void chase(const rules *rules, hawk *self, const quarry *quarry, skein_agent agent) {
    (void)rules;
    self->velocity = skein_unit(quarry->way, self->velocity);
    skein_move(agent.box, &self->position, &self->velocity, 1.1f);
    self->energy -= 1;
    if (self->energy <= 0) {
        skein_die(agent);
    } else if (self->energy > 100) {
        self->energy /= 2;
        skein_give_birth(agent);
    } else if (skein_length(quarry->way) < 1) {
        skein_claim(agent, quarry->who);
    }
}

SKEIN_RULE(fleeing, rules, bird, skein_vec, skein_vec, fear, flee);
SKEIN_RULE(chasing, rules, hawk, skein_vec, (quarry, way, who), spot, chase);

// Of the hawks that claimed a bird, one has won it.
static void eat(const skein_view *view, skein_entity bird) {
    const rules *rules = view->data;
    Meals *meals = skein_resource(view->world, rules->meals);
    SKEIN_WRITES(view, Energy, energy)[0] += rules->gain;
    meals->count++;
    skein_defer_destroy(view, 0, bird);
}

// clang-format off
static skein_status setup(const skein_parts *sim) {
    rules *rules = sim->data;
    skein_component energy;
    SKEIN_TRY(skein_component_register(sim->world,
        SKEIN_DESC(component, SKEIN_STRUCT(Energy, energy), .defaults = &(Energy){50}), &energy));
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_COMPONENT(Meals, count), &rules->meals));
    SKEIN_TRY(skein_resource_set(sim->world, rules->meals, NULL));
    SKEIN_TRY(skein_species_add(sim, SKEIN_DESC(species, .name = "hawk",
        .count = (size_t)rules->hawks, .components = {energy}), NULL));
    SKEIN_TRY(skein_species_add(sim, SKEIN_DESC(species, .name = "bird", .count = sim->agents), &rules->bird));
    SKEIN_TRY(skein_rule_add(sim, SKEIN_DESC(search, .name = "flee", .rule = &fleeing,
        .filter = "bird", .among = "hawk", .radius = 3)));
    return skein_rule_add(sim, SKEIN_DESC(search, .name = "chase", .rule = &chasing,
        .filter = "hawk", .among = "bird", .nearest = 1,
        .self = {{sim->position, SKEIN_WRITE}, {sim->velocity, SKEIN_WRITE}, {energy, SKEIN_WRITE}},
        .win = eat, .resources = {{rules->meals, SKEIN_WRITE}}));
}

static double birds(const skein_parts *sim) {
    return (double)skein_count(sim, ((const rules *)sim->data)->bird);
}

static double meals(const skein_parts *sim) {
    const rules *rules = sim->data;
    return (double)((const Meals *)skein_resource(sim->world, rules->meals))->count;
}

SKEIN_MODEL(
    .name = "predator", .summary = "hawks and birds", .agents = 3000, .density = 0.1, .setup = setup,
    SKEIN_PARAMETERS(rules,
        SKEIN_FIXED_PARAMETER(rules, hawks, 100, 0, 1e9, "how many start; `agents` counts the birds"),
        SKEIN_PARAMETER(rules, breed, 0.01, 0, 1, "a bird's chance of a chick in a step"),
        SKEIN_PARAMETER(rules, gain, 15, 0, 1000, "the steps that a hawk lives on one bird")),
    SKEIN_METRICS({"birds", birds, "how many are alive"}, {"meals", meals, "how many were eaten"}));
