// The zonal model of Couzin et al. (2002): repulsion, then orientation, then attraction.
#include <skein/model.h>

typedef struct {
    skein_real repulsion, orientation, attraction, field_of_view, turn, noise, speed, start_radius;
    skein_real cos_view, cos_turn, sin_turn;
    skein_vec centre;
} rules;

typedef struct {
    skein_vec position, heading;
} fish;

typedef struct {
    skein_vec away, along, toward;
    skein_real repelling, orienting;
} urges;

static const skein_vec none = {0};

static inline void meet(const rules *rules, urges *urges, const fish *self, const fish *other,
                        skein_pair pair) {
    skein_real distance = skein_sqrt(pair.distance2);
    skein_vec to = skein_unit(pair.offset, none);
    skein_real close = distance <= rules->repulsion ? 1 : 0;
    skein_real seen = skein_dot(to, self->heading) >= rules->cos_view ? 1 - close : 0;
    skein_real near = distance <= rules->repulsion + rules->orientation ? seen : 0;
    urges->away = skein_add_scaled(urges->away, to, -close);
    urges->along = skein_add_scaled(urges->along, other->heading, near);
    urges->toward = skein_add_scaled(urges->toward, to, seen - near);
    urges->repelling += close;
    urges->orienting += near;
}

// Turns by a normal angle about a random axis, which in 2D can only be the one out of the plane.
static inline skein_vec mistake(skein_vec a, skein_real noise, skein_dice dice) {
    double angle = (double)noise * skein_normal(dice, 0);
#if SKEIN_DIM == 3
    skein_vec k = skein_direction(dice, 1), fixed = skein_scale(k, skein_dot(k, a));
    skein_vec across = {k.y * a.z - k.z * a.y, k.z * a.x - k.x * a.z, k.x * a.y - k.y * a.x};
    return skein_add(fixed, skein_turned(skein_sub(a, fixed), across, angle));
#else
    return skein_turned(a, (skein_vec){-a.y, a.x}, angle);
#endif
}

SKEIN_INLINE void swim(const rules *rules, fish *self, const urges *urges, skein_agent agent) {
    skein_vec heading = self->heading;
    skein_vec along = skein_choose(urges->orienting > 0, skein_add(urges->along, heading), none);
    skein_vec social = skein_add(skein_unit(along, none), skein_unit(urges->toward, none));
    skein_vec wanted = skein_unit(skein_choose(urges->repelling > 0, urges->away, social), heading);
    wanted = mistake(wanted, rules->noise, agent.dice);

    skein_real ahead = skein_dot(wanted, heading);
    skein_vec side = skein_unit(skein_add_scaled(wanted, heading, -ahead), none);
    skein_vec limit =
        skein_add_scaled(skein_scale(heading, rules->cos_turn), side, rules->sin_turn);
    self->heading = skein_unit(skein_choose(ahead >= rules->cos_turn, wanted, limit), heading);
    skein_move(agent.box, &self->position, &self->heading, rules->speed);
}

SKEIN_RULE(school, rules, fish, fish, urges, meet, swim);

static void start_in_ball(const skein_view *view) {
    const rules *rules = view->data;
    for (size_t row = 0; row < view->count; row++) {
        skein_dice dice = skein_dice_of(view, 0, row);
        skein_real share = (skein_real)skein_exp(skein_log(1 - skein_uniform(dice, 2)) / SKEIN_DIM);
        skein_vec_put(
            view, 1, row,
            skein_add_scaled(rules->centre, skein_direction(dice, 3), share * rules->start_radius));
    }
}

static skein_status setup(const skein_parts *sim) {
    rules *rules = sim->data;
    const double degree = SKEIN_PI / 180;
    rules->cos_view = rules->field_of_view < 360
                          ? (skein_real)skein_cos((double)rules->field_of_view / 2 * degree)
                          : -2;
    rules->cos_turn = (skein_real)skein_cos((double)rules->turn * degree);
    rules->sin_turn = (skein_real)skein_sin((double)rules->turn * degree);
    for (int i = 0; sim->box.boundary != SKEIN_OPEN && i < SKEIN_DIM; i++) {
        if (sim->box.size[i] <= 2 * (double)rules->start_radius)
            return skein_refuse(sim,
                                "a box of %g cannot hold the starting ball: lower start_radius",
                                sim->box.size[i]);
        rules->centre = skein_scale(skein_vec_of(sim->box.size), (skein_real)0.5);
    }
    SKEIN_TRY(skein_species_add(sim,
                                SKEIN_DESC(species, .count = sim->agents,
                                           .components = {sim->position}, .fill = start_in_ball),
                                NULL));
    return skein_rule_add(
        sim, SKEIN_DESC(search, .name = "school", .rule = &school,
                        .radius = rules->repulsion + rules->orientation + rules->attraction));
}

typedef struct {
    size_t axis;
    double centroid[3];
} moment;

static double coordinate(const skein_view *view, size_t row) {
    return ((const skein_real *)skein_column(view, 1, ((const moment *)view->data)->axis))[row];
}

// One component of (unit offset from the centroid) x heading.
static double spin(const skein_view *view, size_t row) {
    const moment *moment = view->data;
    skein_vec r =
        skein_unit(skein_sub(skein_vec_get(view, 1, row), skein_vec_of(moment->centroid)), none);
    skein_vec v = skein_vec_get(view, 2, row);
#if SKEIN_DIM == 3
    if (moment->axis < 2) return moment->axis ? r.z * v.x - r.x * v.z : r.y * v.z - r.z * v.y;
#endif
    return r.x * v.y - r.y * v.x;
}

static double rotation(const skein_parts *sim) {
    moment moment = {0};
    double count = (double)skein_count(sim, sim->id), square = 0;
    for (; moment.axis < SKEIN_DIM; moment.axis++)
        moment.centroid[moment.axis] = skein_sum(sim, sim->id, coordinate, &moment).sum / count;
    for (moment.axis = SKEIN_DIM == 3 ? 0 : 2; moment.axis < 3; moment.axis++) {
        double mean = skein_sum(sim, sim->id, spin, &moment).sum / count;
        square += mean * mean;
    }
    return sqrt(square);
}

// clang-format off
SKEIN_MODEL(
    .name = "couzin", .summary = "fish that swarm, mill or school by three zones",
    .agents = 100, .side = 100, .boundary = SKEIN_OPEN, .unit_velocity = true, .setup = setup,
    SKEIN_PARAMETERS(rules,
        SKEIN_PARAMETER(rules, repulsion, 1, 0, 1e9, "the radius of the zone of repulsion"),
        SKEIN_PARAMETER(rules, orientation, 1, 0, 1e9, "the width of the zone of orientation"),
        SKEIN_PARAMETER(rules, attraction, 14, 0, 1e9, "the width of the zone of attraction"),
        SKEIN_PARAMETER(rules, field_of_view, 270, 0, 360, "in degrees"),
        SKEIN_PARAMETER(rules, turn, 4, 0, 180, "the most that a fish turns in a step, in degrees"),
        SKEIN_PARAMETER(rules, noise, 0.05, 0, 1000, "the standard deviation of its error, in radians"),
        SKEIN_PARAMETER(rules, speed, 0.3, 0, 1e9, "how far it moves in a step"),
        SKEIN_FIXED_PARAMETER(rules, start_radius, 5, 0, 1e9, "of the ball in which all start")),
    SKEIN_METRICS(
        {"polarization", skein_polarization, "the length of the mean unit heading"},
        {"rotation", rotation, "the length of the mean angular momentum about the centroid"}));
