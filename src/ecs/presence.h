// When entities gained or lost components, for added() and removed() in filters.
//
// A component that such a filter names is *tracked*: each entity slot has an entry for it. Entries
// are made along with the handles, so that stamping one cannot fail.
#ifndef SK_PRESENCE_H
#define SK_PRESENCE_H

#include "ecs/world.h"

// Starts to track a component, if it is not tracked yet. False without memory.
bool sk_presence_track(skein_world *world, sk_component *component);

// Gives each tracked component entries for `slots` entity slots. False without memory.
bool sk_presence_reserve(skein_world *world, size_t slots);

static inline void sk_presence_stamp(const skein_world *world, skein_entity entity, uint32_t id,
                                     uint64_t tick) {
    const sk_presence_list *list = &world->store.presence.items[id];
    SK_ASSERT(sk_index_of(entity) < list->count);
    list->items[sk_index_of(entity)] = (sk_presence){tick, sk_generation_of(entity)};
}

// When the entity last gained or lost a tracked component; 0 if it has not since tracking began.
static inline uint64_t sk_presence_tick(const skein_world *world, skein_entity entity,
                                        uint32_t id) {
    const sk_presence *entry = &world->store.presence.items[id].items[sk_index_of(entity)];
    return entry->generation == sk_generation_of(entity) ? entry->tick : 0;
}

#endif
