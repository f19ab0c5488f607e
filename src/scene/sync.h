// The inside of replication. Each synchronised entity has an entry with a copy of its values as
// they travel. The owner finds changes by comparing with that, so it sees writes to columns too,
// and stamps them with its tick. docs/formats.md describes a delta.
#ifndef SK_SYNC_H
#define SK_SYNC_H

#include "base/hash.h"
#include "ecs/world.h"

#include <skein/sync.h>

typedef struct sk_shared {
    uint64_t id, parent; // an id is the peer that made it, above a count
    skein_entity entity;
    uint32_t owner, epoch;                // the epoch counts the changes of owner
    uint32_t has;                         // a bit for each component
    uint32_t pending;                     // of those, the ones that the world has yet to get
    bool dead, requested, relink, listed; // `listed`: it is among the unsettled
    // The last change that this peer has to tell; the last that calls for all values; the parent's.
    uint64_t tick, whole_tick, parent_tick;
    uint64_t ticks[]; // for each component; and then their values, field after field
} sk_shared;

enum { SK_DELTA_VERSION = 1 };
#define SK_DELTA_MAGIC "SKEINDLT"

typedef struct sk_delta_head {
    char magic[8];
    uint32_t version, peer;
    uint64_t schema, session, since, tick, forgotten;
} sk_delta_head;

enum { SK_WHOLE = 1, SK_PARENT = 2, SK_DEAD = 4, SK_REQUEST = 8, SK_REFUSAL = 16 };

// Then come the parent's id, if it is flagged, and the values in `sent`. A request or a refusal has
// the peer that asks as its `owner`, and then its tick.
typedef struct __attribute__((packed)) sk_delta_item {
    uint64_t id;
    uint32_t owner, epoch, has, sent;
    uint8_t flags;
} sk_delta_item;

typedef struct sk_notice {
    sk_delta_item item;
    uint64_t tick;
} sk_notice;

typedef struct sk_heard {
    uint32_t peer;
    uint64_t session, tick;
} sk_heard;

struct skein_sync {
    skein_world *world;
    skein_sync_desc desc;
    size_t component_count, offsets[SKEIN_MAX_SYNCED + 1], entry_size; // offsets among the values
    uint64_t schema, tick, forgotten, made; // `tick` is that of the next delta
    uint64_t session; // tells a peer that has started anew from the one before
    bool has_lost;    // another's entity has been destroyed here
    sk_bytes entries, delta, scratch;
    sk_map by_id, by_entity;      // to entries, counted from 1
    SK_ARRAY(uint64_t) unsettled; // ids of the entries that the world does not mirror yet
    SK_ARRAY(sk_notice) notices;
    SK_ARRAY(sk_heard) heard;
};

static inline size_t sk_shared_count(const skein_sync *sync) {
    return sync->entries.count / sync->entry_size;
}

static inline sk_shared *sk_shared_at(const skein_sync *sync, size_t index) {
    return (sk_shared *)(sync->entries.items + index * sync->entry_size);
}

// NULL if there is none. sk_mix is a bijection, so the first that is found is the one.
static inline sk_shared *sk_shared_in(const skein_sync *sync, const sk_map *map, uint64_t key) {
    uint64_t place = sk_map_next(map, sk_mix(key), &(size_t){0});
    return place ? sk_shared_at(sync, place - 1) : NULL;
}

static inline char *sk_shared_value(const skein_sync *sync, sk_shared *entry, size_t component) {
    return (char *)(entry->ticks + sync->component_count) + sync->offsets[component];
}

static inline size_t sk_synced_size(const skein_sync *sync, size_t component) {
    return sync->offsets[component + 1] - sync->offsets[component];
}

// It went with a parent here, though its owner keeps it.
static inline bool sk_shared_is_lost(const skein_sync *sync, const sk_shared *entry) {
    return !entry->dead && entry->entity.bits && !skein_alive(sync->world, entry->entity);
}

// sync.c. Reserve before adding.
bool sk_shared_reserve(skein_sync *sync, size_t more);
sk_shared *sk_shared_add(skein_sync *sync, uint64_t id);
void sk_shared_bind(skein_sync *sync, sk_shared *entry, skein_entity entity);

// delta_write.c: if the entity is this peer's, brings its entry up to date.
void sk_shared_look(const skein_sync *sync, sk_shared *entry);

// mirror.c
skein_status sk_sync_mirror(skein_sync *sync);

#endif
