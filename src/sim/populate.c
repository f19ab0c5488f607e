// Creating a simulation's first agents, at random or from a table.
#include "base/hash.h"
#include "sim/memory_check.h"
#include "sim/sim.h"

enum { PLACE = 65000, HEAD = PLACE + 3, SEAT, SHUFFLE_ROUNDS = 8 };

typedef struct crowd {
    skein_sim *sim;
    const sk_species *species;
    size_t position; // the term; the velocity's is the next

    const sk_agents *table;
    size_t next; // in the table
} crowd;

// A random permutation of the cells: a Feistel network, run again on a result that is too large.
static size_t shuffled_cell(uint64_t seed, uint64_t number, size_t cells) {
    skein_bits key = skein_random((skein_dice){seed, 0, 0}, SEAT);
    int half = 4;
    while ((uint64_t)1 << 2 * half < cells) half++;
    uint64_t mask = ((uint64_t)1 << half) - 1;
    do {
        for (uint64_t round = 0; round < SHUFFLE_ROUNDS; round++) {
            uint64_t low = number & mask,
                     noise = sk_mix(((uint64_t)key.a << 32 | key.b) + (round << 32 | low));
            number = low << half | ((number >> half ^ noise) & mask);
        }
    } while (number >= cells);
    return number;
}

static void place_on_lattice(const crowd *crowd, const skein_view *view) {
    skein_lattice lattice = crowd->sim->parts.lattice;
    size_t cells = skein_cell_count(lattice);
    for (size_t row = 0; row < view->count; row++) {
        size_t cell =
            crowd->sim->model->one_per_cell
                ? shuffled_cell(view->seed, crowd->species->first + view->index + row, cells)
                : skein_integer(skein_dice_of(view, 0, row), PLACE, (uint32_t)cells);
        skein_cell_put(view, crowd->position, row, skein_cell_at(lattice, cell));
    }
}

// Each draw is made in double precision, and then stored in the model's.
SKEIN_VECTORIZED(place_in_box, view) {
    const crowd *crowd = view->data;
    const skein_model *model = crowd->sim->model;
    const uint64_t *ids = skein_column(view, 0, 0), seed = view->seed;
    const size_t count = view->count, dim = model->dim;
    double *draws = skein_scratch(view, 6 * count * sizeof *draws);
    if (!draws) return;
    double *headings = draws + 3 * count;
    for (size_t axis = 0; axis < dim; axis++)
        for (size_t row = 0; row < count; row++)
            draws[3 * row + axis] =
                skein_uniform((skein_dice){seed, ids[row], 0}, PLACE + (uint32_t)axis);
    for (size_t row = 0; dim == 2 && row < count; row++)
        skein_unit_vector((skein_dice){seed, ids[row], 0}, HEAD, 2, headings + 3 * row);
    for (size_t row = 0; dim == 3 && row < count; row++)
        skein_unit_vector((skein_dice){seed, ids[row], 0}, HEAD, 3, headings + 3 * row);
    for (size_t axis = 0; axis < dim; axis++) {
        void *positions = skein_column(view, crowd->position, axis),
             *velocities = skein_column(view, crowd->position + 1, axis);
        double size = crowd->sim->parts.box.size[axis];
        for (size_t row = 0; row < count; row++) {
            double x = draws[3 * row + axis] * size, v = headings[3 * row + axis];
            if (model->real_size == sizeof(float)) {
                ((float *)positions)[row] = (float)x < size ? (float)x : 0;
                ((float *)velocities)[row] = (float)v;
            } else {
                ((double *)positions)[row] = x < size ? x : 0;
                ((double *)velocities)[row] = v;
            }
        }
    }
}

static bool belongs(const crowd *crowd, size_t index) {
    size_t place = crowd->table->places[SK_SPECIES];
    return place ? sk_agent_row(crowd->table, index)[place] ==
                       (double)(crowd->species - crowd->sim->species)
                 : index >= crowd->species->first;
}

static void store(const skein_view *view, const double *row, skein_type type, void *cell,
                  double value, const char *name) {
    const crowd *crowd = view->data;
    if (!sk_number_store(type, cell, value))
        skein_fail(view, "%s, line %.0f: %s is %.17g, which the model's field cannot hold",
                   crowd->table->name, row[0], name, value);
}

static void copy_row(const skein_view *view, size_t row, const double *values) {
    const crowd *crowd = view->data;
    const skein_sim *sim = crowd->sim;
    const size_t *places = crowd->table->places;
    bool moving = places[SK_VX] && !isnan(values[places[SK_VX]]);
    for (size_t term = 0; term <= moving; term++) {
        const skein_field *fields =
            skein_component_describe(view->world, term ? sim->parts.velocity : sim->parts.position)
                ->fields;
        for (size_t axis = 0; axis < sim->model->dim; axis++)
            store(view, values, fields[axis].type,
                  (char *)skein_column(view, crowd->position + term, axis) +
                      row * fields[axis].size,
                  values[places[(term ? SK_VX : SK_X) + axis]], fields[axis].name);
    }
    if (sim->own_count)
        crowd->sim->keys.items[crowd->sim->keys.count++] =
            (sk_keyed){view->entities[row].bits, .pointer = (void *)values};
}

// A value gives the agent its component, also if its species starts without that.
static skein_status copy_own_fields(skein_sim *sim, const sk_agents *table) {
    SK_EACH (const sk_keyed, agent, sim->keys)
        for (size_t i = 0; i < sim->own_count; i++) {
            const sk_own_field *own = &sim->own_fields[i];
            const double *row = agent->pointer, value = row[table->places[SK_OWN + i]];
            skein_entity entity = {agent->key};
            if (!table->places[SK_OWN + i] || own->type == SKEIN_ENTITY || isnan(value)) continue;
            SKEIN_TRY(skein_set(sim->parts.world, entity, own->component, NULL));
            if (!sk_number_store(
                    own->type,
                    (void *)skein_peek(sim->parts.world, entity, own->component, own->field),
                    value))
                return skein_refuse(
                    &sim->parts, "%s, line %.0f: %s is %.17g, which the model's field cannot hold",
                    table->name, row[0], sim->own_names[i], value);
        }
    sk_keys_release(sim);
    return SKEIN_OK;
}

static void fill(const skein_view *view) {
    crowd *crowd = view->data;
    const sk_agents *table = crowd->table;
    uint64_t *ids = skein_column(view, 0, 0);
    const double **rows = table ? skein_scratch(view, view->count * sizeof *rows) : NULL;
    if (table && !rows) return;
    for (size_t row = 0; row < view->count; row++) {
        while (rows && !belongs(crowd, crowd->next)) crowd->next++;
        if (rows) rows[row] = sk_agent_row(table, crowd->next++);
        ids[row] = rows ? (uint64_t)rows[row][table->places[SK_ID]]
                        : crowd->species->first + crowd->species->skipped + view->index + row;
    }
    if (crowd->sim->model->lattice)
        place_on_lattice(crowd, view);
    else
        place_in_box(view);
    skein_view models = *view;
    models.data = crowd->sim->parts.data;
    models.index += crowd->species->skipped;
    if (crowd->species->desc.fill) crowd->species->desc.fill(&models);
    for (size_t row = 0; rows && row < view->count; row++) copy_row(view, row, rows[row]);
}

static skein_status create_crowd(crowd *crowd) {
    const skein_parts *parts = &crowd->sim->parts;
    skein_batch_desc batch = {.size = sizeof batch,
                              .count = crowd->species->desc.count,
                              .components = {parts->id},
                              .fill = fill,
                              .data = crowd};
    size_t used = 1;
    for (; used <= SKEIN_MAX_LINKS && crowd->species->desc.components[used - 1].id; used++)
        batch.components[used] = crowd->species->desc.components[used - 1];
    crowd->position = used;
    batch.components[used++] = parts->position;
    if (parts->velocity.id) batch.components[used++] = parts->velocity;
    batch.components[used] = crowd->species->tag;
    return skein_create_batch(parts->world, &batch);
}

static skein_status count_species(skein_sim *sim, const sk_agents *table, uint64_t *total,
                                  skein_error *error) {
    size_t place = table ? table->places[SK_SPECIES] : 0;
    for (size_t i = 0; place && i < sim->species_count; i++) sim->species[i].desc.count = 0;
    for (size_t i = 0; place && i < table->count; i++)
        sim->species[(size_t)sk_agent_row(table, i)[place]].desc.count++;
    if (table && sim->species_count == 1) sim->species[0].desc.count = table->total;
    for (size_t i = 0; i < sim->species_count; i++) {
        sim->species[i].first = *total;
        *total += sim->species[i].desc.count;
    }
    if (table && !place && *total != table->total)
        return sk_fail(error, SKEIN_INVALID,
                       "%s needs a column 'species', with names such as %s and %s", table->name,
                       sim->species_names[0], sim->species_names[1]);
    if (sim->model->one_per_cell && *total > skein_cell_count(sim->parts.lattice))
        return sk_fail(
            error, SKEIN_INVALID,
            "%zu agents do not fit on %zu cells, one to a cell: raise size, or lower agents",
            (size_t)*total, skein_cell_count(sim->parts.lattice));
    return SKEIN_OK;
}

// A table that names no species fills one after another, by ascending id. This rank has some ids.
static skein_status share_table(skein_sim *sim, const sk_agents *table) {
    if (!sk_reserve(sk_allocator_of(sim), sim->luggage, table->count * sizeof(uint64_t) + 1))
        return sk_no_memory(&sim->refusal, "the table's agents");
    uint64_t *places = (uint64_t *)sim->luggage.items;
    for (size_t i = 0; i < table->count; i++)
        places[i] = (uint64_t)sk_agent_row(table, i)[table->places[SK_ID]];
    skein_status status =
        sk_places_among_ranks(sim->desc.ranks, sk_allocator_of(sim), places, table->count);
    if (status == SKEIN_NO_MEMORY) return sk_no_memory(&sim->refusal, "a list of agents");
    SKEIN_TRY(status);
    size_t next = 0;
    for (sk_species *species = sim->species; species < sim->species + sim->species_count;
         species++) {
        uint64_t end = species->first + species->desc.count;
        for (species->first = next; next < table->count && places[next] < end;) next++;
        species->desc.count = next - species->first;
    }
    return SKEIN_OK;
}

// Leaves each species with this rank's share. The first step sends them to where they belong.
static skein_status share_out(skein_sim *sim, const sk_agents *table) {
    const skein_ranks *ranks = sim->desc.ranks;
    if (table) return table->places[SK_SPECIES] ? SKEIN_OK : share_table(sim, table);
    for (sk_species *species = sim->species; species < sim->species + sim->species_count;
         species++) {
        species->skipped = sk_share_start(species->desc.count, ranks->rank, ranks->count);
        species->desc.count =
            sk_share_start(species->desc.count, ranks->rank + 1, ranks->count) - species->skipped;
    }
    return SKEIN_OK;
}

skein_status sk_populate(skein_sim *sim, const sk_agents *table, skein_error *error) {
    uint64_t total = 0;
    double here = 0, unused = 0;
    SKEIN_TRY(count_species(sim, table, &total, error));
    if (sim->desc.ranks) SKEIN_TRY(sk_from_world(sim, share_out(sim, table), error));
    for (size_t i = 0; i < sim->species_count; i++) here += (double)sim->species[i].desc.count;
    SKEIN_TRY(sk_check_memory(sim, here, error));
    if (table && sim->own_count && !sk_reserve(sk_allocator_of(sim), sim->keys, table->count))
        return sk_no_memory(error, "the table's agents");
    for (size_t i = 0; i < sim->species_count; i++) {
        skein_status status =
            sk_from_world(sim, create_crowd(&(crowd){sim, &sim->species[i], 0, table, 0}), error);
        if (status == SKEIN_FAILED && table) status = SKEIN_INVALID; // a value in the table
        if (error && status != SKEIN_OK) error->status = status;
        SKEIN_TRY(status);
    }
    if (table) SKEIN_TRY(sk_from_world(sim, copy_own_fields(sim, table), error));
    double next_id = !table ? (double)total
                     : table->count
                         ? sk_agent_row(table, table->count - 1)[table->places[SK_ID]] + 1
                         : 0;
    sk_allreduce_range(sim->desc.ranks, &unused, &next_id);
    *(uint64_t *)skein_resource(sim->parts.world, sim->next_id) = (uint64_t)next_id;
    return SKEIN_OK;
}
