// A rule with all that rules can hold, for the tests: integers, Booleans, ids, a pair's dice, radii
// of the agents' own, deaths and births.
#include <skein/model.h>

typedef struct {
    int32_t claims;
} rules;

typedef struct {
    int32_t rumours;
    bool knows;
    uint64_t source; // the id of the nearest who knew
} Mind;

typedef struct {
    skein_real earshot;
} Earshot;

typedef struct {
    skein_vec position, velocity;
    int32_t rumours;
    bool knows;
    uint64_t source;
} self;

typedef struct {
    skein_vec position;
    int32_t rumours;
    bool knows;
    uint64_t source;
} other;

typedef struct {
    int32_t rumours;
    bool is_told;
    skein_real distance2;
    uint64_t teller;
} news;

static inline void start(const rules *rules, news *news, const self *self) {
    (void)rules;
    news->distance2 = INFINITY;
    news->teller = self->source;
}

static inline void meet(const rules *rules, news *news, const self *self, const other *other,
                        skein_pair pair) {
    (void)rules, (void)self;
    bool tells = other->knows & (skein_random(skein_shared_dice(pair), 0).a < UINT32_MAX / 4);
    bool is_nearest = tells & (pair.distance2 < news->distance2);
    news->rumours += tells ? other->rumours % 8 + 1 : 0;
    news->is_told |= tells;
    news->distance2 = is_nearest ? pair.distance2 : news->distance2;
    news->teller = is_nearest ? pair.id : news->teller;
}

static inline void finish(const rules *rules, self *self, const news *news, skein_agent agent) {
    self->rumours += news->rumours;
    self->knows |= news->is_told;
    self->source = news->teller;
    skein_move(agent.box, &self->position, &self->velocity, 1);
    if (skein_integer(agent.dice, 1, 100) == 0) skein_die(agent);
    if (skein_integer(agent.dice, 2, 100) == 0) skein_give_birth(agent);
    if (rules->claims) skein_claim(agent, agent.entity);
}

SKEIN_RULE(gossip, rules, (self, position, velocity, rumours, knows, source),
           (other, position, rumours, knows, source), (news, rumours, is_told, distance2, teller),
           meet, finish, start);

static void fill(const skein_view *view) {
    const skein_agents agents = skein_agents_of(view);
    bool *knows = SKEIN_WRITES(view, Mind, knows);
    skein_real *earshot = SKEIN_WRITES(view, Earshot, earshot);
    for (size_t row = 0; row < agents.count; row++) {
        knows[row] = agents.ids[row] % 50 == 0;
        earshot[row] = (skein_real)(1 + agents.ids[row] % 4);
    }
}

static void win(const skein_view *view, skein_entity prize) {
    skein_defer_destroy(view, 0, prize);
}

static skein_status setup(const skein_parts *sim) {
    const rules *rules = sim->data;
    skein_component mind, earshot;
    SKEIN_TRY(
        skein_component_register(sim->world, SKEIN_COMPONENT(Mind, rumours, knows, source), &mind));
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_COMPONENT(Earshot, earshot), &earshot));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .count = sim->agents, .components = {mind, earshot}, .fill = fill),
        NULL));
    return skein_rule_add(
        sim, SKEIN_DESC(search, .name = "gossip", .rule = &gossip, .radii = earshot,
                        .self = {{sim->position, SKEIN_WRITE},
                                 {sim->velocity, SKEIN_WRITE},
                                 {mind, SKEIN_WRITE}},
                        .other = {sim->position, mind}, .win = rules->claims ? win : NULL));
}

SKEIN_MODEL(.name = "gossip", .agents = 5000, .density = 0.5, .setup = setup,
            SKEIN_PARAMETERS(rules, SKEIN_PARAMETER(rules, claims, 0, 0, 1, "each claims itself")));
