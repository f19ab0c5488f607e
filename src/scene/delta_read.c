// Applying a delta, in three passes: check all of it and reserve memory, so that a refused delta
// changes nothing; take its items into the entries; and have the world mirror those.
#include "scene/sync.h"

typedef struct reader {
    const char *next; // the items that have yet to be read
    const char *end;
    sk_sender sender; // as it was before this delta; its tick is 0 for a new one

    // The item that was read last.
    sk_delta_item item;
    uint64_t parent;                   // with SK_PARENT
    uint64_t notice_tick;              // with SK_REQUEST or SK_REFUSAL
    sk_block values[SKEIN_MAX_SYNCED]; // those in `sent`; a list of links without its count
    size_t first_list, end_list;       // its lists of links among all of the delta's
} reader;

// ---- Parsing ----

static bool is_notice(const sk_delta_item *item) {
    return item->flags & (SK_REQUEST | SK_REFUSAL);
}

// Moves past `size` bytes, and copies them unless `to` is NULL. False if the items end first.
static bool read_bytes(reader *reader, void *to, size_t size) {
    if ((size_t)(reader->end - reader->next) < size) return false;
    if (to) memcpy(to, reader->next, size);
    reader->next += size;
    return true;
}

static bool is_well_formed(const skein_sync *sync, const sk_delta_item *item) {
    if (item->id == 0 || item->owner == 0) return false;
    if ((uint64_t)item->has >> sync->component_count) return false;
    if (item->sent & ~item->has) return false;
    return !(item->flags & SK_WHOLE) || item->sent == item->has;
}

static bool read_value(const skein_sync *sync, reader *reader, size_t component) {
    uint32_t count = 1;
    if (sk_has_bit(sync->link_kinds, component)) {
        if (!read_bytes(reader, &count, sizeof count) || !count) return false;
        reader->end_list++;
    }
    reader->values[component] = (sk_block){(char *)reader->next, count * sync->sizes[component]};
    return read_bytes(reader, NULL, reader->values[component].size);
}

// False if it is cut short or malformed.
static bool read_item(const skein_sync *sync, reader *reader) {
    const sk_delta_item *item = &reader->item;
    if (!read_bytes(reader, &reader->item, sizeof reader->item)) return false;
    if (is_notice(item) || item->flags & SK_PARENT) {
        uint64_t *number = is_notice(item) ? &reader->notice_tick : &reader->parent;
        if (!read_bytes(reader, number, sizeof *number)) return false;
    }
    reader->first_list = reader->end_list;
    for (size_t i = 0; i < sync->component_count; i++)
        if (sk_has_bit(item->sent, i) && !read_value(sync, reader, i)) return false;
    return is_well_formed(sync, item);
}

// ---- Checking ----

typedef enum verdict {
    CURRENT,  // it is to be applied
    OUTDATED, // it is skipped: something later is known already
    NOT_OWNED // its sender has no right to change the entity, so the whole delta is refused
} verdict;

static verdict classify_item(const skein_sync *sync, const reader *reader) {
    const sk_delta_item *item = &reader->item;
    uint32_t sender = reader->sender.peer;
    const sk_entry *entry = sk_entry_by_id(sync, item->id);
    if (is_notice(item)) {
        bool seen_before = reader->notice_tick <= reader->sender.tick;
        bool same_owner = entry && !entry->dead && entry->epoch == item->epoch;
        return same_owner && !seen_before ? CURRENT : OUTDATED;
    }
    if (!entry) {
        // An entity that has never changed owners can only come from the peer that its id names.
        bool may_own = item->epoch > 0 || (item->id >> 32 == sender && item->owner == sender);
        return may_own && item->flags & (SK_WHOLE | SK_DEAD) ? CURRENT : NOT_OWNED;
    }
    if (entry->dead || item->epoch < entry->epoch) return OUTDATED;
    if (entry->owner == sender) return CURRENT;
    // The former owner's delta that hands the entity over may arrive after the new owner's first.
    bool is_late_handover = item->owner != sender && item->epoch == entry->epoch;
    return is_late_handover ? OUTDATED : NOT_OWNED;
}

// Reads the head, and leaves the reader with the bytes between that and the checksum.
static skein_status open_delta(skein_world *world, const char *bytes, size_t size,
                               sk_delta_head *head, reader *reader) {
    uint64_t checksum;
    if (size < sizeof *head + sizeof checksum ||
        memcmp(bytes, SK_DELTA_MAGIC, sizeof head->magic) != 0)
        return sk_world_fail(world, SKEIN_DAMAGED, "this is not a Skein delta, or it is cut short");
    memcpy(head, bytes, sizeof *head);
    reader->next = bytes + sizeof *head;
    reader->end = bytes + size - sizeof checksum;
    memcpy(&checksum, reader->end, sizeof checksum);
    if (checksum != sk_hash(bytes, size - sizeof checksum, 0))
        return sk_world_fail(world, SKEIN_DAMAGED, "the delta is damaged: its checksum is wrong");
    if (head->version != SK_DELTA_VERSION)
        return sk_world_fail(world, SKEIN_DAMAGED,
                             "the delta has format %u, and this Skein reads %d", head->version,
                             SK_DELTA_VERSION);
    return SKEIN_OK;
}

static skein_status check_head(const skein_sync *sync, const sk_delta_head *head,
                               sk_sender sender) {
    skein_world *world = sync->world;
    if (head->peer != sender.peer || head->peer == sync->desc.peer)
        return sk_world_fail(world, SKEIN_INVALID,
                             "the delta is peer %u's, but came from peer %u to peer %u", head->peer,
                             sender.peer, sync->desc.peer);
    if (sender.is_dropped)
        return sk_world_fail(world, SKEIN_INVALID,
                             "peer %u has been dropped, and needs a new number to come back",
                             head->peer);
    if (head->schema != sync->schema)
        return sk_world_fail(world, SKEIN_INVALID,
                             "peer %u synchronises other components or fields", head->peer);
    bool is_known = sender.tick > 0;
    if (is_known && head->session != sender.session)
        return sk_world_fail(world, SKEIN_INVALID,
                             "peer %u has started anew, for which it needs a new number",
                             head->peer);
    bool leaves_gap = head->since > sender.tick || (is_known && sender.tick < head->forgotten);
    bool is_old = head->tick <= sender.tick;
    if (leaves_gap || is_old)
        return sk_world_fail(world, SKEIN_INVALID,
                             "the delta is out of order: it leads from tick %llu to %llu, and this "
                             "replica is at %llu",
                             (unsigned long long)head->since, (unsigned long long)head->tick,
                             (unsigned long long)sender.tick);
    return SKEIN_OK;
}

// False without memory.
static bool copy_link_lists(skein_sync *sync, const reader *reader) {
    const skein_allocator *allocator = &sync->world->allocator;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!sk_has_bit(reader->item.sent & sync->link_kinds, i)) continue;
        if (!sk_push(allocator, sync->link_lists, (sk_bytes){0})) return false;
        sk_bytes *list = &sync->link_lists.items[sync->link_lists.count - 1];
        if (!sk_append(allocator, list, reader->values[i].bytes, reader->values[i].size))
            return false;
    }
    return true;
}

// Also reserves all the memory that taking the items needs. It reads with a copy of the reader.
static skein_status check_items(skein_sync *sync, reader reader) {
    size_t items = 0;
    size_t new_entries = 0;
    size_t notices = 0;
    while (reader.next < reader.end) {
        if (!read_item(sync, &reader))
            return sk_world_fail(sync->world, SKEIN_DAMAGED,
                                 "the delta is damaged: an entity is malformed");
        if (classify_item(sync, &reader) == NOT_OWNED)
            return sk_world_fail(
                sync->world, SKEIN_INVALID,
                "peer %u does not own the entity with id %#llx, as far as this replica knows",
                reader.sender.peer, (unsigned long long)reader.item.id);
        if (!copy_link_lists(sync, &reader)) return sk_world_no_memory(sync->world, "a delta");
        items++;
        if (!sk_entry_by_id(sync, reader.item.id)) new_entries++;
        if (is_notice(&reader.item)) notices++;
    }
    const skein_allocator *allocator = &sync->world->allocator;
    bool reserved = sk_entries_reserve(sync, new_entries) &&
                    sk_reserve(allocator, sync->to_mirror, sync->to_mirror.count + items) &&
                    sk_reserve(allocator, sync->notices, sync->notices.count + notices) &&
                    sk_reserve(allocator, sync->senders, sync->senders.count + 1);
    return reserved ? SKEIN_OK : sk_world_no_memory(sync->world, "a delta");
}

// ---- Taking items into the entries. Nothing here can fail. ----

static void answer_request(skein_sync *sync, sk_entry *entry, uint32_t asker) {
    bool is_current = sk_entry_refresh(sync, entry); // so that the asker gets the latest values
    if (!sk_entry_is_own(sync, entry) || entry->dead) return;
    if (is_current && sync->desc.grant && sync->desc.grant(entry->entity, asker, sync->desc.data)) {
        entry->owner = asker;
        entry->epoch++;
        sk_entry_send_whole(sync, entry);
        return;
    }
    const sk_delta_item refusal = {
        .id = entry->id, .owner = asker, .epoch = entry->epoch, .flags = SK_REFUSAL};
    SK_ASSERT(sync->notices.count < sync->notices.capacity);
    sync->notices.items[sync->notices.count++] = (sk_notice){refusal, sync->tick};
}

static void take_refusal(const skein_sync *sync, const reader *reader, sk_entry *entry) {
    bool is_for_us = reader->item.owner == sync->desc.peer;
    if (is_for_us && entry->owner == reader->sender.peer) entry->requested = false;
}

static void take_values(const skein_sync *sync, const reader *reader, sk_entry *entry) {
    const sk_delta_item *item = &reader->item;
    uint32_t added_or_removed = item->has ^ entry->has;
    entry->pending |= item->flags & SK_WHOLE ? UINT32_MAX : item->sent | added_or_removed;
    entry->has = item->has;
    size_t list = reader->first_list;
    for (size_t i = 0; i < sync->component_count; i++) {
        if (!sk_has_bit(item->sent, i)) continue;
        if (sk_has_bit(sync->link_kinds, i)) {
            sk_bytes old = *sk_entry_links(sync, entry, i);
            *sk_entry_links(sync, entry, i) = sync->link_lists.items[list];
            sync->link_lists.items[list++] = old;
        } else {
            memcpy(sk_entry_value(sync, entry, i), reader->values[i].bytes, sync->sizes[i]);
        }
    }
}

static void take_state(skein_sync *sync, const reader *reader, sk_entry *entry) {
    const sk_delta_item *item = &reader->item;
    if (item->epoch != entry->epoch) entry->requested = false; // whoever got it, that is the answer
    entry->owner = item->owner;
    entry->epoch = item->epoch;
    entry->dead = item->flags & SK_DEAD;
    take_values(sync, reader, entry);
    if (item->flags & SK_PARENT) {
        entry->parent = reader->parent;
        entry->parent_pending = true;
    }
    if (sk_entry_is_own(sync, entry)) sk_entry_send_whole(sync, entry); // it was handed to us
    sk_entry_queue(sync, entry);
}

static void take_items(skein_sync *sync, reader reader) {
    while (reader.next < reader.end) {
        bool well_formed = read_item(sync, &reader);
        SK_ASSERT(well_formed);
        if (classify_item(sync, &reader) != CURRENT) continue;
        sk_entry *entry = sk_entry_by_id(sync, reader.item.id);
        if (reader.item.flags & SK_REFUSAL)
            take_refusal(sync, &reader, entry);
        else if (reader.item.flags & SK_REQUEST)
            answer_request(sync, entry, reader.sender.peer);
        else
            take_state(sync, &reader, entry ? entry : sk_entry_add(sync, reader.item.id));
    }
}

// Its index, or the count of senders for a new one.
static size_t find_sender(const skein_sync *sync, uint32_t peer) {
    size_t index = 0;
    while (index < sync->senders.count && sync->senders.items[index].peer != peer) index++;
    return index;
}

skein_status skein_sync_apply(skein_sync *sync, uint32_t peer, const void *bytes, size_t size) {
    SKEIN_TRY(sk_check_unlocked(sync->world));
    size_t index = find_sender(sync, peer);
    bool is_new = index == sync->senders.count;
    reader reader = {.sender = is_new ? (sk_sender){.peer = peer} : sync->senders.items[index]};
    sk_delta_head head;
    SKEIN_TRY(open_delta(sync->world, bytes, size, &head, &reader));
    SKEIN_TRY(check_head(sync, &head, reader.sender));
    SKEIN_TRY(sk_sync_follow_world(sync));
    skein_status status = check_items(sync, reader);
    if (status == SKEIN_OK) take_items(sync, reader);
    SK_EACH (sk_bytes, list, sync->link_lists) sk_release(&sync->world->allocator, *list);
    sync->link_lists.count = 0;
    SKEIN_TRY(status);
    if (is_new) sync->senders.count++;
    sync->senders.items[index] = (sk_sender){peer, head.session, head.tick};
    return sk_sync_mirror(sync);
}

// It is as if the peer's last delta had told of the deaths of all its entities.
skein_status skein_sync_drop(skein_sync *sync, uint32_t peer) {
    skein_world *world = sync->world;
    SKEIN_TRY(sk_check_unlocked(world));
    if (!peer || peer == sync->desc.peer)
        return sk_world_fail(world, SKEIN_INVALID, "%u is not the number of another peer", peer);
    SKEIN_TRY(sk_sync_follow_world(sync));
    size_t index = find_sender(sync, peer);
    if (!sk_reserve(&world->allocator, sync->to_mirror, sk_entry_count(sync)) ||
        !sk_reserve(&world->allocator, sync->senders, index + 1))
        return sk_world_no_memory(world, "replication");
    if (index == sync->senders.count) sync->senders.count++;
    sync->senders.items[index] = (sk_sender){.peer = peer, .is_dropped = true};
    for (size_t i = 0; i < sk_entry_count(sync); i++) {
        sk_entry *entry = sk_entry_at(sync, i);
        if (entry->owner != peer) continue;
        entry->dead = true;
        sk_entry_queue(sync, entry);
    }
    return sk_sync_mirror(sync);
}
