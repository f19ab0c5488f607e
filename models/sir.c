// An epidemic among random walkers: susceptible, then infected, then recovered. An agent's state is
// the tag that it has, so each system visits only those whom it concerns.
#include <skein/model.h>

typedef struct {
    int64_t infected;
    skein_real beta, gamma, radius, speed;
    int32_t mixing;
    const skein_parts *sim;
    skein_component susceptible_tag, infected_tag, recovered_tag;
    skein_query *patients;
    skein_real expected; // agents within the radius, or in all
} epidemic;

typedef struct {
    skein_real share; // f: the infected that it meets, over all that it would
} Exposure;

enum { DIRECTION, FALL_ILL, RECOVER };

SKEIN_VECTORIZED(walk, view) {
    const epidemic *epidemic = view->data;
    const skein_box box = epidemic->sim->box;
    const skein_real speed = epidemic->speed;
    const skein_view rows = *view;
    SKEIN_INDEPENDENT
    for (size_t row = 0; row < rows.count; row++) {
        skein_vec position = skein_vec_get(&rows, 1, row),
                  heading = skein_direction(skein_dice_of(&rows, 0, row), DIRECTION);
        skein_move(box, &position, &heading, speed);
        skein_vec_put(&rows, 1, row, position);
        skein_vec_put(&rows, 2, row, heading);
    }
}

typedef struct {
    skein_vec position;
    Exposure exposure;
} walker;

// Only their number matters, and the engine counts them.
static inline void meet(const epidemic *epidemic, skein_real *sum, const walker *self,
                        const skein_vec *other, skein_pair pair) {
    (void)epidemic, (void)sum, (void)self, (void)other, (void)pair;
}

static inline void expose(const epidemic *epidemic, walker *self, const skein_real *sum,
                          skein_agent agent) {
    (void)sum;
    self->exposure.share = agent.neighbors / epidemic->expected;
}

SKEIN_RULE(contact, epidemic, walker, skein_vec, skein_real, meet, expose);

static void mix(const skein_view *view) {
    const epidemic *epidemic = view->data;
    skein_real share = (skein_real)skein_query_count(epidemic->patients) / epidemic->expected,
               *shares = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) shares[row] = share;
}

static void become(const skein_view *view, size_t row, skein_component from, skein_component to) {
    skein_defer_remove(view, row, view->entities[row], from);
    skein_defer_set(view, row, view->entities[row], to, NULL);
}

static void infect(const skein_view *view) {
    const epidemic *epidemic = view->data;
    const skein_real *share = skein_column(view, 1, 0);
    for (size_t row = 0; row < view->count; row++)
        if (share[row] > 0 && skein_uniform(skein_dice_of(view, 0, row), FALL_ILL) <
                                  1 - skein_exp(-epidemic->beta * share[row]))
            become(view, row, epidemic->susceptible_tag, epidemic->infected_tag);
}

static void recover(const skein_view *view) {
    const epidemic *epidemic = view->data;
    for (size_t row = 0; row < view->count; row++)
        if (skein_uniform(skein_dice_of(view, 0, row), RECOVER) < (double)epidemic->gamma)
            become(view, row, epidemic->infected_tag, epidemic->recovered_tag);
}

static skein_status add_exposure(const skein_parts *sim, epidemic *epidemic,
                                 skein_component exposure) {
    double expected = (double)sim->agents;
    if (epidemic->mixing == 1) {
        epidemic->expected = (skein_real)expected;
        SKEIN_TRY(skein_query_create(sim->world, SKEIN_QUERY({epidemic->infected_tag}),
                                     &epidemic->patients));
        return skein_system_add(sim->schedule, SKEIN_DESC(system, .name = "mix", .update = mix,
                                                          .data = epidemic, .filter = "susceptible",
                                                          .terms = {{exposure, SKEIN_WRITE}},
                                                          .queries = {epidemic->patients}));
    }
    for (int i = 0; i < SKEIN_DIM; i++) expected *= (double)epidemic->radius / sim->box.size[i];
    epidemic->expected =
        (skein_real)fmin(expected * SKEIN_PI * (SKEIN_DIM == 3 ? 4.0 / 3 : 1), (double)sim->agents);
    return skein_rule_add(
        sim, SKEIN_DESC(search, .name = "contact", .rule = &contact,
                        .self = {{sim->position}, {exposure, SKEIN_WRITE}}, .filter = "susceptible",
                        .among = "infected and not susceptible", .radius = epidemic->radius));
}

static skein_status setup(const skein_parts *sim) {
    epidemic *e = sim->data;
    e->sim = sim;
    size_t ill = (size_t)e->infected;
    if (ill > sim->agents && !sim->from_table)
        return skein_refuse(sim, "infected is %zu, but there are only %zu agents", ill,
                            sim->agents);
    if (ill > sim->agents) ill = sim->agents;
    skein_component exposure;
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_WORKING(Exposure, share), &exposure));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "infected", .count = ill, .components = {exposure}),
        &e->infected_tag));
    SKEIN_TRY(skein_species_add(sim,
                                SKEIN_DESC(species, .name = "susceptible",
                                           .count = sim->agents - ill, .components = {exposure}),
                                &e->susceptible_tag));
    SKEIN_TRY(skein_species_add(sim,
                                SKEIN_DESC(species, .name = "recovered", .components = {exposure}),
                                &e->recovered_tag));

    SKEIN_TRY(skein_system_add(
        sim->schedule,
        SKEIN_DESC(
            system, .name = "walk", .update = walk, .data = e,
            .terms = {{sim->id}, {sim->position, SKEIN_WRITE}, {sim->velocity, SKEIN_WRITE}})));
    SKEIN_TRY(add_exposure(sim, e, exposure));
    SKEIN_TRY(skein_system_add(sim->schedule, SKEIN_DESC(system, .name = "infect", .update = infect,
                                                         .data = e, .filter = "susceptible",
                                                         .terms = {{sim->id}, {exposure}})));
    return skein_system_add(sim->schedule,
                            SKEIN_DESC(system, .name = "recover", .update = recover, .data = e,
                                       .filter = "infected", .terms = {{sim->id}}));
}

static double susceptible(const skein_parts *sim) {
    return (double)skein_count(sim, ((const epidemic *)sim->data)->susceptible_tag);
}

static double infected(const skein_parts *sim) {
    return (double)skein_count(sim, ((const epidemic *)sim->data)->infected_tag);
}

static double recovered(const skein_parts *sim) {
    return (double)skein_count(sim, ((const epidemic *)sim->data)->recovered_tag);
}

static bool over(const skein_parts *sim) {
    return infected(sim) == 0;
}

// clang-format off
SKEIN_MODEL(
    .name = "sir", .summary = "an epidemic among random walkers",
    .agents = 10000, .density = 1, .unit_velocity = true, .setup = setup, .done = over,
    SKEIN_PARAMETERS(epidemic,
        SKEIN_PARAMETER(epidemic, infected, 10, 0, INT32_MAX, "how many are ill at first"),
        SKEIN_PARAMETER(epidemic, beta, 0.3, 0, 1e9, "the rate of infection"),
        SKEIN_PARAMETER(epidemic, gamma, 0.1, 0, 1, "the chance of recovery in a step"),
        SKEIN_PARAMETER(epidemic, radius, 2, 1e-6, 1e9, "how far the illness reaches"),
        SKEIN_PARAMETER(epidemic, speed, 1, 0, 1e9, "how far an agent walks in a step"),
        SKEIN_CHOICE(epidemic, mixing, "local|well", "it spreads within the radius, or among all")),
    SKEIN_METRICS(
        {"susceptible", susceptible, "how many have never been ill"},
        {"infected", infected, "how many are ill"},
        {"recovered", recovered, "how many have been ill"}));
