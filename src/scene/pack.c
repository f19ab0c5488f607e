// Between a component's struct and the form in which it travels: its fields without padding, and
// ids in place of handles.
#include "scene/sync.h"

static void replace_handles_with_ids(const skein_sync *sync, char *field, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(skein_entity)) {
        skein_entity entity;
        memcpy(&entity, field + at, sizeof entity);
        uint64_t id = sk_id_of(sync, entity);
        memcpy(field + at, &id, sizeof id);
    }
}

bool sk_pack(skein_sync *sync, size_t component, const char *value) {
    const skein_component_desc *desc = sk_synced_desc(sync, component);
    sk_bytes *packed = &sync->packed;
    for (size_t i = 0; i < desc->field_count; i++) {
        const skein_field *field = &desc->fields[i];
        if (!sk_reserve(&sync->world->allocator, *packed, packed->count + field->size))
            return false;
        char *copy = packed->items + packed->count;
        sk_copy(copy, value + field->offset, field->size);
        if (field->type == SKEIN_ENTITY) replace_handles_with_ids(sync, copy, field->size);
        packed->count += field->size;
    }
    return true;
}

bool sk_entity_by_id(const skein_sync *sync, uint64_t id, skein_entity *entity) {
    *entity = (skein_entity){0};
    if (id == 0) return true;
    const sk_entry *entry = sk_entry_by_id(sync, id);
    if (!entry) return false;
    if (skein_alive(sync->world, entry->entity)) *entity = entry->entity;
    return true;
}

// False if some id is not known yet.
static bool replace_ids_with_handles(const skein_sync *sync, char *field, size_t size) {
    bool all_known = true;
    for (size_t at = 0; at < size; at += sizeof(skein_entity)) {
        uint64_t id;
        skein_entity entity;
        memcpy(&id, field + at, sizeof id);
        if (!sk_entity_by_id(sync, id, &entity)) all_known = false;
        memcpy(field + at, &entity, sizeof entity);
    }
    return all_known;
}

bool sk_unpack(const skein_sync *sync, size_t component, const char *packed) {
    const skein_component_desc *desc = sk_synced_desc(sync, component);
    bool all_known = true;
    for (size_t i = 0; i < desc->field_count; i++) {
        const skein_field *field = &desc->fields[i];
        char *value = sync->scratch.items + field->offset;
        memcpy(value, packed, field->size);
        packed += field->size;
        if (field->type != SKEIN_ENTITY) continue;
        if (!replace_ids_with_handles(sync, value, field->size)) all_known = false;
    }
    return all_known;
}
