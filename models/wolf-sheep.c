// Wolves, sheep and grass on a lattice.
//
// On each cell the animals of a species draw lots. The first sheep gets the grass, and the first
// wolves get the first sheep. That is equal in law to their taking turns in a random order.
#include <skein/model.h>

typedef struct {
    int32_t sheep, wolves, sheep_gain, wolf_gain, regrowth;
    float sheep_reproduce, wolf_reproduce;
    const skein_parts *sim;
    skein_component sheep_tag, wolf_tag, grass, prey, pack;
} pasture;

typedef struct {
    float energy;
} Energy;

typedef struct {
    uint32_t rank;
} Rank;

// The terms of the systems, and the purposes of the random numbers.
enum { ID, ENERGY, POSITION, RANK };
enum { STEP, BIRTH, FIRST_ENERGY, FIRST_WAIT };

SKEIN_VECTORIZED(wander, view) {
    const skein_lattice lattice = ((const pasture *)view->data)->sim->lattice;
    const skein_view rows = *view;
    const uint64_t *ids = skein_column(view, ID, 0);
    int32_t *x = skein_column(view, POSITION, 0), *y = skein_column(view, POSITION, 1);
    float *energy = skein_column(view, ENERGY, 0);
    SKEIN_INDEPENDENT
    for (size_t row = 0; row < rows.count; row++) {
        skein_dice dice = {rows.seed, ids[row], rows.step};
        skein_cell cell =
            skein_random_step(lattice, (skein_cell){x[row], y[row]}, SKEIN_MOORE, dice, STEP);
        x[row] = cell.x;
        y[row] = cell.y;
        energy[row] -= 1;
    }
}

static size_t cell_of(const skein_view *view, size_t row) {
    return skein_cell_index(((const pasture *)view->data)->sim->lattice,
                            skein_cell_get(view, POSITION, row));
}

static void graze(const skein_view *view) {
    const pasture *pasture = view->data;
    uint16_t *wait = skein_resource(view->world, pasture->grass);
    const uint32_t *rank = skein_column(view, RANK, 0);
    float *energy = skein_column(view, ENERGY, 0);
    for (size_t row = 0; row < view->count; row++) {
        if (rank[row] != 0 || wait[cell_of(view, row)] != 0) continue;
        energy[row] += (float)pasture->sheep_gain;
        wait[cell_of(view, row)] = (uint16_t)pasture->regrowth;
    }
}

static void hunt(const skein_view *view) {
    const pasture *pasture = view->data;
    const skein_standings *prey = skein_standings_of(view->world, pasture->prey);
    const uint32_t *rank = skein_column(view, RANK, 0);
    float *energy = skein_column(view, ENERGY, 0);
    for (size_t row = 0; row < view->count; row++)
        energy[row] +=
            (float)(pasture->wolf_gain * (rank[row] < skein_claims(prey, cell_of(view, row))));
}

static void get_eaten(const skein_view *view) {
    const skein_standings *pack =
        skein_standings_of(view->world, ((const pasture *)view->data)->pack);
    const uint32_t *rank = skein_column(view, RANK, 0);
    for (size_t row = 0; row < view->count; row++)
        if (rank[row] < skein_claims(pack, cell_of(view, row)))
            skein_defer_destroy(view, row, view->entities[row]);
}

// The lots are drawn in a loop of their own, which vectorises.
SKEIN_VECTORIZED(live, view) {
    const pasture *pasture = view->data;
    bool is_sheep = skein_has(view->world, view->entities[0], pasture->sheep_tag);
    const double chance = is_sheep ? pasture->sheep_reproduce : pasture->wolf_reproduce;
    const skein_view rows = *view;
    const uint64_t *ids = skein_column(view, ID, 0);
    float *energy = skein_column(view, ENERGY, 0);
    double *lots = skein_scratch(view, rows.count * sizeof *lots);
    if (!lots) return;
    for (size_t row = 0; row < rows.count; row++)
        lots[row] = skein_uniform((skein_dice){rows.seed, ids[row], rows.step}, BIRTH);
    for (size_t row = 0; row < rows.count; row++) {
        if (energy[row] < 0) {
            skein_defer_destroy(view, row, rows.entities[row]);
        } else if (lots[row] < chance) {
            energy[row] /= 2;
            skein_birth(view, row, pasture->sim, ids[row], 0);
        }
    }
}

SKEIN_VECTORIZED(regrow, view) {
    const pasture *pasture = view->data;
    uint16_t *wait = skein_resource(view->world, pasture->grass);
    for (size_t i = 0, cells = skein_cell_count(pasture->sim->lattice); i < cells; i++)
        wait[i] -= wait[i] > 0;
}

static void feed_first(const skein_view *view) {
    const pasture *pasture = view->data;
    int32_t gain = skein_has(view->world, view->entities[0], pasture->sheep_tag)
                       ? pasture->sheep_gain
                       : pasture->wolf_gain;
    float *energy = skein_column(view, ENERGY, 0);
    for (size_t row = 0; row < view->count; row++)
        energy[row] = (float)(1 + skein_integer(skein_dice_of(view, ID, row), FIRST_ENERGY,
                                                2 * (uint32_t)gain));
}

static skein_status setup(const skein_parts *sim) {
    pasture *p = sim->data;
    p->sim = sim;
    skein_component energy, rank;
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_COMPONENT(Energy, energy), &energy));
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_WORKING(Rank, rank), &rank));
    SKEIN_TRY(skein_cells_add(sim, "grass", SKEIN_U16, &p->grass));
    SKEIN_TRY(skein_species_add(sim,
                                SKEIN_DESC(species, .name = "sheep", .count = (size_t)p->sheep,
                                           .components = {energy, rank}, .fill = feed_first),
                                &p->sheep_tag));
    SKEIN_TRY(skein_species_add(sim,
                                SKEIN_DESC(species, .name = "wolf", .count = (size_t)p->wolves,
                                           .components = {energy, rank}, .fill = feed_first),
                                &p->wolf_tag));

    // clang-format off
#define ACT(title, when, who, act, moves, ...) \
    SKEIN_TRY(skein_system_add(sim->schedule, SKEIN_DESC(system, .name = (title), .phase = (when), \
        .filter = (who), .update = (act), .data = p, .resources = {__VA_ARGS__}, \
        .terms = {{sim->id}, {energy, SKEIN_WRITE}, {sim->position, moves}, {rank}})))
#define DRAW(title, when, who, standings) \
    SKEIN_TRY(skein_contest_add(sim->schedule, SKEIN_DESC(contest, .name = (title), .phase = (when), \
        .filter = (who), .id = sim->id, .claim = sim->position, .lattice = sim->lattice, .rank = rank, .winner_only = !(standings)), standings))

    ACT("sheep wander", 0, "sheep", wander, SKEIN_WRITE, {{0}});
    DRAW("flock", 0, "sheep", NULL);
    ACT("graze", 0, "sheep", graze, SKEIN_READ, {p->grass, SKEIN_SHARED});
    ACT("sheep live", 0, "sheep", live, SKEIN_READ, {{0}});
    // The lambs exist from here on. Saying "not sheep" lets the two species run side by side.
    ACT("wolves wander", 1, "wolf and not sheep", wander, SKEIN_WRITE, {{0}});
    DRAW("prey", 1, "sheep", &p->prey);
    DRAW("pack", 1, "wolf and not sheep", &p->pack);
    ACT("hunt", 1, "wolf and not sheep", hunt, SKEIN_READ, {p->prey});
    ACT("get eaten", 1, "sheep", get_eaten, SKEIN_READ, {p->pack});
    ACT("wolves live", 1, "wolf and not sheep", live, SKEIN_READ, {{0}});
    // clang-format on
    return skein_system_add(sim->schedule,
                            SKEIN_DESC(system, .name = "regrow", .phase = 1, .update = regrow,
                                       .data = p, .resources = {{p->grass, SKEIN_WRITE}}));
}

static skein_status sow(const skein_parts *sim) {
    const pasture *pasture = sim->data;
    uint16_t *wait = skein_resource(sim->world, pasture->grass);
    skein_dice dice = {skein_world_describe(sim->world).seed, 0, 0};
    for (; dice.id < skein_cell_count(sim->lattice); dice.id++) {
        uint32_t draw = skein_integer(dice, FIRST_WAIT, 2 * (uint32_t)pasture->regrowth);
        wait[dice.id] = (uint16_t)(draw < (uint32_t)pasture->regrowth ? draw + 1 : 0);
    }
    return SKEIN_OK;
}

static double sheep(const skein_parts *sim) {
    return (double)skein_count(sim, ((const pasture *)sim->data)->sheep_tag);
}

static double wolves(const skein_parts *sim) {
    return (double)skein_count(sim, ((const pasture *)sim->data)->wolf_tag);
}

static double grass(const skein_parts *sim) {
    const uint16_t *wait = skein_resource(sim->world, ((const pasture *)sim->data)->grass);
    size_t grown = 0;
    for (size_t i = 0; i < skein_cell_count(sim->lattice); i++) grown += wait[i] == 0;
    return (double)grown;
}

static bool extinct(const skein_parts *sim) {
    return skein_count(sim, sim->id) == 0;
}

// clang-format off
SKEIN_MODEL(
    .name = "wolf-sheep", .summary = "predators, prey and grass, with births and deaths",
    .side = 100, .boundary = SKEIN_WALLS, .lattice = true, .ground = "grass",
    .setup = setup, .start = sow, .done = extinct,
    SKEIN_PARAMETERS(pasture,
        SKEIN_PARAMETER(pasture, sheep, 1000, 0, INT32_MAX, "how many there are at first"),
        SKEIN_PARAMETER(pasture, wolves, 500, 0, INT32_MAX, "how many there are at first"),
        SKEIN_PARAMETER(pasture, sheep_gain, 5, 1, 1e6, "the energy in a cell's grass"),
        SKEIN_PARAMETER(pasture, wolf_gain, 13, 1, 1e6, "the energy in a sheep"),
        SKEIN_PARAMETER(pasture, sheep_reproduce, 0.4, 0, 1, "a sheep's chance of a lamb in a step"),
        SKEIN_PARAMETER(pasture, wolf_reproduce, 0.2, 0, 1, "a wolf's chance of a cub in a step"),
        SKEIN_PARAMETER(pasture, regrowth, 10, 1, UINT16_MAX, "the steps that eaten grass takes to grow")),
    SKEIN_METRICS(
        {"sheep", sheep, "how many are alive"},
        {"wolves", wolves, "how many are alive"},
        {"grass", grass, "the cells on which it is grown"}));
