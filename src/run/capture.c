// Copying the agents into a frame, from which files can be written while the simulation goes on.
#include "run/capture.h"

typedef struct copying {
    const skein_sim *sim;
    sk_frame *frame;
    size_t series; // the model's own that is being copied
} copying;

static void copy_column(const skein_view *view, const sk_series *series, const void *column) {
    size_t size = sk_size_of(series->type);
    if (column)
        memcpy(series->values + view->index * size, column, view->count * size);
    else
        memset(series->values + view->index * size, 0, view->count * size);
}

static void copy_standard(const skein_view *view) {
    const copying *copying = view->data;
    const sk_frame *frame = copying->frame;
    for (size_t i = 0; i < frame->first_own; i++)
        copy_column(view, &frame->series[i], view->columns[i]);
    if (frame->has)
        memset((uint64_t *)frame->has + view->index, 0, view->count * sizeof *frame->has);
    if (!frame->species) return;
    int species = 0; // tags are part of the archetype, so one entity speaks for all
    for (size_t i = frame->species_count; i-- > 0;)
        if (skein_has(view->world, view->entities[0], copying->sim->species[i].tag))
            species = (int)i;
    memset((uint8_t *)frame->species + view->index, species, view->count);
}

// A reference becomes the id of the agent that it leads to, and is missing if there is none.
static void copy_own(const skein_view *view) {
    const copying *copying = view->data;
    const sk_series *series = &copying->frame->series[copying->series];
    const sk_own_field *own =
        &copying->sim->own_fields[copying->series - copying->frame->first_own];
    const void *column = skein_column(view, sk_component_term(copying->sim), own->field);
    uint64_t *has = (uint64_t *)copying->frame->has + view->index;
    copy_column(view, series, column);
    for (size_t row = 0; column && row < view->count; row++) {
        if (own->type == SKEIN_ENTITY) {
            const uint64_t *id = skein_peek(view->world, ((const skein_entity *)column)[row],
                                            copying->sim->parts.id, 0);
            ((int64_t *)series->values)[view->index + row] = id ? (int64_t)*id : -1;
            if (!id) continue;
        }
        has[row] |= (uint64_t)1 << copying->series;
    }
}

static void describe_frame(skein_sim *sim, sk_frame *frame) {
    const skein_parts *parts = &sim->parts;
    *frame = (sk_frame){.allocator = sk_allocator_of(sim),
                        .title = sim->model->name,
                        .step = skein_world_describe(parts->world).step,
                        .count = sk_count_here(sim, parts->id),
                        .dim = sim->model->dim,
                        .box = parts->box,
                        .lattice = parts->lattice,
                        .species_names = sim->species_names,
                        .species_count = sim->species_count};
    const skein_component standard[] = {parts->id, parts->position, parts->velocity};
    for (size_t i = 0; i < sk_component_term(sim); i++) {
        const skein_component_desc *desc = skein_component_describe(parts->world, standard[i]);
        for (size_t field = 0; field < desc->field_count; field++)
            frame->series[frame->series_count++] =
                (sk_series){desc->fields[field].name, desc->fields[field].type, NULL};
    }
    frame->first_own = frame->series_count;
    for (size_t i = 0; i < sim->own_count; i++) {
        skein_type type = sim->own_fields[i].type;
        frame->series[frame->series_count++] =
            (sk_series){sim->own_names[i], type == SKEIN_ENTITY ? SKEIN_I64 : type, NULL};
    }
}

static void *carve(sk_bytes *memory, size_t size) {
    memory->count += sk_round_up(size, SK_LINE);
    return memory->count <= memory->capacity && size
               ? memory->items + memory->count - sk_round_up(size, SK_LINE)
               : NULL;
}

// Deals out the capture's memory, and leaves in its count how much that takes.
static void lay_out(const skein_sim *sim, sk_capture *capture, size_t rows, bool has_ground) {
    sk_frame *frame = &capture->frame;
    capture->memory.count = 0;
    for (size_t i = 0; i < frame->series_count; i++)
        frame->series[i].values = carve(&capture->memory, rows * sk_size_of(frame->series[i].type));
    frame->has = carve(&capture->memory, sim->own_count ? rows * sizeof *frame->has : 0);
    frame->species = carve(&capture->memory, sim->species_count > 1 ? rows : 0);
    frame->ground = carve(&capture->memory, has_ground ? skein_cell_count(frame->lattice) : 0);
    capture->keys = carve(&capture->memory, 2 * rows * sizeof *capture->keys);
}

bool sk_capture_reserve(const skein_sim *sim, sk_capture *capture, size_t rows, bool has_ground) {
    lay_out(sim, capture, rows + 1, has_ground);
    size_t needed = capture->memory.count;
    capture->memory.count = 0;
    if (!sk_reserve(sk_allocator_of(sim), capture->memory, needed)) return false;
    lay_out(sim, capture, rows + 1, has_ground);
    return true;
}

static skein_status copy_agents(skein_sim *sim, sk_frame *frame) {
    copying copying = {sim, frame, frame->first_own};
    skein_query *query;
    SKEIN_TRY(sk_agents_query(sim, sim->parts.id, false, &query));
    SKEIN_TRY(skein_query_spread(query, sim->parts.pool, copy_standard, &copying));
    for (; copying.series < frame->series_count; copying.series++) {
        SKEIN_TRY(sk_agents_query(sim, sim->own_fields[copying.series - frame->first_own].component,
                                  true, &query));
        SKEIN_TRY(skein_query_spread(query, sim->parts.pool, copy_own, &copying));
    }
    return SKEIN_OK;
}

skein_status sk_capture_agents(skein_sim *sim, sk_capture *capture, skein_error *error) {
    const skein_world *world = sim->parts.world;
    sk_frame *frame = &capture->frame;
    describe_frame(sim, frame);
    skein_component field = skein_component_find(world, sim->model->ground);
    const char *ground = skein_resource(world, field);
    const skein_component_desc *desc = skein_component_describe(world, field);
    size_t cells = skein_cell_count(frame->lattice),
           size = ground && desc->field_count ? sk_size_of(desc->fields->type) : 0;
    bool has_ground = size && cells && desc->value_size == cells * size;
    if (!sk_capture_reserve(sim, capture, frame->count, has_ground))
        return sk_no_memory(error, "a copy of the agents");
    for (size_t i = 0; has_ground && i < cells; i++)
        ((uint8_t *)frame->ground)[i] = sk_number_load(desc->fields->type, ground + i * size) == 0;
    return sk_from_world(sim, copy_agents(sim, frame), error);
}

void sk_capture_metrics(skein_sim *sim, sk_frame *frame) {
    sk_measure(sim);
    frame->step = skein_world_describe(sim->parts.world).step;
    frame->metric_count = sim->model->metric_count;
    for (size_t i = 0; i < frame->metric_count; i++) {
        frame->metric_names[i] = sim->model->metrics[i].name;
        frame->metrics[i] = sim->readings[i];
    }
}

void sk_capture_order(sk_capture *capture, size_t rows) {
    sk_frame *frame = &capture->frame;
    for (size_t i = 0; i < rows; i++)
        capture->keys[i] = (sk_keyed){((const uint64_t *)frame->series[0].values)[i], {i}};
    frame->order = sk_sort(NULL, capture->keys, capture->keys + rows, rows);
}
