// A user's model whose names collide with those that the file formats and the options use. One of
// its steps can be made endless.
#include <skein/model.h>

#include <stdio.h>
#include <unistd.h>

typedef struct {
    int32_t formula;
    int32_t stall;
    int32_t species;
} rules;

typedef struct {
    float kind, kind_2, velocity, velo, pos, positions, numbers, Z, move_mask;
} Traits;

enum { FIELDS = sizeof(Traits) / sizeof(float) };

// Each field holds its own number, from 1.
static void fill(const skein_view *view) {
    const rules *rules = view->data;
    for (size_t field = 0; field < FIELDS; field++) {
        float *values = skein_column(view, 0, field);
        for (size_t row = 0; row < view->count; row++) values[row] = (float)(field + 1);
    }
    if (rules->stall == 0 || view->step != (uint64_t)rules->stall) return;
    fputs("stalled\n", stderr);
    for (;;) pause();
}

static skein_status setup(const skein_parts *sim) {
    skein_component traits;
    SKEIN_TRY(skein_component_register(sim->world,
                                       SKEIN_COMPONENT(Traits, kind, kind_2, velocity, velo, pos,
                                                       positions, numbers, Z, move_mask),
                                       &traits));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "ant", .count = 2, .components = {traits}), NULL));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .name = "bee", .count = 1, .components = {traits}), NULL));
    return skein_system_add(sim->schedule,
                            SKEIN_DESC(system, .name = "fill", .update = fill, .data = sim->data,
                                       .terms = {{traits, SKEIN_WRITE}}));
}

static double choice(const skein_parts *sim) {
    return 10 + ((const rules *)sim->data)->formula;
}

static double seven(const skein_parts *sim) {
    (void)sim;
    return 7;
}

// clang-format off
SKEIN_MODEL(
    .name = "namesake", .agents = 3, .density = 0.1, .setup = setup,
    SKEIN_PARAMETERS(rules,
        SKEIN_CHOICE(rules, formula, "plain|=1+1|a,\"b\"|-2", "changes only the metric 'step'"),
        SKEIN_PARAMETER(rules, stall, 0, 0, 1000, "if not 0, the step after this one never ends"),
        SKEIN_PARAMETER(rules, species, 1, 1, 9, "does nothing, and is also the name of an option")),
    SKEIN_METRICS({"step", choice}, {"mean_step", seven}));
