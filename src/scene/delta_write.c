// Finding what has changed in a peer's own entities, and encoding it.
#include "scene/sync.h"

// ---- Finding changes ----

// 0 for an entity that is dead or not synchronised.
static uint64_t id_of(const skein_sync *sync, skein_entity entity) {
    return skein_sync_describe(sync, entity).id;
}

static void replace_handles_with_ids(const skein_sync *sync, char *field, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(skein_entity)) {
        skein_entity entity;
        memcpy(&entity, field + at, sizeof entity);
        uint64_t id = id_of(sync, entity);
        memcpy(field + at, &id, sizeof id);
    }
}

// Packs the struct in sync->scratch into the entry, and gives whether that changed the entry.
static bool pack_value(const skein_sync *sync, sk_entry *entry, size_t component) {
    const skein_component_desc *desc = sk_synced_desc(sync, component);
    char *packed = sk_entry_value(sync, entry, component);
    bool changed = false;
    for (size_t i = 0; i < desc->field_count; i++) {
        const skein_field *field = &desc->fields[i];
        char *value = sync->scratch.items + field->offset;
        if (field->type == SKEIN_ENTITY) replace_handles_with_ids(sync, value, field->size);
        if (memcmp(packed, value, field->size) != 0) changed = true;
        memcpy(packed, value, field->size);
        packed += field->size;
    }
    return changed;
}

static void refresh_components(const skein_sync *sync, sk_entry *entry) {
    uint32_t has = 0;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!skein_get(sync->world, entry->entity, sync->desc.components[i], sync->scratch.items))
            continue;
        has |= 1u << i;
        bool changed = pack_value(sync, entry, i);
        if (changed || !sk_has_bit(entry->has, i)) {
            entry->ticks[i] = sync->tick;
            entry->tick = sync->tick;
        }
    }
    if (has != entry->has) entry->tick = sync->tick;
    entry->has = has;
}

void sk_entry_refresh(const skein_sync *sync, sk_entry *entry) {
    // With values pending, the entry is newer than the world.
    if (!sk_entry_is_own(sync, entry) || entry->dead || entry->pending) return;
    if (!skein_alive(sync->world, entry->entity)) {
        entry->dead = true;
        entry->tick = sync->tick;
    }
    refresh_components(sync, entry);
    uint64_t parent = id_of(sync, skein_parent(sync->world, entry->entity));
    if (parent != entry->parent) {
        entry->parent = parent;
        entry->parent_tick = sync->tick;
        entry->tick = sync->tick;
    }
}

// ---- Encoding. These give false when memory runs out. ----

static bool put(skein_sync *sync, const void *bytes, size_t size) {
    return sk_append(&sync->world->allocator, &sync->delta, bytes, size);
}

static sk_delta_item item_for(const skein_sync *sync, const sk_entry *entry, uint64_t since) {
    sk_delta_item item = {.id = entry->id, .owner = entry->owner, .epoch = entry->epoch};
    if (entry->dead) {
        item.flags = SK_DEAD;
        return item;
    }
    bool whole = entry->whole_tick > since;
    if (whole) item.flags |= SK_WHOLE;
    if (whole || entry->parent_tick > since) item.flags |= SK_PARENT;
    item.has = entry->has;
    for (size_t i = 0; i < sync->component_count; i++)
        if (sk_has_bit(entry->has, i) && (whole || entry->ticks[i] > since)) item.sent |= 1u << i;
    return item;
}

static bool put_entry(skein_sync *sync, sk_entry *entry, uint64_t since) {
    sk_delta_item item = item_for(sync, entry, since);
    if (!put(sync, &item, sizeof item)) return false;
    if (item.flags & SK_PARENT && !put(sync, &entry->parent, sizeof entry->parent)) return false;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!sk_has_bit(item.sent, i)) continue;
        if (!put(sync, sk_entry_value(sync, entry, i), sk_synced_size(sync, i))) return false;
    }
    return true;
}

static bool put_notice(skein_sync *sync, const sk_notice *notice) {
    return put(sync, &notice->item, sizeof notice->item) &&
           put(sync, &notice->tick, sizeof notice->tick);
}

static bool put_delta(skein_sync *sync, uint64_t since) {
    const sk_delta_head head = {.magic = SK_DELTA_MAGIC,
                                .version = SK_DELTA_VERSION,
                                .peer = sync->desc.peer,
                                .schema = sync->schema,
                                .session = sync->session,
                                .since = since,
                                .tick = sync->tick,
                                .forgotten = sync->forgotten};
    if (!put(sync, &head, sizeof head)) return false;
    for (size_t i = 0; i < sk_entry_count(sync); i++) {
        sk_entry *entry = sk_entry_at(sync, i);
        sk_entry_refresh(sync, entry);
        if (sk_entry_is_lost(sync, entry)) sync->has_lost = true;
        if (entry->tick > since && !put_entry(sync, entry, since)) return false;
    }
    SK_EACH (const sk_notice, notice, sync->notices)
        if (notice->tick > since && !put_notice(sync, notice)) return false;
    uint64_t checksum = sk_hash(sync->delta.items, sync->delta.count, 0);
    return put(sync, &checksum, sizeof checksum);
}

skein_status skein_sync_encode(skein_sync *sync, uint64_t since, skein_delta *delta) {
    *delta = (skein_delta){0};
    SKEIN_TRY(sk_check_unlocked(sync->world));
    if (since >= sync->tick)
        return sk_world_fail(sync->world, SKEIN_INVALID, "tick %llu has not come yet",
                             (unsigned long long)since);
    if (since > 0 && since < sync->forgotten)
        return sk_world_fail(sync->world, SKEIN_INVALID,
                             "tick %llu is forgotten: start a new replica from tick 0",
                             (unsigned long long)since);
    sync->delta.count = 0;
    if (!put_delta(sync, since)) return sk_world_no_memory(sync->world, "a delta");
    *delta = (skein_delta){sync->delta.items, sync->delta.count, sync->tick};
    sync->tick++;
    return SKEIN_OK;
}
