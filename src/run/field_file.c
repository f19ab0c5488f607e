// See field_file.h.
#include "run/field_file.h"
#include "output/grid_output.h"

bool sk_is_field_file(const char *path) {
    return sk_has_ending(path, ".npy") || sk_has_ending(path, ".asc");
}

skein_status sk_field_for_file(const skein_sim *sim, const char *path, skein_grid *grid,
                               skein_error *error) {
    const skein_world *world = sim->parts.world;
    const char *file_name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    sk_listing names = {0};
    size_t count = 0;
    size_t longest = 0; // of the names that the file's holds
    for (uint32_t id = 1; id <= skein_world_describe(world).components; id++) {
        const char *name = skein_component_describe(world, (skein_component){id})->name;
        skein_grid found;
        if (name[0] == '_' || !skein_grid_find(world, (skein_component){id}, &found)) continue;
        size_t length = strstr(file_name, name) ? strlen(name) : 0;
        if (!count || length > longest) *grid = found;
        longest = SK_MAX(longest, length);
        count++;
        sk_listing_add(&names, "%s", name);
    }
    if (!count)
        return sk_fail(error, SKEIN_INVALID, "cannot write %s, as %s has no field", path,
                       sim->model->name);
    if (count > 1 && !longest)
        return sk_fail(error, SKEIN_INVALID,
                       "cannot tell which field %s is for: put one of %s into the file's name",
                       path, names.text);
    if (grid->dim == 2 || sk_has_ending(path, ".npy")) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID, "cannot write %s: a field in 3D goes to .npy", path);
}

skein_status sk_field_write(skein_sim *sim, const char *path, skein_error *error) {
    skein_grid grid;
    skein_status status = sk_field_for_file(sim, path, &grid, error);
    sk_write_fn *write = sk_has_ending(path, ".npy") ? sk_write_npy : sk_write_asc;
    if (status == SKEIN_OK && sk_is_root(sim->desc.ranks))
        status = sk_file_replace((sk_output){path}, &sim->inputs, write, &grid, error);
    return skein_ranks_agree(sim->desc.ranks, status, error);
}
