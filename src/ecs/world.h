// The inside of a world.
#ifndef SK_WORLD_H
#define SK_WORLD_H

#include "base/error.h"
#include "base/map.h"
#include "ecs/commands.h"
#include "ecs/table.h"

// An entity is its generation above the index of its record. Generations start at 1; those from
// SK_STAND_IN up mark the stand-ins of commands, and a record that reaches it is retired.
#define SK_STAND_IN 0xFFFF0000u
#define SK_NO_TABLE UINT32_MAX
#define SK_MAX_ENTITIES ((size_t)1 << 31)

typedef struct sk_record {
    uint32_t generation, table, row;
} sk_record;

typedef struct sk_sparse {
    sk_table *table;
    SK_ARRAY(uint32_t) rows;  // by entity index, counted from 1; 0 if absent
    SK_ARRAY(uint64_t) ticks; // by entity index, if the component is watched
} sk_sparse;

// An entity's place in the hierarchy. Links are entity indices, counted from 1.
typedef struct sk_node {
    uint32_t parent, first_child, next, previous; // the first child's `previous` is the last
    char *name;
} sk_node;

typedef struct sk_edge {
    uint32_t from, component;
    sk_table *to;
} sk_edge;

// Time is a base plus a count of equal steps, so that it does not drift.
typedef struct sk_clock {
    uint64_t step, base_step;
    double base_time, dt;
} sk_clock;

// All that a snapshot holds. Loading one fills a new store, and then swaps it in.
typedef struct sk_store {
    SK_ARRAY(sk_record) records;
    SK_ARRAY(uint32_t) vacant; // records to use again; has room for all, so destroying cannot fail
    size_t alive;
    SK_ARRAY(sk_table *) tables;
    sk_map tables_by_mask;
    uint32_t recent_table;      // of the last entity that skein_create made
    sk_edge edges[256];         // a cache of sk_table_toggled
    SK_ARRAY(sk_sparse) sparse; // by component id
    SK_ARRAY(void *) resources; // by component id
    SK_ARRAY(sk_node) nodes;    // by entity index
    sk_map names, objects;
    sk_clock clock;
    uint64_t seed;
    uint64_t tick;           // for stamping writes; above every tick in `seen`
    SK_ARRAY(uint64_t) seen; // when each query with changed() last ran, in order of creation
} sk_store;

typedef struct sk_observer {
    skein_observer_desc desc;
    uint64_t id; // 0 once it is removed
} sk_observer;

// What the running system may touch, in checked mode.
typedef struct sk_audit {
    const sk_mask *components, *resources;
    _Atomic uint32_t breach; // a component that it touched besides
} sk_audit;

struct skein_world {
    skein_allocator allocator;
    size_t max_entities;
    skein_simd simd;
    SK_ARRAY(sk_component *) components; // by id; entry 0 is NULL
    SK_ARRAY(uint32_t) sparse_ids;
    sk_store store;

    // Counters that tell caches when to look again.
    uint64_t epoch;             // the store was replaced
    uint64_t occupancy;         // a table was made, emptied or first filled
    uint64_t version;           // rows came, went or moved
    uint64_t hierarchy_version; // the hierarchy changed

    SK_ARRAY(skein_query *) queries;
    size_t watchers; // queries with changed() made so far
    SK_ARRAY(sk_observer) observers;
    uint64_t last_observer;

    sk_commands commands;            // from the host's iterations and from observers
    SK_ARRAY(sk_commands *) buffers; // all of them, by id; `commands` is the first
    SK_ARRAY(sk_segment) merged;
    atomic_bool has_commands; // set when any buffer gets its first
    uint64_t dropped;
    skein_error observer_error;

    unsigned locks; // iterations and observers under way on the host's thread
    bool in_step;   // from a step's start to its end, exclusive systems included
    bool stepping;  // systems may be running on any thread
    sk_audit *audit;
    atomic_flag error_lock;
    skein_error error;
};

static inline uint32_t sk_index_of(skein_entity entity) {
    return (uint32_t)entity.bits;
}

static inline uint32_t sk_generation_of(skein_entity entity) {
    return (uint32_t)(entity.bits >> 32);
}

static inline skein_entity sk_entity_make(uint32_t index, uint32_t generation) {
    return (skein_entity){(uint64_t)generation << 32 | index};
}

static inline skein_entity sk_entity_by_index(const skein_world *world, uint32_t index) {
    return sk_entity_make(index, world->store.records.items[index].generation);
}

// NULL unless the entity is alive.
static inline sk_record *sk_record_of(const skein_world *world, skein_entity entity) {
    if (sk_index_of(entity) >= world->store.records.count) return NULL;
    sk_record *record = &world->store.records.items[sk_index_of(entity)];
    return record->generation == sk_generation_of(entity) && record->table != SK_NO_TABLE ? record
                                                                                          : NULL;
}

static inline sk_table *sk_table_at(const skein_world *world, size_t index) {
    return world->store.tables.items[index];
}

static inline sk_component *sk_component_at(const skein_world *world, uint32_t id) {
    return world->components.items[id];
}

// The first component with a field that refers to an entity, or 0.
static inline uint32_t sk_first_referrer(const skein_world *world) {
    for (uint32_t id = 1; id < world->components.count; id++)
        if (sk_component_at(world, id)->has_entity_fields) return id;
    return 0;
}

// NULL for a handle that is null or not of this world.
static inline sk_component *sk_component_of(const skein_world *world, skein_component component) {
    return component.id < world->components.count ? sk_component_at(world, component.id) : NULL;
}

static inline const char *sk_name_of(const skein_world *world, uint32_t id) {
    return sk_component_at(world, id)->desc.name;
}

static inline double sk_time_of(sk_clock clock) {
    return clock.base_time + (double)(clock.step - clock.base_step) * clock.dt;
}

// Any thread may report an error.
SKEIN_PRINTF(3, 4)
void sk_world_report(skein_world *world, skein_status status, const char *format, ...);
#define sk_world_fail(world, status, ...) (sk_world_report(world, status, __VA_ARGS__), (status))
#define sk_world_no_memory(world, what) \
    sk_world_fail(world, SKEIN_NO_MEMORY, "out of memory for %s", what)

static inline skein_status sk_check_unlocked(skein_world *world) {
    if (!world->locks && !world->stepping) return SKEIN_OK;
    return sk_world_fail(
        world, SKEIN_BUSY,
        "the world cannot change during an iteration, a step or an observer: defer the change");
}

static inline skein_status sk_check_alive(skein_world *world, skein_entity entity) {
    if (sk_record_of(world, entity)) return SKEIN_OK;
    return sk_world_fail(world, SKEIN_NOT_FOUND, "entity %#llx is not alive",
                         (unsigned long long)entity.bits);
}

// That it is a component of this world, and no interface.
static inline skein_status sk_check_component(skein_world *world, skein_component handle) {
    const sk_component *component = sk_component_of(world, handle);
    if (!component)
        return sk_world_fail(world, SKEIN_INVALID, "component %u is not registered", handle.id);
    if (component->is_interface)
        return sk_world_fail(world, SKEIN_INVALID, "'%s' is an interface, not a component",
                             component->desc.name);
    return SKEIN_OK;
}

// Opens a new store and has `fill`, if there is one, fill it. If that fails, the old store stays.
skein_status sk_world_replace(skein_world *world, skein_status fill(skein_world *, void *),
                              void *data);

// ---- store.c ----

bool sk_store_open(skein_world *world, uint64_t seed);
void sk_store_close(skein_world *world);

// Tells the archetypes that a component is now watched or observed, or no longer.
void sk_store_review(skein_world *world);

// The archetype with these components, made if need be; NULL when memory runs out.
sk_table *sk_table_for(skein_world *world, const sk_mask *components);
sk_table *sk_table_toggled_slowly(skein_world *world, const sk_table *from, uint32_t id);

static inline sk_edge *sk_edge_for(skein_world *world, const sk_table *from, uint32_t id) {
    return &world->store.edges[(from->index * 37 + id) % SK_COUNT(world->store.edges)];
}

// The archetype that differs from `from` in one component.
static inline sk_table *sk_table_toggled(skein_world *world, const sk_table *from, uint32_t id) {
    const sk_edge *edge = sk_edge_for(world, from, id);
    return edge->from == from->index && edge->component == id
               ? edge->to
               : sk_table_toggled_slowly(world, from, id);
}

// Makes sure that `count` handles can be taken.
skein_status sk_handles_grow(skein_world *world, size_t count);

static inline bool sk_handles_ready(const skein_world *world, size_t count) {
    const sk_store *store = &world->store;
    size_t room =
        SK_MIN(SK_MIN(store->records.capacity, store->vacant.capacity), world->max_entities);
    return room > store->records.count && count <= room - store->records.count;
}

static inline skein_status sk_handles_reserve(skein_world *world, size_t count) {
    return sk_handles_ready(world, count) ? SKEIN_OK : sk_handles_grow(world, count);
}

// A handle that is not alive until its record is given a table.
static inline skein_entity sk_handle_take(skein_world *world) {
    sk_store *store = &world->store;
    store->alive++;
    if (store->vacant.count)
        return sk_entity_by_index(world, store->vacant.items[--store->vacant.count]);
    store->records.items[store->records.count] = (sk_record){1, SK_NO_TABLE, 0};
    return sk_entity_make((uint32_t)store->records.count++, 1);
}

static inline void sk_handle_release(skein_world *world, uint32_t index) {
    sk_store *store = &world->store;
    sk_record *record = &store->records.items[index];
    record->table = SK_NO_TABLE;
    if (++record->generation < SK_STAND_IN) store->vacant.items[store->vacant.count++] = index;
    store->alive--;
}

// sk_table_extend for an archetype.
static inline uint32_t sk_rows_add(skein_world *world, sk_table *table, uint32_t count) {
    world->occupancy += !table->count;
    world->version++;
    return sk_table_extend(table, count);
}

// Points the records of the entities in rows [begin, end) at those rows.
void sk_rows_record(const skein_world *world, const sk_table *table, size_t begin, size_t end);

#endif
