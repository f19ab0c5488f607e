// Reading values, and the care that hooks and host-owned objects need.
#include "ecs/value.h"
#include "base/hash.h"

const sk_supplier *sk_supplier_for(const skein_world *world, uint32_t index,
                                   const sk_component *interface) {
    SK_EACH (const sk_supplier, supplier, interface->suppliers)
        if (sk_place_of(world, index, supplier->component).table) return supplier;
    return NULL;
}

void sk_value_write_any(sk_place place, const skein_component_desc *desc, const void *value) {
    sk_value_write_as(place, desc, value, false);
}

sk_mask sk_components_of(const skein_world *world, uint32_t index) {
    sk_mask mask = sk_table_at(world, world->store.records.items[index].table)->components;
    SK_EACH (const uint32_t, id, world->sparse_ids)
        if (sk_sparse_place(world, index, *id).table) sk_mask_add(&mask, *id);
    return mask;
}

void sk_value_stamp(const skein_world *world, uint32_t index, const sk_component *component,
                    uint64_t tick) {
    if (!component->watched || !component->desc.field_count) return;
    sk_place place = sk_place_of(world, index, component->id);
    if (component->desc.sparse)
        world->store.sparse.items[component->id].ticks.items[index] = tick;
    else
        sk_stamp(place.table, place.row, place.column, tick);
}

static uint64_t object_hash(const void *object, uint32_t id) {
    return sk_mix((uintptr_t)object + id);
}

static void *object_of(const skein_world *world, skein_entity entity, uint32_t id) {
    sk_place place = sk_place_of(world, sk_index_of(entity), id);
    return place.table ? *(void **)sk_field_at(place, 0) : NULL;
}

skein_entity skein_entity_of(const skein_world *world, skein_component handle, const void *object) {
    const sk_component *component = sk_component_of(world, handle);
    skein_entity entity = {0};
    if (!component || !component->desc.host_owned || !object) return entity;
    size_t probe = 0;
    do entity.bits = sk_map_next(&world->store.objects, object_hash(object, handle.id), &probe);
    while (entity.bits && object_of(world, entity, handle.id) != object);
    return entity;
}

skein_status sk_value_admit(skein_world *world, skein_entity entity, const sk_component *component,
                            const void *value) {
    if (!component->desc.host_owned || !value) return SKEIN_OK;
    skein_entity holder =
        skein_entity_of(world, (skein_component){component->id}, *(void *const *)value);
    if (holder.bits && holder.bits != entity.bits)
        return sk_world_fail(world, SKEIN_INVALID,
                             "that '%s' object already belongs to entity %#llx",
                             component->desc.name, (unsigned long long)holder.bits);
    // Room for as many objects as an entity can gain at once.
    sk_map *objects = &world->store.objects;
    return sk_map_reserve(&world->allocator, objects, world->components.count)
               ? SKEIN_OK
               : sk_world_no_memory(world, "a host's object");
}

void sk_value_arrived(skein_world *world, skein_entity entity, const sk_component *component) {
    void *object = component->desc.host_owned ? object_of(world, entity, component->id) : NULL;
    if (object) sk_map_put(&world->store.objects, object_hash(object, component->id), entity.bits);
}

void sk_value_forget(skein_world *world, skein_entity entity, const sk_component *component) {
    const skein_component_desc *desc = &component->desc;
    if (desc->destroy)
        desc->destroy(sk_field_at(sk_place_of(world, sk_index_of(entity), component->id), 0),
                      desc->data);
    if (desc->host_owned)
        sk_map_remove(&world->store.objects,
                      object_hash(object_of(world, entity, component->id), component->id),
                      entity.bits);
}

bool skein_alive(const skein_world *world, skein_entity entity) {
    return sk_record_of(world, entity);
}

bool skein_has(const skein_world *world, skein_entity entity, skein_component handle) {
    const sk_component *component = sk_component_of(world, handle);
    if (!component || !sk_record_of(world, entity)) return false;
    if (!component->is_interface) return sk_place_of(world, sk_index_of(entity), handle.id).table;
    for (size_t i = 0; i < component->part_count; i++)
        if (!sk_supplier_for(world, sk_index_of(entity),
                             sk_component_at(world, component->parts[i])))
            return false;
    return true;
}

static inline sk_place find_value(const skein_world *world, skein_entity entity,
                                  skein_component component) {
    sk_audit_note(world, component.id, false);
    return sk_record_of(world, entity) ? sk_place_of(world, sk_index_of(entity), component.id)
                                       : (sk_place){0};
}

bool skein_get(const skein_world *world, skein_entity entity, skein_component component,
               void *value) {
    sk_place place = find_value(world, entity, component);
    if (!place.table) return false;
    const skein_component_desc *desc = &sk_component_at(world, component.id)->desc;
    for (size_t i = 0; i < desc->field_count; i++)
        sk_copy((char *)value + desc->fields[i].offset, sk_field_at(place, i),
                desc->fields[i].size);
    return true;
}

__attribute__((noinline)) static const void *peek_anywhere(const skein_world *world,
                                                           skein_entity entity,
                                                           skein_component component,
                                                           size_t field) {
    sk_place place = find_value(world, entity, component);
    return place.table && field < sk_component_at(world, component.id)->desc.field_count
               ? sk_field_at(place, field)
               : NULL;
}

// The usual case takes few instructions, so that the cache misses of several calls overlap.
const void *skein_peek(const skein_world *world, skein_entity entity, skein_component component,
                       size_t field) {
    const sk_record *record = sk_record_of(world, entity);
    if (!record || world->audit) return peek_anywhere(world, entity, component, field);
    const sk_table *table = sk_table_at(world, record->table);
    size_t first = sk_first_column(table, component.id);
    if (!first || field >= sk_component_at(world, component.id)->desc.field_count)
        return peek_anywhere(world, entity, component, field);
    return sk_value_at(table, record->row, first + field);
}

size_t skein_components_of(const skein_world *world, skein_entity entity,
                           skein_component *components, size_t capacity) {
    if (!sk_record_of(world, entity)) return 0;
    sk_mask mask = sk_components_of(world, sk_index_of(entity));
    size_t count = 0;
    SK_EACH_ID (id, &mask)
        if (count++ < capacity) components[count - 1].id = id;
    return count;
}
