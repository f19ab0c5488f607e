// Finding what has changed in a peer's own entities, and encoding it.
#include "scene/sync.h"

static uint64_t id_of(const skein_sync *sync, skein_entity entity) {
    return skein_sync_describe(sync, entity).id;
}

// Gives whether the entry's copy was different.
static bool copy_value(const skein_sync *sync, sk_shared *entry, size_t component) {
    const skein_component_desc *desc =
        skein_component_describe(sync->world, sync->desc.components[component]);
    char *copy = sk_shared_value(sync, entry, component);
    bool changed = false;
    for (size_t i = 0; i < desc->field_count; copy += desc->fields[i++].size) {
        const skein_field *field = &desc->fields[i];
        char *value = sync->scratch.items + field->offset;
        for (size_t at = 0; field->type == SKEIN_ENTITY && at < field->size;
             at += sizeof(skein_entity)) {
            skein_entity entity;
            memcpy(&entity, value + at, sizeof entity);
            memcpy(value + at, &(uint64_t){id_of(sync, entity)}, sizeof entity);
        }
        changed |= memcmp(copy, value, field->size) != 0;
        memcpy(copy, value, field->size);
    }
    return changed;
}

void sk_shared_look(const skein_sync *sync, sk_shared *entry) {
    if (entry->owner != sync->desc.peer || entry->dead || entry->pending) return;
    entry->dead = !skein_alive(sync->world, entry->entity);
    uint64_t parent = id_of(sync, skein_parent(sync->world, entry->entity));
    uint32_t has = 0, changed = 0;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!skein_get(sync->world, entry->entity, sync->desc.components[i], sync->scratch.items))
            continue;
        has |= 1u << i;
        if (!copy_value(sync, entry, i) && entry->has >> i & 1) continue;
        changed = true;
        entry->ticks[i] = sync->tick;
    }
    if (parent != entry->parent) entry->parent_tick = sync->tick;
    if (changed || entry->dead || has != entry->has || parent != entry->parent)
        entry->tick = sync->tick;
    entry->has = has;
    entry->parent = parent;
}

static bool put(skein_sync *sync, const void *bytes, size_t size) {
    return sk_append(&sync->world->allocator, &sync->delta, bytes, size);
}

static bool put_entry(skein_sync *sync, sk_shared *entry, uint64_t since) {
    bool whole = entry->whole_tick > since, parent = whole || entry->parent_tick > since;
    sk_delta_item item = {entry->id,
                          entry->owner,
                          entry->epoch,
                          entry->has,
                          0,
                          (uint8_t)(whole * SK_WHOLE | parent * SK_PARENT)};
    for (size_t i = 0; i < sync->component_count; i++)
        item.sent |= (uint32_t)(whole || entry->ticks[i] > since) << i & entry->has;
    if (entry->dead)
        item = (sk_delta_item){entry->id, entry->owner, entry->epoch, .flags = SK_DEAD};
    bool ok = put(sync, &item, sizeof item) &&
              (!(item.flags & SK_PARENT) || put(sync, &entry->parent, sizeof entry->parent));
    for (size_t i = 0; ok && i < sync->component_count; i++)
        ok = !(item.sent >> i & 1) ||
             put(sync, sk_shared_value(sync, entry, i), sk_synced_size(sync, i));
    return ok;
}

skein_status skein_sync_encode(skein_sync *sync, uint64_t since, skein_delta *delta) {
    *delta = (skein_delta){0};
    SKEIN_TRY(sk_check_unlocked(sync->world));
    if (since >= sync->tick || (since && since < sync->forgotten))
        return sk_world_fail(sync->world, SKEIN_INVALID, "tick %llu %s", (unsigned long long)since,
                             since >= sync->tick ? "has not come yet"
                                                 : "is forgotten: start a new replica from tick 0");
    sk_delta_head head = {SK_DELTA_MAGIC, SK_DELTA_VERSION, sync->desc.peer,
                          sync->schema,   sync->session,    since,
                          sync->tick,     sync->forgotten};
    sync->delta.count = 0;
    bool ok = put(sync, &head, sizeof head);
    for (size_t i = 0; ok && i < sk_shared_count(sync); i++) {
        sk_shared *entry = sk_shared_at(sync, i);
        sk_shared_look(sync, entry);
        sync->has_lost |= sk_shared_is_lost(sync, entry);
        ok = entry->tick <= since || put_entry(sync, entry, since);
    }
    SK_EACH (const sk_notice, notice, sync->notices)
        ok = ok && (notice->tick <= since || (put(sync, &notice->item, sizeof notice->item) &&
                                              put(sync, &notice->tick, sizeof notice->tick)));
    if (!ok ||
        !put(sync, &(uint64_t){sk_hash(sync->delta.items, sync->delta.count, 0)}, sizeof(uint64_t)))
        return sk_world_no_memory(sync->world, "a delta");
    *delta = (skein_delta){sync->delta.items, sync->delta.count, sync->tick++};
    return SKEIN_OK;
}
