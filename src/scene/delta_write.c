// Finding what has changed in a peer's own entities, and encoding it.
#include "scene/sync.h"

// ---- Finding changes ----

// In what follows, false means that memory has run out.

// Those of an entity's links whose targets are synchronised.
static bool pack_links(skein_sync *sync, skein_entity source, size_t kind) {
    skein_links links = {.kind = sync->desc.components[kind], .source = source};
    while (skein_links_next(sync->world, &links)) {
        uint64_t target = sk_id_of(sync, links.target);
        if (!target) continue;
        if (!sk_append(&sync->world->allocator, &sync->packed, &target, sizeof target) ||
            !sk_pack(sync, kind, links.value))
            return false;
    }
    return true;
}

// Puts the entity's value in sync->packed, and tells whether it has one.
static bool pack_component(skein_sync *sync, skein_entity entity, size_t component, bool *has) {
    sync->packed.count = 0;
    if (sk_has_bit(sync->link_kinds, component)) {
        bool has_memory = pack_links(sync, entity, component);
        *has = sync->packed.count > 0;
        return has_memory;
    }
    *has = skein_get(sync->world, entity, sync->desc.components[component], sync->scratch.items);
    return !*has || sk_pack(sync, component, sync->scratch.items);
}

// The bytes of an entry's value.
static sk_block value_of(const skein_sync *sync, sk_entry *entry, size_t component) {
    if (!sk_has_bit(sync->link_kinds, component))
        return (sk_block){sk_entry_value(sync, entry, component), sync->sizes[component]};
    const sk_bytes *links = sk_entry_links(sync, entry, component);
    return (sk_block){links->items, links->count};
}

static bool equals_packed(const skein_sync *sync, sk_block value) {
    if (value.size != sync->packed.count) return false;
    return !value.size || memcmp(value.bytes, sync->packed.items, value.size) == 0;
}

static bool refresh_component(skein_sync *sync, sk_entry *entry, size_t component) {
    bool has;
    if (!pack_component(sync, entry->entity, component, &has)) return false;
    bool had = sk_has_bit(entry->has, component);
    if (has == had && (!has || equals_packed(sync, value_of(sync, entry, component)))) return true;
    size_t size = sync->packed.count;
    if (sk_has_bit(sync->link_kinds, component) &&
        !sk_resize(&sync->world->allocator, *sk_entry_links(sync, entry, component), size))
        return false;
    if (size) memcpy(value_of(sync, entry, component).bytes, sync->packed.items, size);
    if (has != had) entry->has ^= 1u << component;
    entry->ticks[component] = sync->tick;
    entry->tick = sync->tick;
    return true;
}

bool sk_entry_refresh(skein_sync *sync, sk_entry *entry) {
    // With values pending, the entry is newer than the world.
    if (!sk_entry_is_own(sync, entry) || entry->dead || entry->pending) return true;
    if (!skein_alive(sync->world, entry->entity)) {
        entry->dead = true;
        entry->tick = sync->tick;
        return true;
    }
    for (size_t i = 0; i < sync->component_count; i++)
        if (!refresh_component(sync, entry, i)) return false;
    uint64_t parent = sk_id_of(sync, skein_parent(sync->world, entry->entity));
    if (parent != entry->parent) {
        entry->parent = parent;
        entry->parent_tick = sync->tick;
        entry->tick = sync->tick;
    }
    return true;
}

// ---- Encoding ----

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
        sk_block value = value_of(sync, entry, i);
        if (sk_has_bit(sync->link_kinds, i)) {
            uint32_t count = (uint32_t)(value.size / sync->sizes[i]);
            if (!put(sync, &count, sizeof count)) return false;
        }
        if (!put(sync, value.bytes, value.size)) return false;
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
        if (!sk_entry_refresh(sync, entry)) return false;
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
    SKEIN_TRY(sk_sync_follow_world(sync));
    sync->delta.count = 0;
    if (!put_delta(sync, since)) return sk_world_no_memory(sync->world, "a delta");
    *delta = (skein_delta){sync->delta.items, sync->delta.count, sync->tick};
    sync->tick++;
    return SKEIN_OK;
}
