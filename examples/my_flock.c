// A complete flocking model.
//     cc -O3 -shared -fPIC my_flock.c -o my_flock.so $(pkg-config --cflags --libs skein-sim)
//     skein run ./my_flock.so --agents 100000 --out flock.png
#include <skein/model.h>

// The parameters.
typedef struct {
    float vision, cohere, align;
} rules;

// What a bird is, and what the others see of it.
typedef struct {
    skein_vec position, velocity;
} bird;

// What it adds up over its neighbours.
typedef struct {
    skein_vec pull, heading;
} sums;

// Called for each neighbour within the radius.
static inline void meet(const rules *rules, sums *sums, const bird *self, const bird *other,
                        skein_pair pair) {
    (void)self;
    float weight = pair.distance2 < 1 ? -rules->cohere : rules->cohere; // too close: back away
    sums->pull = skein_add_scaled(sums->pull, pair.offset, weight);
    sums->heading = skein_add(sums->heading, other->velocity);
}

// Called for each bird, once it has met them all.
static inline void steer(const rules *rules, bird *self, const sums *sums, skein_agent agent) {
    skein_vec change = skein_add_scaled(sums->pull, sums->heading, rules->align);
    skein_vec wanted = skein_add_scaled(self->velocity, change, 1 / (agent.neighbors + 1));
    self->velocity = skein_unit(wanted, self->velocity);
    skein_move(agent.box, &self->position, &self->velocity, 1);
}

SKEIN_RULE(flock, rules, bird, bird, sums, meet, steer);

static skein_status setup(const skein_parts *sim) {
    const rules *rules = sim->data;
    return skein_rule_add(sim, SKEIN_DESC(search, .name = "flock", .rule = &flock,
                                          .radius = rules->vision, .neighbors = sim->neighbors));
}

// clang-format off
SKEIN_MODEL(
    .name = "my_flock", .summary = "birds that gather and align",
    .agents = 10000, .density = 0.5, .setup = setup,
    SKEIN_PARAMETERS(rules,
        SKEIN_PARAMETER(rules, vision, 5, 0, 1000, "how far a bird sees"),
        SKEIN_PARAMETER(rules, cohere, 0.03, 0, 10, "the pull toward its neighbours"),
        SKEIN_PARAMETER(rules, align, 0.05, 0, 10, "the weight of their headings")),
    SKEIN_METRICS(
        {"polarization", skein_polarization, "the length of the mean unit heading"},
        {"mean_neighbors", skein_mean_neighbors, "how many a bird saw in the last step"}));
