// A model for the tests of tables. It has a field of each kind, and fails at a step if told to.
#include <skein/model.h>

typedef struct {
    int64_t fail_at;
    skein_real seed; // a name that an argument of Sim has too
} rules;

typedef struct {
    int8_t tiny;
    uint16_t tally;
    int64_t large;
    double fine;
    skein_entity partner;
} Traits;

typedef struct {
    float venom;
} Sting;

static void count_up(const skein_view *view) {
    const rules *rules = view->data;
    uint16_t *tally = SKEIN_WRITES(view, Traits, tally);
    for (size_t row = 0; row < view->count; row++) tally[row]++;
    if ((int64_t)view->step == rules->fail_at) skein_fail(view, "it was told to");
}

static skein_status setup(const skein_parts *sim) {
    skein_component traits;
    skein_component sting;
    SKEIN_TRY(skein_component_register(
        sim->world, SKEIN_COMPONENT(Traits, tiny, tally, large, fine, partner), &traits));
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_COMPONENT(Sting, venom), &sting));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "ant", .count = 3, .components = {traits}), NULL));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "fly", .count = 1, .components = {traits}), NULL));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "wasp", .count = 2, .components = {traits, sting}), NULL));
    return skein_system_add(sim->schedule,
                            SKEIN_DESC(system, .name = "count up", .update = count_up,
                                       .data = sim->data, .terms = {{traits, SKEIN_WRITE}}));
}

// clang-format off
SKEIN_MODEL(
    .name = "$\\sampler$ <b>", .side = 10, .setup = setup,
    SKEIN_PARAMETERS(rules,
        SKEIN_PARAMETER(rules, fail_at, -1, -1, 1000, "the step that fails"),
        SKEIN_PARAMETER(rules, seed, 0, 0, 10, "it does nothing")));
