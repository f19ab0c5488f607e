// Matching the entries to a world that has been reset, or has loaded a snapshot.
//
// Ticks never go back: to the other peers a rollback is one more change. The world's entities have
// the ids that they had in the snapshot, and each finds its entry by that.
// - An entry that is left without an entity dies if it is this peer's, and is made again if not.
// - A death that has been told is final. So an entity whose entry is dead or forgotten gets a new
//   id, on the one peer that first shared it. On any other it is a *stray*, which mirror.c
//   destroys.
#include "scene/sync.h"

static bool is_known_alive(const skein_sync *sync, uint64_t id) {
    const sk_entry *entry = sk_entry_by_id(sync, id);
    return entry && !entry->dead;
}

static bool was_first_shared_here(const skein_sync *sync, uint64_t id) {
    return id >> 32 == sync->desc.peer;
}

// Also keeps new ids apart from those in the snapshot, which may be of an earlier run.
static size_t count_first_shared_here(skein_sync *sync) {
    size_t count = 0;
    SK_EACH (const sk_shared_id, shared, sk_ids_of(sync)->by_index) {
        if (!was_first_shared_here(sync, shared->id)) continue;
        sync->last_number = SK_MAX(sync->last_number, (uint32_t)shared->id);
        count++;
    }
    return count;
}

static void find_entry(skein_sync *sync, skein_entity entity) {
    uint64_t id = sk_id_of(sync, entity);
    if (!id) return;
    if (is_known_alive(sync, id) && !sk_entry_by_id(sync, id)->entity.bits)
        sk_entry_by_id(sync, id)->entity = entity;
    else if (was_first_shared_here(sync, id))
        sk_share_anew(sync, entity);
    else
        sync->has_strays = true;
}

skein_status sk_sync_follow_world(skein_sync *sync) {
    skein_world *world = sync->world;
    if (sync->loads == world->loads) return SKEIN_OK;
    if (!sk_entries_reserve(sync, count_first_shared_here(sync)))
        return sk_world_no_memory(world, "replication");
    for (size_t i = 0; i < sk_entry_count(sync); i++) sk_entry_at(sync, i)->entity.bits = 0;
    for (uint32_t index = 0; index < world->store.records.count; index++)
        find_entry(sync, sk_entity_by_index(world, index));
    sync->has_lost = true; // so all entities of other peers are written again
    sync->loads = world->loads;
    return SKEIN_OK;
}
