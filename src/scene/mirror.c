// Making the world match the entries that deltas have changed. An entry stays in the queue while it
// refers to an entity that has not arrived yet, or if memory ran out; the next delta tries again.
#include "ecs/entity.h"
#include "scene/sync.h"

#define NO_ENTITY ((skein_entity){0})

static void mark_all_pending(sk_entry *entry) {
    entry->pending = UINT32_MAX;
    entry->parent_pending = true;
}

// ---- Pass 1: births. They come first, so that the later passes can refer to any entity. ----

static skein_status create_entity(skein_sync *sync, sk_entry *entry) {
    if (entry->dead || skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    if (!sk_entries_reserve(sync, 0)) return sk_world_no_memory(sync->world, "replication");
    skein_entity entity;
    SKEIN_TRY(skein_create(sync->world, NULL, 0, &entity));
    sk_entry_bind(sync, entry, entity);
    mark_all_pending(entry);
    return SKEIN_OK;
}

// ---- Pass 2: values ----

// One entry's packed list of links.
typedef struct link_list {
    const char *next, *end;
    size_t link_size;
    bool all_known; // every id so far was
} link_list;

static link_list open_links(const skein_sync *sync, sk_entry *entry, size_t kind) {
    const sk_bytes *links = sk_entry_links(sync, entry, kind);
    link_list list = {.link_size = sync->sizes[kind], .all_known = true};
    if (sk_has_bit(entry->has, kind) && links->count) {
        list.next = links->items;
        list.end = links->items + links->count;
    }
    return list;
}

// Moves on to the first link whose target is alive here, and returns that; or null at the end.
static skein_entity find_target(const skein_sync *sync, link_list *list) {
    for (; list->next != list->end; list->next += list->link_size) {
        uint64_t id;
        skein_entity target;
        memcpy(&id, list->next, sizeof id);
        if (!sk_entity_by_id(sync, id, &target)) list->all_known = false;
        if (target.bits) return target;
    }
    return NO_ENTITY;
}

// New links come last. So those that stay are the start of the list, in the list's order. A link to
// an entity that is not synchronised is this world's own affair.
static void remove_outdated_links(skein_sync *sync, sk_entry *entry, size_t kind) {
    skein_world *world = sync->world;
    uint32_t id = sync->desc.components[kind].id;
    link_list list = open_links(sync, entry, kind);
    sk_link_walk walk = sk_link_walk_start(world, id, entry->entity, SK_OUTGOING);
    while (sk_link_walk_next(&walk)) {
        skein_entity target = sk_entity_by_index(world, walk.other);
        if (target.bits == find_target(sync, &list).bits)
            list.next += list.link_size;
        else if (sk_id_of(sync, target))
            sk_unlink_entities(world, sk_component_at(world, id), entry->entity, target);
    }
}

static skein_status write_links(skein_sync *sync, sk_entry *entry, size_t kind, bool *all_known) {
    sk_component *component = sk_component_at(sync->world, sync->desc.components[kind].id);
    remove_outdated_links(sync, entry, kind);
    link_list list = open_links(sync, entry, kind);
    skein_status status = SKEIN_OK;
    while (status == SKEIN_OK) {
        skein_entity target = find_target(sync, &list);
        if (!target.bits) break;
        if (!sk_unpack(sync, kind, list.next + sizeof(uint64_t))) list.all_known = false;
        const void *value = component->desc.value_size ? sync->scratch.items : NULL;
        status = sk_link_entities(sync->world, component, entry->entity, target, value);
        list.next += list.link_size;
    }
    *all_known = list.all_known;
    return sk_settle(sync->world, status);
}

// Clears `*all_known` if the value refers to an id that is not known yet.
static skein_status write_value(skein_sync *sync, sk_entry *entry, size_t index, bool *all_known) {
    skein_component component = sync->desc.components[index];
    if (!skein_alive(sync->world, entry->entity)) return SKEIN_OK; // an observer has destroyed it
    if (sk_has_bit(sync->link_kinds, index)) return write_links(sync, entry, index, all_known);
    if (!sk_has_bit(entry->has, index)) return skein_remove(sync->world, entry->entity, component);
    *all_known = sk_unpack(sync, index, sk_entry_value(sync, entry, index));
    return skein_set(sync->world, entry->entity, component, sync->scratch.items);
}

static skein_status write_values(skein_sync *sync, sk_entry *entry) {
    if (entry->dead || !skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    uint32_t unresolved = 0;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!sk_has_bit(entry->pending, i)) continue;
        bool all_known = true;
        SKEIN_TRY(write_value(sync, entry, i, &all_known));
        if (!all_known) unresolved |= 1u << i;
    }
    // An entity that has become ours is not written again: from now on the world is what counts.
    entry->pending = sk_entry_is_own(sync, entry) ? 0 : unresolved;
    // Old parents are all removed before pass 4 sets any new one, so no cycle forms on the way.
    if (!entry->parent_pending || !skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    return skein_set_parent(sync->world, entry->entity, NO_ENTITY);
}

// ---- Pass 3: deaths ----

// Another peer's entity lives until that peer says otherwise, so it must not die with a target.
static void spare_sources(skein_sync *sync, skein_entity target, size_t kind) {
    skein_world *world = sync->world;
    sk_component *component = sk_component_at(world, sync->desc.components[kind].id);
    if (!component->link || !component->link->sources_die) return;
    sk_link_walk walk = sk_link_walk_start(world, component->id, target, SK_INCOMING);
    while (sk_link_walk_next(&walk)) {
        skein_entity source = sk_entity_by_index(world, walk.other);
        skein_sync_info info = skein_sync_describe(sync, source);
        if (info.id && info.owner != sync->desc.peer)
            sk_unlink_entities(world, component, source, target);
    }
}

// A synchronised child lives until its own owner says otherwise, so it is detached first.
static skein_status destroy_alone(skein_sync *sync, skein_entity entity) {
    skein_entity child = skein_first_child(sync->world, entity);
    while (child.bits) {
        skein_entity next = skein_next_sibling(sync->world, child);
        if (sk_id_of(sync, child)) SKEIN_TRY(skein_set_parent(sync->world, child, NO_ENTITY));
        child = next;
    }
    for (size_t i = 0; i < sync->component_count; i++) spare_sources(sync, entity, i);
    return skein_destroy(sync->world, entity);
}

static skein_status destroy_entity(skein_sync *sync, sk_entry *entry) {
    if (!entry->dead || !skein_alive(sync->world, entry->entity)) return SKEIN_OK;
    return destroy_alone(sync, entry->entity);
}

// See rollback.c.
static skein_status destroy_strays(skein_sync *sync) {
    for (uint32_t index = 0; sync->has_strays && index < sync->world->store.records.count;
         index++) {
        skein_entity entity = sk_entity_by_index(sync->world, index);
        uint64_t id = sk_id_of(sync, entity);
        const sk_entry *entry = sk_entry_by_id(sync, id);
        if (id && (!entry || entry->entity.bits != entity.bits))
            SKEIN_TRY(destroy_alone(sync, entity));
    }
    sync->has_strays = false;
    return SKEIN_OK;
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
    if (!sk_entity_by_id(sync, entry->parent, &parent)) return SKEIN_OK;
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
    SKEIN_TRY(destroy_strays(sync));
    SKEIN_TRY(queue_all_if_any_is_lost(sync));
    SKEIN_TRY(run_pass(sync, create_entity));
    SKEIN_TRY(run_pass(sync, write_values));
    SKEIN_TRY(run_pass(sync, destroy_entity));
    SKEIN_TRY(run_pass(sync, set_parent));
    dequeue_finished(sync);
    return SKEIN_OK;
}
