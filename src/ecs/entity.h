// The changes to single entities that both the public calls and commands make. These take living
// entities and registered components, and leave what observers ask for to sk_settle.
#ifndef SK_ENTITY_H
#define SK_ENTITY_H

#include "ecs/value.h"

// With `*entity` null these take a handle, else they bring that reserved handle to life.
skein_status sk_entity_create(skein_world *world, const skein_value *values, size_t count,
                              skein_entity *entity);
skein_status sk_entity_clone(skein_world *world, skein_entity prototype, skein_entity entity);

void sk_entity_destroy(skein_world *world, skein_entity entity);
skein_status sk_entity_set(skein_world *world, skein_entity entity, const sk_component *component,
                           const void *value);
skein_status sk_entity_remove(skein_world *world, skein_entity entity, uint32_t id);

// Destroys one childless entity. Observers hear of it only if `notify`.
void sk_entity_erase(skein_world *world, skein_entity entity, bool notify);

// batch.c: gives a new entity its own copies of the prototype's sparse and hooked values.
skein_status sk_copy_special_values(skein_world *world, skein_entity prototype,
                                    skein_entity entity);
void sk_notify_added(skein_world *world, skein_entity entity);

// hierarchy.c
skein_status sk_entity_set_parent(skein_world *world, skein_entity child, skein_entity parent);
void sk_node_clear(skein_world *world, uint32_t index);

// The index after `index` in a depth-first walk below `root`, all counted from 1; 0 at the end.
uint32_t sk_node_after(const skein_world *world, uint32_t index, uint32_t root);

// Applies the commands of observers and of the host's iterations, and passes `status` on.
skein_status sk_settle_slowly(skein_world *world, skein_status status);

static inline skein_status sk_settle(skein_world *world, skein_status status) {
    return world->commands.list.count || world->observer_error.status
               ? sk_settle_slowly(world, status)
               : status;
}

#endif
