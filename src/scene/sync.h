// The inside of replication. docs/formats.md describes a delta.
//
// Each synchronised entity has an entry, with a copy of its values in the form in which they
// travel: fields packed, and ids in place of handles. The owner finds changes by comparing the
// world with the entries, so it also sees writes to columns, and stamps them with its tick
// (delta_write.c). A receiver takes a delta into its entries (delta_read.c), and then changes its
// world to match them (mirror.c). The way from an entity to its id lies in the world's store, so
// that a snapshot rewinds it; the entries then follow (rollback.c).
#ifndef SK_SYNC_H
#define SK_SYNC_H

#include "base/hash.h"
#include "ecs/links.h"

#include <skein/sync.h>

// ---- Deltas: a head, items, and a checksum ----

enum { SK_DELTA_VERSION = 1 };
#define SK_DELTA_MAGIC "SKEINDLT"

typedef struct sk_delta_head {
    char magic[8];
    uint32_t version;
    uint32_t peer;      // the sender
    uint64_t schema;    // as in the sender's skein_sync
    uint64_t session;   // likewise
    uint64_t since;     // the delta has the changes after this tick,
    uint64_t tick;      // up to this one
    uint64_t forgotten; // as in the sender's skein_sync
} sk_delta_head;

// An item's flags.
enum {
    SK_WHOLE = 1,   // it has all the entity's values
    SK_PARENT = 2,  // it has the parent's id
    SK_DEAD = 4,    // the entity has been destroyed
    SK_REQUEST = 8, // `owner` asks for the entity
    SK_REFUSAL = 16 // `owner` asked, and does not get it
};

// It is followed by the parent's id or by a notice's tick, and then by the values in `sent`. That
// of a kind of link is a uint32_t count and so many links, each its target's id and its fields.
typedef struct __attribute__((packed)) sk_delta_item {
    uint64_t id;
    uint32_t owner;
    uint32_t epoch;
    uint32_t has;  // a bit for each component that the entity has
    uint32_t sent; // of those, the ones whose values follow
    uint8_t flags;
} sk_delta_item;

// A request or a refusal. Like a change, it is in every delta that spans its tick.
typedef struct sk_notice {
    sk_delta_item item;
    uint64_t tick;
} sk_notice;

// ---- A peer's state ----

typedef struct sk_entry {
    uint64_t id;         // the peer that first shared the entity, above a count
    uint64_t parent;     // an id, or 0
    skein_entity entity; // in this world; null until it is created here
    uint32_t owner;
    uint32_t epoch;   // how often the owner has changed
    uint32_t has;     // a bit for each component that the entity has
    uint32_t pending; // a bit for each that has yet to be set or removed in the world
    bool dead;
    bool requested;      // by this peer, which has had no answer
    bool parent_pending; // the world has yet to get `parent`
    bool queued;         // its id is in sync->to_mirror

    // The ticks of the last changes that this peer has to send.
    uint64_t tick;        // of any kind
    uint64_t whole_tick;  // one that calls for all values: the first sharing, or a new owner
    uint64_t parent_tick; // of the parent
    uint64_t ticks[];     // of each component. The values come after these
} sk_entry;

// The last delta that was applied from a peer.
typedef struct sk_sender {
    uint32_t peer;
    uint64_t session;
    uint64_t tick;
    bool is_dropped;
} sk_sender;

struct skein_sync {
    skein_world *world;
    skein_sync_desc desc;
    size_t component_count;
    uint32_t link_kinds;              // a bit for each of the components that is a kind of link
    size_t offsets[SKEIN_MAX_SYNCED]; // of each component among an entry's values
    size_t sizes[SKEIN_MAX_SYNCED];   // of its packed value, or of one link with its target's id
    uint64_t key;                     // of its list among the store's `shared`
    uint64_t loads;                   // the world's, when the entries last followed it
    bool has_strays;                  // a load has brought back entities that their owners lack
    size_t entry_size;                // with its ticks and values
    uint64_t schema;                  // a hash of the components' names and fields
    uint64_t session;                 // tells a peer that has restarted from the one before
    uint64_t tick;                    // of the next delta
    uint64_t forgotten;               // deaths and notices up to this tick are no longer kept
    uint32_t last_number;             // the lower half of the last id made here; it wraps
    bool has_lost;                    // some entry is lost; see sk_entry_is_lost

    sk_bytes entries;
    sk_map by_id;                 // to 1 + the index of an entry
    SK_ARRAY(uint64_t) to_mirror; // the ids of the entries that the world does not match yet
    SK_ARRAY(sk_notice) notices;
    SK_ARRAY(sk_sender) senders;
    sk_bytes delta;                // the last that was encoded
    sk_bytes scratch;              // room for any one component's struct
    sk_bytes packed;               // the value that was packed last
    SK_ARRAY(sk_bytes) link_lists; // copies of those in the delta that is being applied, in order
};

static inline bool sk_has_bit(uint32_t bits, size_t component) {
    return bits >> component & 1;
}

static inline const skein_component_desc *sk_synced_desc(const skein_sync *sync, size_t component) {
    return skein_component_describe(sync->world, sync->desc.components[component]);
}

static inline size_t sk_entry_count(const skein_sync *sync) {
    return sync->entries.count / sync->entry_size;
}

static inline sk_entry *sk_entry_at(const skein_sync *sync, size_t index) {
    SK_ASSERT(index * sync->entry_size < sync->entries.count);
    return (sk_entry *)(sync->entries.items + index * sync->entry_size);
}

// NULL if there is none. sk_mix is a bijection, so the first value under the hash is the right one.
static inline sk_entry *sk_entry_by_id(const skein_sync *sync, uint64_t id) {
    size_t probe = 0;
    uint64_t number = sk_map_next(&sync->by_id, sk_mix(id), &probe);
    return number ? sk_entry_at(sync, number - 1) : NULL;
}

static inline sk_shared_ids *sk_ids_of(const skein_sync *sync) {
    return sk_shared_ids_of(sync->world, sync->key);
}

// 0 for an entity that is dead or not synchronised.
static inline uint64_t sk_id_of(const skein_sync *sync, skein_entity entity) {
    const sk_shared_ids *ids = sk_ids_of(sync);
    if (sk_index_of(entity) >= ids->by_index.count || !sk_record_of(sync->world, entity)) return 0;
    const sk_shared_id *shared = &ids->by_index.items[sk_index_of(entity)];
    return shared->generation == sk_generation_of(entity) ? shared->id : 0;
}

static inline char *sk_entry_value(const skein_sync *sync, sk_entry *entry, size_t component) {
    SK_ASSERT(component < sync->component_count);
    return (char *)(entry->ticks + sync->component_count) + sync->offsets[component];
}

// The value of a kind of link is the packed list of the entity's outgoing links, in their order.
static inline sk_bytes *sk_entry_links(const skein_sync *sync, sk_entry *entry, size_t kind) {
    SK_ASSERT(sk_has_bit(sync->link_kinds, kind));
    return (sk_bytes *)sk_entry_value(sync, entry, kind);
}

static inline bool sk_entry_is_own(const skein_sync *sync, const sk_entry *entry) {
    return entry->owner == sync->desc.peer;
}

// Whether the entity was destroyed in this world, as along with a parent, while its owner keeps it.
static inline bool sk_entry_is_lost(const skein_sync *sync, const sk_entry *entry) {
    return !entry->dead && entry->entity.bits && !skein_alive(sync->world, entry->entity);
}

// ---- sync.c ----

// Makes room for `more` entries, and for the ids of all entities and one more. sk_entry_add,
// sk_entry_bind and sk_share_anew need it, and cannot fail.
bool sk_entries_reserve(skein_sync *sync, size_t more);
sk_entry *sk_entry_add(skein_sync *sync, uint64_t id);
void sk_entry_bind(skein_sync *sync, sk_entry *entry, skein_entity entity);

// Gives a living entity a new id and an entry, with this peer as its owner.
void sk_share_anew(skein_sync *sync, skein_entity entity);

// Has the next delta carry all of the entity.
void sk_entry_send_whole(const skein_sync *sync, sk_entry *entry);

// ---- pack.c: between a component's struct and the form in which it travels ----

// Appends a struct's fields to sync->packed. False without memory.
bool sk_pack(skein_sync *sync, size_t component, const char *value);

// Builds the struct in sync->scratch. False if it refers to an id that is not known yet.
bool sk_unpack(const skein_sync *sync, size_t component, const char *packed);

// False if that id is not known yet. Id 0, and an entity that has died, give the null handle.
bool sk_entity_by_id(const skein_sync *sync, uint64_t id, skein_entity *entity);

// ---- rollback.c ----

// If the world has been reset or loaded, matches the entries to the entities that it has now.
skein_status sk_sync_follow_world(skein_sync *sync);

// ---- delta_write.c ----

// If the entity is this peer's, brings its entry up to date with the world. False without memory.
bool sk_entry_refresh(skein_sync *sync, sk_entry *entry);

// ---- mirror.c ----

// Adds an entry to sync->to_mirror, which must have room for it, unless it is there already.
void sk_entry_queue(skein_sync *sync, sk_entry *entry);

// Changes the world to match the queued entries.
skein_status sk_sync_mirror(skein_sync *sync);

#endif
