// Finding the entity that a host's object belongs to.
#include "base/hash.h"
#include "ecs/value.h"

static uint64_t object_hash(const void *object, uint32_t id) {
    return sk_mix((uintptr_t)object + id);
}

static void *object_of(const skein_world *world, skein_entity entity, uint32_t id) {
    sk_place place = sk_place_of(world, sk_index_of(entity), id);
    return place.table ? *(void **)sk_field_at(place, 0) : NULL;
}

skein_entity skein_entity_of(const skein_world *world, skein_component handle, const void *object) {
    const sk_component *component = sk_component_of(world, handle);
    if (!component || !component->desc.host_owned || !object) return (skein_entity){0};
    uint64_t hash = object_hash(object, handle.id);
    size_t probe = 0;
    for (;;) {
        skein_entity entity = {sk_map_next(&world->store.objects, hash, &probe)};
        if (!entity.bits || object_of(world, entity, handle.id) == object) return entity;
    }
}

skein_status sk_object_check(skein_world *world, skein_entity entity, const sk_component *component,
                             const void *value) {
    if (!component->desc.host_owned || !value) return SKEIN_OK;
    const void *object = *(void *const *)value;
    skein_entity holder = skein_entity_of(world, (skein_component){component->id}, object);
    if (holder.bits && holder.bits != entity.bits)
        return sk_world_fail(world, SKEIN_INVALID,
                             "that '%s' object already belongs to entity %#llx",
                             component->desc.name, (unsigned long long)holder.bits);
    // Room for as many objects as an entity can gain at once.
    if (sk_map_reserve(&world->allocator, &world->store.objects, world->components.count))
        return SKEIN_OK;
    return sk_world_no_memory(world, "a host's object");
}

void sk_object_enter(skein_world *world, skein_entity entity, const sk_component *component) {
    if (!component->desc.host_owned) return;
    const void *object = object_of(world, entity, component->id);
    if (object) sk_map_put(&world->store.objects, object_hash(object, component->id), entity.bits);
}

void sk_object_leave(skein_world *world, skein_entity entity, const sk_component *component) {
    if (!component->desc.host_owned) return;
    const void *object = object_of(world, entity, component->id);
    sk_map_remove(&world->store.objects, object_hash(object, component->id), entity.bits);
}
