// From a frame's rows to agents: their order by id, their velocities, and a line on what was read.
#include "base/sort.h"
#include "input/agent_file.h"

static skein_status order_by_id(sk_agents *agents, skein_error *error) {
    size_t count = agents->count, size = 2 * count * sizeof(sk_keyed);
    if (!count) return SKEIN_OK;
    sk_keyed *keys = sk_reserve(agents->allocator, agents->order, count)
                         ? sk_new(agents->allocator, size)
                         : NULL;
    if (!keys) return sk_no_memory(error, "the table's agents");
    for (size_t i = 0; i < count; i++)
        keys[i] = (sk_keyed){
            (uint64_t)agents->rows.items[i * agents->width + agents->places[SK_ID]], {i}};
    const sk_keyed *sorted = sk_sort(NULL, keys, keys + count, count);
    skein_status status = SKEIN_OK;
    for (size_t i = 0; i < count && status == SKEIN_OK; i++) {
        agents->order.items[i] = (uint32_t)sorted[i].index;
        if (i && sorted[i].key == sorted[i - 1].key)
            status = sk_fail(error, SKEIN_INVALID, "%s, line %.0f: id %llu is also on line %.0f",
                             agents->name, sk_agent_row(agents, i)[0],
                             (unsigned long long)sorted[i].key, sk_agent_row(agents, i - 1)[0]);
    }
    sk_delete(agents->allocator, keys, size);
    return status;
}

// From the frame after, or for an agent that is not in that one, from the frame before.
static void derive_velocities(const sk_tracks *tracks, size_t side) {
    const sk_agents *agents = tracks->agents, *beside = &tracks->beside[side];
    const size_t *places = agents->places;
    for (size_t i = 0, j = 0; i < agents->count; i++) {
        double *row = sk_agent_row(agents, i);
        while (j < beside->count && sk_agent_row(beside, j)[places[SK_ID]] < row[places[SK_ID]])
            j++;
        if (j == beside->count || sk_agent_row(beside, j)[places[SK_ID]] != row[places[SK_ID]] ||
            !isnan(row[places[SK_VX]]))
            continue;
        for (size_t axis = 0; axis < tracks->request->dim; axis++)
            row[places[SK_VX + axis]] =
                (sk_agent_row(beside, j)[places[SK_X + axis]] - row[places[SK_X + axis]]) /
                    (tracks->beside_frame[side] - tracks->frame) +
                0.0; // never -0
    }
}

// Returns whether the headings were in degrees: so says their unit, or else their size.
static bool convert_headings(const sk_tracks *tracks) {
    const sk_agents *agents = tracks->agents;
    const char *unit = tracks->layout.sources[SK_HEADING].unit;
    bool degrees = strncmp(unit, "deg", 3) == 0 || strcmp(unit, "°") == 0;
    for (size_t i = 0; strncmp(unit, "rad", 3) != 0 && i < agents->count; i++)
        degrees |= fabs(sk_agent_row(agents, i)[agents->places[SK_HEADING]]) > 2 * SKEIN_PI + 0.01;
    degrees = sk_allreduce_sum(tracks->request->ranks, degrees);
    for (size_t i = 0; i < agents->count; i++) {
        double *row = sk_agent_row(agents, i), heading = row[agents->places[SK_HEADING]];
        double angle =
            degrees ? fmod(heading, 360) * (SKEIN_PI / 180) : fmod(heading, 2 * SKEIN_PI);
        row[agents->places[SK_VX]] = skein_cos(angle);
        row[agents->places[SK_VY]] = skein_sin(angle);
    }
    return degrees;
}

static void scale(const sk_tracks *tracks) {
    const sk_agents *agents = tracks->agents;
    double factor = tracks->request->desc.scale;
    size_t last = agents->places[SK_HEADING] ? SK_Z : SK_VZ; // a heading has no length to scale
    for (size_t role = SK_X; factor != 0 && role <= last; role++)
        for (size_t i = 0; agents->places[role] && i < agents->count; i++)
            sk_agent_row(agents, i)[agents->places[role]] *= factor;
}

static void describe(const sk_tracks *tracks, const char *velocities) {
    const sk_layout *layout = &tracks->layout;
    char columns[300] = "", frame[48] = "";
    for (size_t role = 0; role < layout->role_count; role++) {
        const sk_source *source = &layout->sources[role];
        const char *name = sk_role_name(layout, role), *comma = *columns ? ", " : "";
        size_t used = strlen(columns);
        if (!source->column) continue;
        if (!*source->title)
            snprintf(columns + used, sizeof columns - used, "%s%s=%zu", comma, name,
                     source->column);
        else if (strcmp(source->title, name) == 0)
            snprintf(columns + used, sizeof columns - used, "%s%s", comma, name);
        else
            snprintf(columns + used, sizeof columns - used, "%s%s='%s'", comma, name,
                     source->title);
    }
    if (layout->sources[SK_FRAME].column)
        snprintf(frame, sizeof frame, " of frame %.15g", tracks->frame);
    sk_remark(tracks->request, "%s: %zu agent%s%s, from the columns %s%s%s", tracks->agents->name,
              tracks->agents->total, tracks->agents->total == 1 ? "" : "s", frame, columns,
              layout->sources[SK_ID].column ? "" : "; ids count the rows from 0", velocities);
}

static void warn(const sk_tracks *tracks) {
    const sk_agents *agents = tracks->agents;
    const sk_source *x = &tracks->layout.sources[SK_X], *vx = &tracks->layout.sources[SK_VX];
    if (*x->unit && *vx->unit && strncmp(vx->unit, x->unit, strlen(x->unit)) != 0)
        sk_remark(tracks->request,
                  "warning: %s: '%s' and '%s' differ in their units, and are not converted",
                  agents->name, x->title, vx->title);
    if (tracks->commented)
        sk_remark(tracks->request, "warning: %s: skipped %zu row(s) that are marked as comments",
                  agents->name, tracks->commented);
    if (tracks->skipped)
        sk_remark(tracks->request,
                  "warning: %s: skipped %zu row(s) whose id, frame or position is empty or NaN",
                  agents->name, tracks->skipped);
    for (size_t role = SK_VX; role < tracks->layout.role_count;
         role = role == SK_VX ? SK_OWN : role + 1) {
        size_t missing = 0, span = role == SK_VX ? tracks->request->dim : 1;
        for (size_t i = 0; agents->places[role] && i < agents->count; i++) {
            double *values = sk_agent_row(agents, i) + agents->places[role];
            for (size_t j = 1; j < span; j++)
                values[0] = isnan(values[j]) ? (double)NAN : values[0];
            missing += isnan(values[0]);
        }
        missing = sk_allreduce_sum(tracks->request->ranks, missing);
        if (missing)
            sk_remark(tracks->request, "warning: %s: %zu agent(s) have no %s; each gets %s",
                      agents->name, missing,
                      role == SK_VX ? "velocity" : sk_role_name(&tracks->layout, role),
                      role == SK_VX ? "a random heading" : "the model's starting value");
    }
}

skein_status sk_tracks_finish(sk_tracks *tracks, skein_error *error) {
    sk_agents *agents = tracks->agents;
    if (!agents->total)
        return sk_fail(error, SKEIN_INVALID, "%s has no agents%s", agents->name,
                       tracks->skipped ? ": each row's id or position is empty or NaN" : "");
    SKEIN_TRY(order_by_id(agents, error));
    const char *velocities = "";
    for (size_t side = 0; tracks->derives && side < 2; side++) {
        SKEIN_TRY(order_by_id(&tracks->beside[side], error));
        derive_velocities(tracks, side);
        if (tracks->beside[side].total) velocities = "; velocities from the neighbouring frame";
    }
    if (agents->places[SK_HEADING])
        velocities = convert_headings(tracks) ? "; headings in degrees" : "; headings in radians";
    scale(tracks);
    describe(tracks, velocities);
    warn(tracks);
    return SKEIN_OK;
}
