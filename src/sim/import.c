// Bringing a table's agents into the model's space: flipping them, and fitting a box to them or
// them into the box.
#include "sim/import.h"

#include <float.h>

typedef struct import {
    skein_sim *sim;
    sk_table_request request;
    sk_agents *table;
} import;

static double *coordinate(const import *import, size_t agent, size_t axis) {
    return sk_agent_row(import->table, agent) + import->table->places[SK_X + axis];
}

// As the model will hold it.
static double narrowed(const import *import, double value) {
    return import->sim->model->real_size == sizeof(float) && !import->sim->model->lattice &&
                   fabs(value) < FLT_MAX
               ? (float)value
               : value;
}

static void find_range(const import *import, size_t axis, double *low, double *high) {
    *low = HUGE_VAL;
    *high = -HUGE_VAL;
    for (size_t i = 0; i < import->table->count; i++) {
        *low = fmin(*low, *coordinate(import, i, axis));
        *high = fmax(*high, *coordinate(import, i, axis));
    }
    sk_allreduce_range(import->request.ranks, low, high);
}

// The agents keep the range that they had.
static void flip(const import *import, size_t axis) {
    size_t velocity = import->table->places[SK_VX + axis];
    double low, high;
    find_range(import, axis, &low, &high);
    for (size_t i = 0; i < import->table->count; i++) {
        *coordinate(import, i, axis) = high - (*coordinate(import, i, axis) - low);
        if (velocity)
            sk_agent_row(import->table, i)[velocity] = 0 - sk_agent_row(import->table, i)[velocity];
    }
}

static skein_status fit_side(const import *import, size_t axis, sk_setting *side,
                             skein_error *error) {
    const skein_model *model = import->sim->model;
    double low, high;
    find_range(import, axis, &low, &high);
    if (narrowed(import, 0.1) != 0.1 && high > low && low > 1000 * (high - low))
        sk_remark(&import->request,
                  "warning: %c lies far from 0 for its range, where single precision is coarse: "
                  "subtract %.0f from it, or give --set precision=double",
                  "xyz"[axis], floor(low));
    bool open = import->sim->parts.box.boundary == SKEIN_OPEN;
    double shift = low < 0 && !open ? ceil(-low) : 0;
    for (size_t i = 0; shift > 0 && i < import->table->count; i++)
        *coordinate(import, i, axis) += shift;
    if (shift > 0)
        sk_remark(&import->request, "added %.15g to each %c, as the box starts at 0", shift,
                  "xyz"[axis]);
    side->value =
        floor(narrowed(import, fmax(high + shift, 0) * (model->lattice ? 1 : 1 + 1e-6))) + 1;
    side->given = true;
    if (side->value <= side->parameter.max) return SKEIN_OK;
    return sk_fail(error, SKEIN_LIMIT,
                   "%s: %c reaches %g, but a box is at most %g long; try --scale",
                   import->table->name, "xyz"[axis], high + shift, side->parameter.max);
}

static skein_status fit_box(const import *import, skein_error *error) {
    skein_sim *sim = import->sim;
    sk_setting *size = sk_setting_named(sim, "size");
    char text[100] = "";
    bool fitted = false;
    double longest = 0;
    for (size_t axis = 0; !size->given && axis < sim->model->dim && axis < SK_COUNT(sk_sides);
         axis++) {
        sk_setting *side = sk_setting_named(sim, sk_sides[axis]);
        fitted |= !side->given;
        if (!side->given) SKEIN_TRY(fit_side(import, axis, side, error));
        longest = fmax(longest, side->value);
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%.15g", axis ? " x " : "",
                 side->value);
    }
    if (fitted && sim->parts.box.boundary != SKEIN_OPEN)
        sk_remark(&import->request, "fitted a box of %s to the agents; --set size=... overrides it",
                  text);
    if (!size->given) size->value = longest;
    size->given = true;
    return SKEIN_OK;
}

static skein_status confine(const import *import, skein_error *error) {
    const skein_model *model = import->sim->model;
    skein_box box = import->sim->parts.box;
    size_t wrapped = 0;
    for (size_t i = 0; box.boundary != SKEIN_OPEN && i < import->table->count; i++) {
        bool outside = false;
        for (size_t axis = 0; axis < model->dim; axis++) {
            double *x = coordinate(import, i, axis), size = box.size[axis],
                   held = narrowed(import, *x);
            if (held >= 0 &&
                (held < size || (held == size && box.boundary == SKEIN_WALLS && !model->lattice)))
                continue;
            if (box.boundary == SKEIN_WALLS)
                return sk_fail(error, SKEIN_INVALID,
                               "%s, line %.0f: %c is %g, outside the walls of a box of %g; raise "
                               "size, or leave it out",
                               import->table->name, sk_agent_row(import->table, i)[0], "xyz"[axis],
                               *x, size);
            *x = fmod(*x, size) + (*x < 0 ? size : 0);
            *x = narrowed(import, *x) < size ? *x : 0;
            outside = true;
        }
        wrapped += outside;
    }
    wrapped = sk_allreduce_sum(import->request.ranks, wrapped);
    if (wrapped)
        sk_remark(&import->request,
                  "warning: wrapped %zu agent(s) from outside the periodic box into it", wrapped);
    return SKEIN_OK;
}

// Those that are of length 1 within rounding stay as they are, so that a saved run goes on exactly.
static void normalise(const import *import) {
    size_t dim = import->sim->model->dim, changed = 0;
    for (size_t i = 0; i < import->table->count; i++) {
        double *velocity = sk_agent_row(import->table, i) + import->table->places[SK_VX],
               square = 0;
        for (size_t axis = 0; axis < dim; axis++) square += velocity[axis] * velocity[axis];
        if (!(fabs(square - 1) > 1e-4)) continue;
        for (size_t axis = 0; axis < dim; axis++)
            velocity[axis] = square > 0 ? velocity[axis] / sqrt(square) : (double)NAN;
        changed++;
    }
    changed = sk_allreduce_sum(import->request.ranks, changed);
    if (changed)
        sk_remark(&import->request,
                  "scaled %zu velocities to length 1, as %s takes headings; zero ones get a random "
                  "heading",
                  changed, import->sim->model->name);
}

static skein_status check_cells_differ(const import *import, skein_error *error) {
    const skein_allocator *allocator = sk_allocator_of(import->sim);
    skein_lattice lattice = import->sim->parts.lattice;
    uint8_t *taken = sk_new(allocator, skein_cell_count(lattice));
    if (!taken) return sk_no_memory(error, "the lattice");
    skein_status status = SKEIN_OK;
    for (size_t i = 0; status == SKEIN_OK && i < import->table->count; i++) {
        skein_cell cell = {(int32_t)*coordinate(import, i, 0), (int32_t)*coordinate(import, i, 1)};
        if (taken[skein_cell_index(lattice, cell)]++)
            status = sk_fail(
                error, SKEIN_INVALID, "%s, line %.0f: another agent is on the cell (%d, %d)",
                import->table->name, sk_agent_row(import->table, i)[0], cell.x, cell.y);
    }
    sk_delete(allocator, taken, skein_cell_count(lattice));
    return status;
}

static skein_status adapt(const import *import, skein_error *error) {
    skein_sim *sim = import->sim;
    const char *flips = import->request.desc.flip;
    sk_setting *agents = sim->model->agents ? sk_setting_named(sim, "agents") : NULL;
    size_t total = import->table->total;
    if (agents && agents->given && agents->value != (double)total)
        return sk_fail(error, SKEIN_INVALID, "agents is %.0f, but %s has %zu: leave agents out",
                       agents->value, import->table->name, total);
    if (agents) agents->value = (double)total;
    sim->parts.agents = total;
    for (size_t axis = 0; flips && axis < sim->model->dim; axis++)
        if (strchr(flips, "xyz"[axis])) flip(import, axis);
    SKEIN_TRY(fit_box(import, error));
    sk_settings_apply(sim);
    SKEIN_TRY(confine(import, error));
    if (sim->model->unit_velocity) normalise(import);
    return sim->model->one_per_cell ? check_cells_differ(import, error) : SKEIN_OK;
}

// The model is set up once just to learn its fields and species: the real set-up needs the box,
// which needs the table.
skein_status sk_import(skein_sim *sim, sk_agents *table, skein_error *error) {
import import = {.sim = sim, .table = table };
    const skein_table_desc *desc = &import.request.desc;
    SKEIN_TRY(SK_DESC_READ(import.request.desc, sim->desc.init, error));
    if (!desc->path || !(desc->scale >= 0 && desc->scale < HUGE_VAL) ||
        (desc->flip && desc->flip[strspn(desc->flip, "xyz,")]))
        return sk_fail(
            error, SKEIN_INVALID,
            "a table needs a path; its scale is above 0, and what it flips is x, y or z");
    sim->parts.from_table = true;
    SKEIN_TRY(sk_set_up(sim, NULL, error));
    import.request = (sk_table_request){*desc,
                                        sim->model->dim,
                                        !sim->model->lattice,
                                        sim->own_names,
                                        sim->species_names,
                                        sim->own_count,
                                        sim->species_count,
                                        sim->desc.notify,
                                        sim->desc.data,
                                        sim->desc.ranks};
    SKEIN_TRY(sk_read_agents(table, sk_allocator_of(sim), &import.request, error));
    for (size_t i = 0; i < sim->own_count; i++)
        if (table->places[SK_OWN + i] && sim->own_fields[i].type == SKEIN_ENTITY)
            sk_remark(&import.request, "warning: %s refers to agents, and is not read",
                      sim->own_names[i]);
    SKEIN_TRY(adapt(&import, error));
    sk_tear_down(sim);
    return SKEIN_OK;
}
