// The chain as components and systems.
#include "chain.h"

#include <stdio.h>

typedef struct {
    float x, y, z;
} Position, Velocity, Acceleration;

typedef struct {
    float points, regeneration;
} Health;

SKEIN_INLINE vectors term(const skein_view *view, size_t index) {
    return (vectors){skein_column(view, index, 0), skein_column(view, index, 1),
                     skein_column(view, index, 2)};
}

// clang-format off
SKEIN_VECTORIZED(pull, view) { attract(term(view, 0), term(view, 1), view->count); }
SKEIN_VECTORIZED(drag, view) { add_scaled(term(view, 0), term(view, 1), -0.01f, view->count); }
SKEIN_VECTORIZED(integrate, view) { add_scaled(term(view, 0), term(view, 1), 0.01f, view->count); }
SKEIN_VECTORIZED(limit_speed, view) { limit(term(view, 0), 10, view->count); }
SKEIN_VECTORIZED(limit_place, view) { limit(term(view, 0), 100, view->count); }
SKEIN_VECTORIZED(wear, view) { tire(skein_column(view, 0, 0), term(view, 1), view->count); }
SKEIN_VECTORIZED(mend, view) { heal(skein_column(view, 0, 0), skein_column(view, 0, 1), view->count); }
// clang-format on

static void fill(const skein_view *view) {
    float *first = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) first[row] = first_value(view->index + row);
    for (size_t column = 1; column < CHAIN_BYTES / sizeof(float); column++)
        memcpy(view->columns[column], first, view->count * sizeof *first);
}

skein_status chain_add(skein_world *world, skein_schedule *schedule, size_t entities) {
    skein_component p, v, a, health, none = {0};
    SKEIN_TRY(skein_component_register(world, SKEIN_COMPONENT(Position, x, y, z), &p));
    SKEIN_TRY(skein_component_register(world, SKEIN_COMPONENT(Velocity, x, y, z), &v));
    SKEIN_TRY(skein_component_register(world, SKEIN_COMPONENT(Acceleration, x, y, z), &a));
    SKEIN_TRY(
        skein_component_register(world, SKEIN_COMPONENT(Health, points, regeneration), &health));
    const struct {
        const char *name;
        skein_view_fn *update;
        skein_component to, from;
    } links[] = {{"pull", pull, a, p},
                 {"drag", drag, a, v},
                 {"accelerate", integrate, v, a},
                 {"limit speed", limit_speed, v, none},
                 {"move", integrate, p, v},
                 {"limit place", limit_place, p, none},
                 {"wear", wear, health, v},
                 {"mend", mend, health, none}};
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        SKEIN_TRY(skein_system_add(
            schedule, SKEIN_DESC(system, .name = links[i].name, .update = links[i].update,
                                 .terms = {{links[i].to, SKEIN_WRITE}, {links[i].from}})));
    return skein_create_batch(
        world, SKEIN_DESC(batch, .count = entities, .components = {p, v, a, health}, .fill = fill));
}
