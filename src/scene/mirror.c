// Making the world match the entries that deltas have changed. An entry stays in the queue while it
// refers to an entity that has not arrived yet, or if memory ran out; the next delta tries again.
#include "scene/sync.h"

#define NO_ENTITY ((skein_entity){0})

// False if that id is not known yet. Id 0, and an entity that has died, give the null handle.
static bool find_entity(const skein_sync *sync, uint64_t id, skein_entity *entity) {
    *entity = NO_ENTITY;
    if (id == 0) return true;
    const sk_entry *entry = sk_entry_by_id(sync, id);
    if (!entry) return false;
    if (skein_alive(sync->world, entry->entity)) *entity = entry->entity;
    return true;
}

static void mark_all_pending(sk_entry *entry) {
    entry->pending = UINT32_MAX;
    entry->parent_pending = true;
}

// ---- Pass 1: births. They come first, so that the later passes can refer to any entity. ----

static skein_status create_entity(skein_sync *sync, sk_entry *entry) {
    if (entry->dead || skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    if (!sk_map_reserve(&sync->world->allocator, &sync->by_entity, 1))
        return sk_world_no_memory(sync->world, "replication");
    skein_entity entity;
    SKEIN_TRY(skein_create(sync->world, NULL, 0, &entity));
    sk_entry_bind(sync, entry, entity);
    mark_all_pending(entry);
    return SKEIN_OK;
}

// ---- Pass 2: values ----

// False if some id is not known yet.
static bool replace_ids_with_handles(const skein_sync *sync, char *field, size_t size) {
    bool all_known = true;
    for (size_t at = 0; at < size; at += sizeof(skein_entity)) {
        uint64_t id;
        skein_entity entity;
        memcpy(&id, field + at, sizeof id);
        if (!find_entity(sync, id, &entity)) all_known = false;
        memcpy(field + at, &entity, sizeof entity);
    }
    return all_known;
}

// Builds the component's struct in sync->scratch. False if it refers to an id that is not known.
static bool unpack_value(const skein_sync *sync, sk_entry *entry, size_t component) {
    const skein_component_desc *desc = sk_synced_desc(sync, component);
    const char *packed = sk_entry_value(sync, entry, component);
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

static skein_status write_values(skein_sync *sync, sk_entry *entry) {
    if (entry->dead || !skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    uint32_t unresolved = 0;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!sk_has_bit(entry->pending, i)) continue;
        skein_component component = sync->desc.components[i];
        if (sk_has_bit(entry->has, i)) {
            if (!unpack_value(sync, entry, i)) unresolved |= 1u << i;
            SKEIN_TRY(skein_set(sync->world, entry->entity, component, sync->scratch.items));
        } else {
            SKEIN_TRY(skein_remove(sync->world, entry->entity, component));
        }
    }
    // An entity that has become ours is not written again: from now on the world is what counts.
    entry->pending = sk_entry_is_own(sync, entry) ? 0 : unresolved;
    // Old parents are all removed before pass 4 sets any new one, so no cycle forms on the way.
    if (entry->parent_pending) return skein_set_parent(sync->world, entry->entity, NO_ENTITY);
    return SKEIN_OK;
}

// ---- Pass 3: deaths ----

// A synchronised child lives until its own owner says otherwise, so it is detached first.
static skein_status destroy_entity(skein_sync *sync, sk_entry *entry) {
    if (!entry->dead || !skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    skein_entity child = skein_first_child(sync->world, entry->entity);
    while (child.bits) {
        skein_entity next = skein_next_sibling(sync->world, child);
        if (skein_sync_describe(sync, child).id)
            SKEIN_TRY(skein_set_parent(sync->world, child, NO_ENTITY));
        child = next;
    }
    return skein_destroy(sync->world, entry->entity);
}

// ---- Pass 4: parents ----

// Several owners can each set a parent so that together they make a cycle. All peers agree that the
// member with the highest id loses its parent, but only its owner may do that. This gives whether
// it did so; on the other peers, the parent that would close the cycle stays pending.
static bool break_cycle(const skein_sync *sync, skein_entity child, skein_entity parent) {
    skein_entity highest = child;
    skein_entity member = parent;
    while (member.bits != child.bits) {
        if (!member.bits) return false; // there is no cycle
        if (skein_sync_describe(sync, member).id > skein_sync_describe(sync, highest).id)
            highest = member;
        member = skein_parent(sync->world, member);
    }
    if (skein_sync_describe(sync, highest).owner != sync->desc.peer) return false;
    return skein_set_parent(sync->world, highest, NO_ENTITY) == SKEIN_OK;
}

static skein_status set_parent(skein_sync *sync, sk_entry *entry) {
    if (entry->dead || !entry->parent_pending) return SKEIN_OK;
    skein_entity parent;
    if (!find_entity(sync, entry->parent, &parent)) return SKEIN_OK;
    skein_status status = skein_set_parent(sync->world, entry->entity, parent);
    if (status == SKEIN_INVALID && break_cycle(sync, entry->entity, parent))
        status = skein_set_parent(sync->world, entry->entity, parent);
    entry->parent_pending = status != SKEIN_OK;
    return status == SKEIN_NO_MEMORY ? status : SKEIN_OK;
}

// ---- The queue ----

void sk_entry_queue(skein_sync *sync, sk_entry *entry) {
    if (entry->queued) return;
    SK_ASSERT(sync->to_mirror.count < sync->to_mirror.capacity);
    sync->to_mirror.items[sync->to_mirror.count++] = entry->id;
    entry->queued = true;
}

static sk_entry *queued_entry(const skein_sync *sync, uint64_t id) {
    sk_entry *entry = sk_entry_by_id(sync, id);
    SK_ASSERT(entry && entry->queued);
    return entry;
}

// A lost entity comes back under a new handle, so all that may refer to it is written again.
static skein_status queue_all_if_any_is_lost(skein_sync *sync) {
    SK_EACH (const uint64_t, id, sync->to_mirror)
        if (sk_entry_is_lost(sync, queued_entry(sync, *id))) sync->has_lost = true;
    if (!sync->has_lost) return SKEIN_OK;
    if (!sk_reserve(&sync->world->allocator, sync->to_mirror, sk_entry_count(sync)))
        return sk_world_no_memory(sync->world, "replication");
    for (size_t i = 0; i < sk_entry_count(sync); i++) {
        sk_entry *entry = sk_entry_at(sync, i);
        if (entry->dead || sk_entry_is_own(sync, entry)) continue;
        sk_entry_queue(sync, entry);
        mark_all_pending(entry);
    }
    sync->has_lost = false;
    return SKEIN_OK;
}

static skein_status run_pass(skein_sync *sync, skein_status pass(skein_sync *, sk_entry *)) {
    SK_EACH (const uint64_t, id, sync->to_mirror) SKEIN_TRY(pass(sync, queued_entry(sync, *id)));
    return SKEIN_OK;
}

static void dequeue_finished(skein_sync *sync) {
    size_t kept = 0;
    SK_EACH (const uint64_t, id, sync->to_mirror) {
        sk_entry *entry = queued_entry(sync, *id);
        bool waits = entry->pending || entry->parent_pending;
        entry->queued = waits && !entry->dead && !sk_entry_is_own(sync, entry);
        if (entry->queued) sync->to_mirror.items[kept++] = *id;
    }
    sync->to_mirror.count = kept;
}

skein_status sk_sync_mirror(skein_sync *sync) {
    SKEIN_TRY(queue_all_if_any_is_lost(sync));
    SKEIN_TRY(run_pass(sync, create_entity));
    SKEIN_TRY(run_pass(sync, write_values));
    SKEIN_TRY(run_pass(sync, destroy_entity));
    SKEIN_TRY(run_pass(sync, set_parent));
    dequeue_finished(sync);
    return SKEIN_OK;
}
