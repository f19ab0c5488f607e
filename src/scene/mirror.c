// Making the world agree with the entries that deltas have changed. An entry stays unsettled while
// it refers to an entity that has not arrived yet, or if memory ran out.
#include "scene/sync.h"

// False if no such entity is known. One that has died is null.
static bool find_entity(const skein_sync *sync, uint64_t id, skein_entity *entity) {
    const sk_shared *entry = id ? sk_shared_in(sync, &sync->by_id, id) : NULL;
    *entity = entry && skein_alive(sync->world, entry->entity) ? entry->entity : (skein_entity){0};
    return entry || !id;
}

static skein_status create(skein_sync *sync, sk_shared *entry) {
    if (entry->dead || skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    skein_entity entity;
    if (!sk_map_reserve(&sync->world->allocator, &sync->by_entity, 1))
        return sk_world_no_memory(sync->world, "replication");
    SKEIN_TRY(skein_create(sync->world, NULL, 0, &entity));
    sk_shared_bind(sync, entry, entity);
    entry->pending = UINT32_MAX;
    entry->relink = true;
    return SKEIN_OK;
}

// Into sync->scratch. False if it refers to what is not known.
static bool unpack_value(const skein_sync *sync, sk_shared *entry, size_t component) {
    const skein_component_desc *desc =
        skein_component_describe(sync->world, sync->desc.components[component]);
    const char *copy = sk_shared_value(sync, entry, component);
    bool known = true;
    for (size_t i = 0; i < desc->field_count; copy += desc->fields[i++].size) {
        const skein_field *field = &desc->fields[i];
        char *value = memcpy(sync->scratch.items + field->offset, copy, field->size);
        for (size_t at = 0; field->type == SKEIN_ENTITY && at < field->size;
             at += sizeof(skein_entity)) {
            skein_entity entity;
            memcpy(&entity, value + at, sizeof entity);
            known &= find_entity(sync, entity.bits, &entity);
            memcpy(value + at, &entity, sizeof entity);
        }
    }
    return known;
}

// Links are all cut before any is made, so that no ring forms on the way.
static skein_status write_values(skein_sync *sync, sk_shared *entry) {
    if (entry->dead || !skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    uint32_t waiting = 0;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!(entry->pending >> i & 1)) continue;
        bool has = entry->has >> i & 1;
        waiting |= (uint32_t)(has && !unpack_value(sync, entry, i)) << i;
        SKEIN_TRY(has ? skein_set(sync->world, entry->entity, sync->desc.components[i],
                                  sync->scratch.items)
                      : skein_remove(sync->world, entry->entity, sync->desc.components[i]));
    }
    entry->pending = entry->owner == sync->desc.peer ? 0 : waiting;
    return entry->relink ? skein_set_parent(sync->world, entry->entity, (skein_entity){0})
                         : SKEIN_OK;
}

// Owners may close a ring between them. Then the member with the highest id is cut off its parent,
// by its owner; until then, the link that would close the ring here waits.
static bool cut_ring(const skein_sync *sync, const sk_shared *entry, skein_entity parent) {
    skein_entity member = parent, highest = entry->entity;
    for (; member.bits && member.bits != entry->entity.bits;
         member = skein_parent(sync->world, member))
        if (skein_sync_describe(sync, member).id > skein_sync_describe(sync, highest).id)
            highest = member;
    return member.bits && skein_sync_describe(sync, highest).owner == sync->desc.peer &&
           skein_set_parent(sync->world, highest, (skein_entity){0}) == SKEIN_OK;
}

static skein_status link(skein_sync *sync, sk_shared *entry) {
    skein_entity parent;
    if (entry->dead || !entry->relink || !find_entity(sync, entry->parent, &parent))
        return SKEIN_OK;
    skein_status status = skein_set_parent(sync->world, entry->entity, parent);
    if (status == SKEIN_INVALID && cut_ring(sync, entry, parent))
        status = skein_set_parent(sync->world, entry->entity, parent);
    entry->relink = status != SKEIN_OK;
    return status == SKEIN_NO_MEMORY ? status : SKEIN_OK;
}

// A synchronised child lives until its own owner says otherwise.
static skein_status destroy(skein_sync *sync, sk_shared *entry) {
    if (!entry->dead || !skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    for (skein_entity child = skein_first_child(sync->world, entry->entity), next; child.bits;
         child = next) {
        next = skein_next_sibling(sync->world, child);
        if (skein_sync_describe(sync, child).id)
            SKEIN_TRY(skein_set_parent(sync->world, child, (skein_entity){0}));
    }
    return skein_destroy(sync->world, entry->entity);
}

// What was lost comes back under a new handle, so all that may refer to it is written again.
static skein_status unsettle_all(skein_sync *sync) {
    if (!sk_reserve(&sync->world->allocator, sync->unsettled, sk_shared_count(sync)))
        return sk_world_no_memory(sync->world, "replication");
    for (size_t i = 0; i < sk_shared_count(sync); i++) {
        sk_shared *entry = sk_shared_at(sync, i);
        if (entry->dead || entry->owner == sync->desc.peer) continue;
        if (!entry->listed) sync->unsettled.items[sync->unsettled.count++] = entry->id;
        entry->listed = entry->relink = true;
        entry->pending = UINT32_MAX;
    }
    sync->has_lost = false;
    return SKEIN_OK;
}

skein_status sk_sync_mirror(skein_sync *sync) {
    SK_EACH (const uint64_t, id, sync->unsettled)
        sync->has_lost |= sk_shared_is_lost(sync, sk_shared_in(sync, &sync->by_id, *id));
    if (sync->has_lost) SKEIN_TRY(unsettle_all(sync));
    skein_status (*const passes[])(skein_sync *, sk_shared *) = {create, write_values, destroy,
                                                                 link};
    for (size_t pass = 0; pass < SK_COUNT(passes); pass++)
        SK_EACH (const uint64_t, id, sync->unsettled)
            SKEIN_TRY(passes[pass](sync, sk_shared_in(sync, &sync->by_id, *id)));
    size_t kept = 0;
    SK_EACH (const uint64_t, id, sync->unsettled) {
        sk_shared *entry = sk_shared_in(sync, &sync->by_id, *id);
        entry->listed =
            !entry->dead && entry->owner != sync->desc.peer && (entry->pending || entry->relink);
        if (entry->listed) sync->unsettled.items[kept++] = *id;
    }
    sync->unsettled.count = kept;
    return SKEIN_OK;
}
