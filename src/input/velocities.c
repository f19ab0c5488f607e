// Velocities for a table that has none: from its headings, or from the adjacent frames.
#include "input/agent_reader.h"

#include <strings.h>

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

skein_status sk_read_angles(sk_angles *angles, const char *text, skein_error *error) {
    for (const char *at = text; at && *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ", ");
        if (!angles->convention && is_word(at, length, "math"))
            angles->convention = SK_MATH;
        else if (!angles->convention && is_word(at, length, "compass"))
            angles->convention = SK_COMPASS;
        else if (!angles->unit && is_word(at, length, "degrees"))
            angles->unit = SK_DEGREES;
        else if (!angles->unit && is_word(at, length, "radians"))
            angles->unit = SK_RADIANS;
        else
            return sk_fail(error, SKEIN_INVALID,
                           "angles is '%.60s', but must be compass or math, degrees or radians, or "
                           "one of each, as in compass,degrees",
                           text);
        at += length;
    }
    return SKEIN_OK;
}

bool sk_exceeds_two_pi(double heading) {
    return fabs(heading) > 2 * SKEIN_PI + 0.01;
}

static bool some_heading_exceeds_two_pi(const sk_agent_reader *reader) {
    const sk_agents *agents = reader->agents;
    size_t count = 0;
    for (size_t i = 0; i < agents->count; i++)
        count += sk_exceeds_two_pi(sk_agent_row(agents, i)[agents->places[SK_HEADING]]);
    return sk_allreduce_sum(reader->request->ranks, count) > 0;
}

// A table with `xcor` is NetLogo's, whose headings are compass bearings in degrees.
void sk_settle_angles(sk_agent_reader *reader, bool has_large_heading) {
    sk_angles *angles = &reader->angles;
    const sk_source *sources = reader->columns.sources;
    bool is_netlogo = strcmp(sk_title_parse(sources[SK_X].title).key, "xcor") == 0;
    if (!angles->convention) angles->convention = is_netlogo ? SK_COMPASS : SK_MATH;
    if (angles->unit) return;
    const char *unit = sources[SK_HEADING].unit;
    bool has_degree_sign = strcmp(unit, "°") == 0 || strcmp(unit, "\xb0") == 0; // or in Latin-1
    if (sk_starts_with(unit, "rad"))
        angles->unit = SK_RADIANS;
    else if (sk_starts_with(unit, "deg") || has_degree_sign || is_netlogo)
        angles->unit = SK_DEGREES;
    else
        angles->unit = has_large_heading ? SK_DEGREES : SK_RADIANS;
}

void sk_heading_to_vector(sk_angles angles, double heading, double vector[2]) {
    bool is_compass = angles.convention == SK_COMPASS;
    double radians = angles.unit == SK_DEGREES ? fmod(heading, 360) * (SKEIN_PI / 180)
                                               : fmod(heading, 2 * SKEIN_PI);
    vector[0] = is_compass ? skein_sin(radians) : skein_cos(radians);
    vector[1] = is_compass ? skein_cos(radians) : skein_sin(radians);
}

static void convert_headings(const sk_agents *agents, sk_angles angles) {
    const size_t *places = agents->places;
    for (size_t i = 0; i < agents->count; i++) {
        double *row = sk_agent_row(agents, i);
        double heading = row[places[SK_HEADING]];
        if (isnan(heading)) continue;
        sk_heading_to_vector(angles, heading, &row[places[SK_VX]]);
    }
}

double sk_displacement(double from, double to, double period) {
    return period > 0 ? remainder(to - from, period) : to - from;
}

// For the agents that have no velocity yet. Both frames are ordered by id, so one pass pairs them.
static void derive_from(const sk_agent_reader *reader, const sk_adjacent_frame *adjacent) {
    const sk_agents *agents = reader->agents;
    const sk_agents *others = &adjacent->agents;
    const size_t *places = agents->places;
    double scale = reader->request->desc.scale > 0 ? reader->request->desc.scale : 1;
    double interval = adjacent->frame - reader->frame;
    size_t next = 0;
    for (size_t i = 0; i < agents->count; i++) {
        double *row = sk_agent_row(agents, i);
        double id = row[places[SK_ID]];
        while (next < others->count && sk_agent_row(others, next)[places[SK_ID]] < id) next++;
        if (next == others->count) return;
        const double *other = sk_agent_row(others, next);
        if (other[places[SK_ID]] != id || !isnan(row[places[SK_VX]])) continue;
        for (size_t axis = 0; axis < reader->request->dim; axis++) {
            size_t place = places[SK_X + axis];
            double period = reader->request->period[axis] / scale; // the rows are not scaled yet
            double distance = sk_displacement(row[place], other[place], period);
            row[places[SK_VX + axis]] = distance / interval + 0.0; // the sum turns -0 into 0
        }
    }
}

// A gap in any component is a gap in the whole velocity. NaN in vx stands for that.
static void mark_incomplete_velocities(const sk_agents *agents, size_t dim) {
    for (size_t i = 0; i < agents->count; i++) {
        double *velocity = sk_agent_row(agents, i) + agents->places[SK_VX];
        for (size_t axis = 1; axis < dim; axis++)
            if (isnan(velocity[axis])) velocity[0] = NAN;
    }
}

void sk_make_velocities(sk_agent_reader *reader) {
    if (sk_has_column(reader, SK_VX)) {
        mark_incomplete_velocities(reader->agents, reader->request->dim);
    } else if (sk_has_column(reader, SK_HEADING)) {
        sk_settle_angles(reader, some_heading_exceeds_two_pi(reader));
        convert_headings(reader->agents, reader->angles);
    } else if (reader->derives_velocities) {
        derive_from(reader, &reader->adjacent[SK_AFTER]);
        derive_from(reader, &reader->adjacent[SK_BEFORE]);
    }
}
