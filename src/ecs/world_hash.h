// Hashing what a world holds.
#ifndef SK_WORLD_HASH_H
#define SK_WORLD_HASH_H

#include "ecs/world.h"

// A hash of all the entities' values of one component, or of its resource.
uint64_t sk_hash_component(const skein_world *world, uint32_t id);
uint64_t sk_hash_resource(const skein_world *world, uint32_t id);

#endif
