// The entries of synchronised entities.
#include "scene/sync.h"
#include "base/clock.h"

static skein_status describe_values(skein_sync *sync) {
    skein_world *world = sync->world;
    size_t largest = 0, count = 0;
    for (; count < SKEIN_MAX_SYNCED && sync->desc.components[count].id; count++) {
        SKEIN_TRY(sk_check_component(world, sync->desc.components[count]));
        const skein_component_desc *desc =
            skein_component_describe(world, sync->desc.components[count]);
        if (desc->destroy || desc->host_owned)
            return sk_world_fail(world, SKEIN_INVALID, "'%s' points to memory, so it cannot travel",
                                 desc->name);
        sync->schema = sk_hash(desc->name, strlen(desc->name), sync->schema);
        sync->offsets[count + 1] = sync->offsets[count];
        for (const skein_field *field = desc->fields;
             desc->field_count && field < desc->fields + desc->field_count; field++) {
            sync->schema = sk_hash(field->name, strlen(field->name),
                                   sync->schema + (field->size << 8 | field->type));
            sync->offsets[count + 1] += field->size;
        }
        largest = SK_MAX(largest, desc->value_size);
    }
    sync->component_count = count;
    sync->entry_size = sk_round_up(
        sizeof(sk_shared) + count * sizeof(uint64_t) + sync->offsets[count], sizeof(uint64_t));
    return sk_resize(&world->allocator, sync->scratch, largest + 1)
               ? SKEIN_OK
               : sk_world_no_memory(world, "replication");
}

skein_status skein_sync_create(skein_world *world, const skein_sync_desc *given,
                               skein_sync **made) {
    *made = NULL;
    skein_sync_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, &world->error));
    if (!desc.peer) return sk_world_fail(world, SKEIN_INVALID, "a peer needs a number above 0");
    skein_sync *sync = sk_new(&world->allocator, sizeof *sync);
    if (!sync) return sk_world_no_memory(world, "replication");
    *sync = (skein_sync){.world = world, .desc = desc, .tick = 1, .session = sk_now_ns()};
    world->sync_count++;
    skein_status status = describe_values(sync);
    if (status == SKEIN_OK)
        *made = sync;
    else
        skein_sync_destroy(sync);
    return status;
}

void skein_sync_destroy(skein_sync *sync) {
    if (!sync) return;
    const skein_allocator *allocator = &sync->world->allocator;
    sync->world->sync_count--;
    sk_release(allocator, sync->entries);
    sk_release(allocator, sync->delta);
    sk_release(allocator, sync->scratch);
    sk_release(allocator, sync->unsettled);
    sk_release(allocator, sync->notices);
    sk_release(allocator, sync->heard);
    sk_map_release(allocator, &sync->by_id);
    sk_map_release(allocator, &sync->by_entity);
    sk_delete(allocator, sync, sizeof *sync);
}

bool sk_shared_reserve(skein_sync *sync, size_t more) {
    const skein_allocator *allocator = &sync->world->allocator;
    return sk_reserve(allocator, sync->entries, sync->entries.count + more * sync->entry_size) &&
           sk_map_reserve(allocator, &sync->by_id, more) &&
           sk_map_reserve(allocator, &sync->by_entity, more);
}

sk_shared *sk_shared_add(skein_sync *sync, uint64_t id) {
    sk_shared *entry = memset(sk_shared_at(sync, sk_shared_count(sync)), 0, sync->entry_size);
    entry->id = id;
    sync->entries.count += sync->entry_size;
    sk_map_put(&sync->by_id, sk_mix(id), sk_shared_count(sync));
    return entry;
}

void sk_shared_bind(skein_sync *sync, sk_shared *entry, skein_entity entity) {
    size_t place = (size_t)((char *)entry - sync->entries.items) / sync->entry_size + 1;
    if (entry->entity.bits) sk_map_remove(&sync->by_entity, sk_mix(entry->entity.bits), place);
    if (entity.bits) sk_map_put(&sync->by_entity, sk_mix(entity.bits), place);
    entry->entity = entity;
}

skein_status skein_sync_share(skein_sync *sync, skein_entity entity) {
    SKEIN_TRY(sk_check_alive(sync->world, entity));
    if (sk_shared_in(sync, &sync->by_entity, entity.bits)) return SKEIN_OK;
    uint64_t id;
    do id = (uint64_t)sync->desc.peer << 32 | (uint32_t)++sync->made; // after 2^32 they come round
    while (sk_shared_in(sync, &sync->by_id, id));
    if (!sk_shared_reserve(sync, 1)) return sk_world_no_memory(sync->world, "replication");
    sk_shared *entry = sk_shared_add(sync, id);
    sk_shared_bind(sync, entry, entity);
    entry->owner = sync->desc.peer;
    entry->tick = entry->whole_tick = sync->tick;
    return SKEIN_OK;
}

skein_status skein_sync_request(skein_sync *sync, skein_entity entity) {
    SKEIN_TRY(sk_check_alive(sync->world, entity));
    sk_shared *entry = sk_shared_in(sync, &sync->by_entity, entity.bits);
    if (!entry)
        return sk_world_fail(sync->world, SKEIN_NOT_FOUND, "entity %#llx is not synchronised",
                             (unsigned long long)entity.bits);
    if (entry->owner == sync->desc.peer || entry->requested) return SKEIN_OK;
    entry->requested = sk_push(
        &sync->world->allocator, sync->notices,
        (sk_notice){{entry->id, sync->desc.peer, entry->epoch, .flags = SK_REQUEST}, sync->tick});
    return entry->requested ? SKEIN_OK : sk_world_no_memory(sync->world, "replication");
}

void skein_sync_describe_sized(const skein_sync *sync, skein_entity entity, skein_sync_info *info,
                               size_t size) {
    const sk_shared *entry =
        skein_alive(sync->world, entity) ? sk_shared_in(sync, &sync->by_entity, entity.bits) : NULL;
    skein_sync_info result = {0};
    if (entry)
        result = (skein_sync_info){
            .id = entry->id, .owner = entry->owner, .requested = entry->requested};
    sk_result_write(info, size, &result, sizeof result);
}

// The last entry takes its place.
static void remove_entry(skein_sync *sync, size_t index) {
    size_t last = sk_shared_count(sync) - 1;
    sk_shared *entry = sk_shared_at(sync, index), *moved = sk_shared_at(sync, last);
    skein_entity entity = moved->entity;
    sk_shared_bind(sync, entry, (skein_entity){0});
    sk_map_remove(&sync->by_id, sk_mix(entry->id), index + 1);
    sync->entries.count -= sync->entry_size;
    if (index == last) return;
    sk_shared_bind(sync, moved, (skein_entity){0});
    sk_map_remove(&sync->by_id, sk_mix(moved->id), last + 1);
    memcpy(entry, moved, sync->entry_size);
    sk_map_put(&sync->by_id, sk_mix(entry->id), index + 1);
    sk_shared_bind(sync, entry, entity);
}

void skein_sync_forget(skein_sync *sync, uint64_t tick) {
    sync->forgotten = SK_MAX(sync->forgotten, SK_MIN(tick, sync->tick - 1));
    for (size_t i = sk_shared_count(sync); i-- > 0;) {
        sk_shared *entry = sk_shared_at(sync, i);
        if (entry->tick > sync->forgotten || entry->listed) continue;
        if (entry->dead)
            remove_entry(sync, i);
        else if (entry->owner != sync->desc.peer)
            entry->tick = 0; // all know that it was handed over
    }
    size_t kept = 0;
    SK_EACH (const sk_notice, notice, sync->notices)
        if (notice->tick > sync->forgotten) sync->notices.items[kept++] = *notice;
    sync->notices.count = kept;
}
