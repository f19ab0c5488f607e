// The memory behind added() and removed(). See presence.h.
#include "ecs/presence.h"
#include "ecs/store.h"

static bool reserve_one(skein_world *world, uint32_t id, size_t slots) {
    sk_store *store = &world->store;
    if (id >= store->presence.count && !sk_resize(&world->allocator, store->presence, id + 1))
        return false;
    sk_presence_list *list = &store->presence.items[id];
    return slots <= list->count || sk_resize(&world->allocator, *list, slots);
}

bool sk_presence_track(skein_world *world, sk_component *component) {
    if (component->tracked) return true;
    if (!reserve_one(world, component->id, world->store.records.capacity)) return false;
    component->tracked = true;
    sk_store_review(world);
    return true;
}

bool sk_presence_reserve(skein_world *world, size_t slots) {
    for (uint32_t id = 1; id < world->components.count; id++)
        if (sk_component_at(world, id)->tracked && !reserve_one(world, id, slots)) return false;
    return true;
}
