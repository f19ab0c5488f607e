// Applying a delta: check all of it, take it into the entries, and then have the world mirror
// those.
#include "scene/sync.h"

typedef struct reader {
    const char *next, *end;
    uint32_t peer;
    uint64_t heard, session; // that peer's last tick before this delta, and its session
    sk_delta_item item;
    uint64_t extra; // the parent, or a notice's tick
    const char *values;
} reader;

static bool is_notice(const sk_delta_item *item) {
    return item->flags & (SK_REQUEST | SK_REFUSAL);
}

// False if it is malformed.
static bool read_item(const skein_sync *sync, reader *reader) {
    sk_delta_item *item = &reader->item;
    size_t left = (size_t)(reader->end - reader->next);
    if (left < sizeof *item) return false;
    memcpy(item, reader->next, sizeof *item);
    size_t extra = item->flags & SK_PARENT || is_notice(item) ? sizeof reader->extra : 0,
           size = sizeof *item + extra;
    for (size_t i = 0; i < sync->component_count; i++)
        size += (item->sent >> i & 1) * sk_synced_size(sync, i);
    if (left < size) return false;
    memcpy(&reader->extra, reader->next + sizeof *item, extra);
    reader->values = reader->next + sizeof *item + extra;
    reader->next += size;
    return item->id && item->owner && !((uint64_t)item->has >> sync->component_count) &&
           !(item->sent & ~item->has) && (!(item->flags & SK_WHOLE) || item->sent == item->has);
}

typedef enum verdict { TAKEN, OUTDATED, REFUSED } verdict;

// A former owner's news may arrive after its successor's.
static verdict judge(const skein_sync *sync, const reader *reader) {
    const sk_delta_item *item = &reader->item;
    const sk_shared *entry = sk_shared_in(sync, &sync->by_id, item->id);
    if (is_notice(item))
        return entry && !entry->dead && reader->extra > reader->heard && entry->epoch == item->epoch
                   ? TAKEN
                   : OUTDATED;
    if (!entry) {
        bool may_own =
            item->epoch || (item->id >> 32 == reader->peer && item->owner == reader->peer);
        return may_own && item->flags & (SK_WHOLE | SK_DEAD) ? TAKEN : REFUSED;
    }
    if (entry->dead || item->epoch < entry->epoch) return OUTDATED;
    if (entry->owner == reader->peer) return TAKEN;
    return item->owner != reader->peer && item->epoch == entry->epoch ? OUTDATED : REFUSED;
}

static void take_notice(skein_sync *sync, const reader *reader, sk_shared *entry) {
    const sk_delta_item *item = &reader->item;
    if (item->flags & SK_REFUSAL) {
        entry->requested &= item->owner != sync->desc.peer || entry->owner != reader->peer;
        return;
    }
    sk_shared_look(sync, entry);
    if (entry->owner != sync->desc.peer || entry->dead) return;
    if (sync->desc.grant && sync->desc.grant(entry->entity, reader->peer, sync->desc.data)) {
        entry->owner = reader->peer;
        entry->epoch++;
        entry->tick = entry->whole_tick = sync->tick;
    } else {
        sync->notices.items[sync->notices.count++] =
            (sk_notice){{entry->id, reader->peer, entry->epoch, .flags = SK_REFUSAL}, sync->tick};
    }
}

static void take_state(skein_sync *sync, const reader *reader, sk_shared *entry) {
    const sk_delta_item *item = &reader->item;
    const char *value = reader->values;
    entry->requested &= item->epoch == entry->epoch;
    entry->owner = item->owner;
    entry->epoch = item->epoch;
    entry->dead = item->flags & SK_DEAD;
    entry->pending |= item->flags & SK_WHOLE ? UINT32_MAX : item->sent | (item->has ^ entry->has);
    entry->has = item->has;
    for (size_t i = 0; i < sync->component_count; i++) {
        size_t size = (item->sent >> i & 1) * sk_synced_size(sync, i);
        memcpy(sk_shared_value(sync, entry, i), value, size);
        value += size;
    }
    if (item->flags & SK_PARENT) entry->parent = reader->extra, entry->relink = true;
    if (entry->owner == sync->desc.peer) entry->tick = entry->whole_tick = sync->tick;
    if (!entry->listed) sync->unsettled.items[sync->unsettled.count++] = entry->id;
    entry->listed = true;
}

static skein_status check_head(const skein_sync *sync, reader *reader, size_t size,
                               uint64_t *tick) {
    skein_world *world = sync->world;
    sk_delta_head head;
    if (size < sizeof head + sizeof(uint64_t) ||
        memcmp(reader->next, SK_DELTA_MAGIC, sizeof head.magic) != 0)
        return sk_world_fail(world, SKEIN_DAMAGED, "this is not a Skein delta, or it is cut short");
    memcpy(&head, reader->next, sizeof head);
    reader->end = reader->next + size - sizeof(uint64_t);
    if (memcmp(reader->end, &(uint64_t){sk_hash(reader->next, size - sizeof(uint64_t), 0)},
               sizeof(uint64_t)) != 0)
        return sk_world_fail(world, SKEIN_DAMAGED, "the delta is damaged: its checksum is wrong");
    reader->next += sizeof head;
    *tick = head.tick;
    if (head.version != SK_DELTA_VERSION)
        return sk_world_fail(world, SKEIN_DAMAGED,
                             "the delta has format %u, and this Skein reads %d", head.version,
                             SK_DELTA_VERSION);
    if (head.peer != reader->peer || head.peer == sync->desc.peer)
        return sk_world_fail(world, SKEIN_INVALID,
                             "the delta is peer %u's, but came from peer %u to peer %u", head.peer,
                             reader->peer, sync->desc.peer);
    if (head.schema != sync->schema)
        return sk_world_fail(world, SKEIN_INVALID,
                             "peer %u synchronises other components or fields", head.peer);
    if (reader->heard && head.session != reader->session)
        return sk_world_fail(world, SKEIN_INVALID,
                             "peer %u has started anew, for which it needs a new number",
                             head.peer);
    reader->session = head.session;
    if (head.since > reader->heard || head.tick <= reader->heard ||
        (reader->heard && reader->heard < head.forgotten))
        return sk_world_fail(world, SKEIN_INVALID,
                             "the delta is out of order: it leads from tick %llu to %llu, and this "
                             "replica is at %llu",
                             (unsigned long long)head.since, (unsigned long long)head.tick,
                             (unsigned long long)reader->heard);
    return SKEIN_OK;
}

static skein_status check_items(skein_sync *sync, reader reader) {
    const skein_allocator *allocator = &sync->world->allocator;
    size_t items = 0, births = 0, notices = 0;
    for (; reader.next < reader.end; items++) {
        if (!read_item(sync, &reader))
            return sk_world_fail(sync->world, SKEIN_DAMAGED,
                                 "the delta is damaged: an entity is malformed");
        if (judge(sync, &reader) == REFUSED)
            return sk_world_fail(
                sync->world, SKEIN_INVALID,
                "peer %u does not own the entity with id %#llx, as far as this replica knows",
                reader.peer, (unsigned long long)reader.item.id);
        births += !sk_shared_in(sync, &sync->by_id, reader.item.id);
        notices += is_notice(&reader.item);
    }
    return sk_shared_reserve(sync, births) &&
                   sk_reserve(allocator, sync->unsettled, sync->unsettled.count + items) &&
                   sk_reserve(allocator, sync->notices, sync->notices.count + notices) &&
                   sk_reserve(allocator, sync->heard, sync->heard.count + 1)
               ? SKEIN_OK
               : sk_world_no_memory(sync->world, "a delta");
}

skein_status skein_sync_apply(skein_sync *sync, uint32_t peer, const void *bytes, size_t size) {
    SKEIN_TRY(sk_check_unlocked(sync->world));
    size_t known = 0;
    while (known < sync->heard.count && sync->heard.items[known].peer != peer) known++;
    sk_heard last = known < sync->heard.count ? sync->heard.items[known] : (sk_heard){0};
    reader reader = {.next = bytes, .peer = peer, .heard = last.tick, .session = last.session};
    uint64_t tick;
    SKEIN_TRY(check_head(sync, &reader, size, &tick));
    SKEIN_TRY(check_items(sync, reader));
    while (reader.next < reader.end && read_item(sync, &reader)) {
        if (judge(sync, &reader) != TAKEN) continue;
        sk_shared *entry = sk_shared_in(sync, &sync->by_id, reader.item.id);
        (is_notice(&reader.item) ? take_notice : take_state)(
            sync, &reader, entry ? entry : sk_shared_add(sync, reader.item.id));
    }
    sync->heard.items[known] = (sk_heard){peer, reader.session, tick};
    sync->heard.count += known == sync->heard.count;
    return sk_sync_mirror(sync);
}
