// Copying a field into a frame: a grid, or a number for each cell of the lattice.
#include "run/capture.h"

sk_frame_column sk_per_cell_field(const skein_sim *sim, skein_component resource) {
    const skein_world *world = sim->parts.world;
    const skein_component_desc *desc = skein_component_describe(world, resource);
    size_t cells = skein_cell_count(sim->parts.lattice);
    char *values = skein_resource(world, resource);
    if (!values || cells == 0 || desc->field_count != 1) return (sk_frame_column){0};
    skein_type type = desc->fields[0].type;
    bool is_number = type != SKEIN_OPAQUE && type < SKEIN_ENTITY;
    if (!is_number || desc->value_size != cells * sk_size_of(type)) return (sk_frame_column){0};
    return (sk_frame_column){desc->name, type, values};
}

bool sk_is_field(const skein_sim *sim, skein_component resource) {
    skein_grid grid;
    return skein_grid_find(sim->parts.world, resource, &grid) ||
           sk_per_cell_field(sim, resource).values;
}

// Of each column of cells along z, the mean of those that are free and finite; NaN if none is.
static void copy_grid(const skein_grid *grid, const sk_frame_field *field) {
    size_t layer = field->width * field->height;
    for (size_t i = 0; i < layer; i++) {
        double sum = 0;
        double count = 0;
        for (size_t cell = i; cell < skein_grid_count(grid); cell += layer) {
            if (grid->closed[cell] & SKEIN_GRID_BLOCKED || !isfinite(grid->values[cell])) continue;
            sum += (double)grid->values[cell];
            count++;
        }
        field->values[i] = count > 0 ? (float)(sum / count) : NAN;
    }
}

static void copy_cells(sk_frame_column cells, const sk_frame_field *field) {
    size_t size = sk_size_of(cells.type);
    for (size_t i = 0; i < field->width * field->height; i++)
        field->values[i] = (float)sk_number_load(cells.type, cells.values + i * size);
}

skein_status sk_capture_field(const skein_sim *sim, sk_capture *capture, const char *name,
                              skein_error *error) {
    skein_component resource = skein_component_find(sim->parts.world, name);
    if (!sk_is_field(sim, resource)) return SKEIN_OK; // a changed parameter may have removed it
    sk_frame_field *field = &capture->frame.field;
    skein_lattice lattice = sim->parts.lattice;
    skein_grid grid;
    bool is_grid = skein_grid_find(sim->parts.world, resource, &grid);
    field->width = (size_t)(is_grid ? grid.cells[0] : lattice.width);
    field->height = (size_t)(is_grid ? grid.cells[1] : lattice.height);
    for (int axis = 0; axis < 2; axis++) {
        field->low[axis] = is_grid ? grid.origin[axis] : 0;
        field->size[axis] =
            is_grid ? grid.spacing[axis] * grid.cells[axis] : sim->parts.box.size[axis];
    }
    if (!sk_reserve(sk_allocator_of(sim), capture->field_values, field->width * field->height))
        return sk_no_memory(error, "a copy of a field");
    field->values = capture->field_values.items;
    capture->frame.ground = NULL; // it would hide the field
    if (is_grid)
        copy_grid(&grid, field);
    else
        copy_cells(sk_per_cell_field(sim, resource), field);
    return SKEIN_OK;
}
