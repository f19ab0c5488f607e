// The part of transform.c that depends on the precision. That file includes it once for each, with
// the macros that the last lines here undefine.

// Scales, then rotates by the quaternion, then moves.
static PLACEMENT NAMED(matrix_of)(TRANSFORM t) {
    REAL x = t.qx;
    REAL y = t.qy;
    REAL z = t.qz;
    REAL w = t.qw;
    return (PLACEMENT){{
        {(1 - 2 * (y * y + z * z)) * t.sx, 2 * (x * y - z * w) * t.sy, 2 * (x * z + y * w) * t.sz,
         t.x},
        {2 * (x * y + z * w) * t.sx, (1 - 2 * (x * x + z * z)) * t.sy, 2 * (y * z - x * w) * t.sz,
         t.y},
        {2 * (x * z - y * w) * t.sx, 2 * (y * z + x * w) * t.sy, (1 - 2 * (x * x + y * y)) * t.sz,
         t.z},
    }};
}

static void NAMED(place_as_roots)(const skein_view *view) {
    PLACEMENT *placements = skein_column(view, 1, 0);
    for (size_t row = 0; row < view->count; row++) {
        REAL fields[sizeof(TRANSFORM) / sizeof(REAL)];
        for (size_t i = 0; i < SK_COUNT(fields); i++)
            fields[i] = ((const REAL *)skein_column(view, 0, i))[row];
        TRANSFORM transform;
        memcpy(&transform, fields, sizeof transform);
        placements[row] = NAMED(matrix_of)(transform);
    }
}

// Multiplies a placement by its parent's, from the left.
static void NAMED(place_below)(const void *parent, void *placement) {
    PLACEMENT *result = placement;
    const PLACEMENT own = *result;
    for (int i = 0; i < 3; i++) {
        const REAL *row = ((const PLACEMENT *)parent)->matrix[i];
        for (int j = 0; j < 4; j++)
            result->matrix[i][j] =
                row[0] * own.matrix[0][j] + row[1] * own.matrix[1][j] + row[2] * own.matrix[2][j];
        result->matrix[i][3] += row[3];
    }
}

static skein_status NAMED(register_components)(skein_world *world, skein_transforms *components) {
    const TRANSFORM unchanged = {.qw = 1, .sx = 1, .sy = 1, .sz = 1};
    const PLACEMENT identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    SKEIN_TRY(find_or_register(
        world,
        SKEIN_DESC(component, SKEIN_STRUCT(TRANSFORM, x, y, z, qx, qy, qz, qw, sx, sy, sz),
                   .defaults = &unchanged),
        "Transform" SUFFIX, &components->transform));
    return find_or_register(
        world, SKEIN_DESC(component, SKEIN_STRUCT(PLACEMENT, matrix), .defaults = &identity),
        "Placement" SUFFIX, &components->placement);
}

static const precision NAMED(precision) = {.place_as_roots = NAMED(place_as_roots),
                                           .place_below = NAMED(place_below),
                                           .register_components = NAMED(register_components),
                                           .system_name = "transforms" SUFFIX};

#undef REAL
#undef NAMED
#undef TRANSFORM
#undef PLACEMENT
#undef SUFFIX
