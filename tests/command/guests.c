// A user's model for the tests. A file lists its agents' ids, one a line, and in each step more
// agents arrive, without a parent. Each of them gains the size of the file.
#include <skein/model.h>

#include <stdlib.h>

enum { MOST_GUESTS = 100 };

typedef struct {
    skein_file list;
    int32_t arrivals;
    const skein_parts *sim;
    skein_component purse;
    uint64_t ids[MOST_GUESTS];
    size_t count;
} party;

typedef struct {
    int64_t coins;
} Purse;

static skein_status take_id(char *line, size_t number, void *data) {
    party *party = data;
    char *end;
    uint64_t id = strtoull(line, &end, 10);
    if (end == line || *end || number > MOST_GUESTS)
        return skein_refuse(party->sim, "'%s' is no id", line);
    party->ids[party->count++] = id;
    return SKEIN_OK;
}

static void earn(const skein_view *view) {
    const party *party = view->data;
    int64_t *coins = SKEIN_WRITES(view, Purse, coins);
    for (size_t row = 0; row < view->count; row++) coins[row] += (int64_t)party->list.size;
}

// They are recorded against the order of their numbers.
static void arrive(const skein_view *view) {
    const party *party = view->data;
    for (int32_t number = party->arrivals; number > 0; number--) {
        Purse purse = {number};
        skein_birth_new(view, 0, party->sim, (skein_component){0}, (uint64_t)number,
                        SKEIN_VALUES({party->purse, &purse}));
    }
}

static skein_status setup(const skein_parts *sim) {
    party *party = sim->data;
    party->sim = sim;
    SKEIN_TRY(skein_file_lines(sim, &party->list, take_id, party));
    skein_remark(sim, "%zu guests are on the list", party->count);
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_COMPONENT(Purse, coins), &party->purse));
    SKEIN_TRY(skein_species_add(
        sim,
        SKEIN_DESC(species, .count = party->count, .ids = party->ids, .components = {party->purse}),
        NULL));
    SKEIN_TRY(skein_system_add(sim->schedule,
                               SKEIN_DESC(system, .name = "earn", .update = earn, .data = party,
                                          .terms = {{party->purse, SKEIN_WRITE}})));
    return skein_system_add(sim->schedule,
                            SKEIN_DESC(system, .name = "arrive", .update = arrive, .data = party));
}

static double guests(const skein_parts *sim) {
    return (double)skein_count(sim, sim->id);
}

SKEIN_MODEL(.name = "guests", .setup = setup,
            SKEIN_PARAMETERS(party, SKEIN_FILE(party, list, "ids", "who is there at first"),
                             SKEIN_PARAMETER(party, arrivals, 0, 0, 100, "in each step")),
            SKEIN_METRICS({"guests", guests, "how many there are"}));
