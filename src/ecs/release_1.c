// What programs that were compiled against the first release's headers call.
#include "ecs/component.h"

typedef struct world_info_1 {
    uint64_t seed, step;
    double time;
    size_t entities, archetypes, components;
    uint64_t dropped_commands;
    skein_simd simd;
} world_info_1;

SKEIN_API world_info_1
sk_world_describe_1(const skein_world *world) __asm__("skein_world_describe");

world_info_1 sk_world_describe_1(const skein_world *world) {
    world_info_1 info;
    skein_world_describe_sized(world, (skein_world_info *)&info, sizeof info);
    return info;
}

// Those programs index the lists that skein_component_describe returns by these sizes. Before
// either struct grows, the header must call a new symbol, and the old one, defined here, must
// return a copy of the description with lists of the old sizes.
_Static_assert(sizeof(skein_field) == SK_FIRST_FIELD_STRIDE, "see the comment above");
_Static_assert(sizeof(skein_fulfilment) == SK_FIRST_FULFIL_STRIDE, "see the comment above");
