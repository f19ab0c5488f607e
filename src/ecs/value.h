// Where an entity's value of a component lies, in an archetype or a sparse set, and what must
// happen when a value comes or goes.
#ifndef SK_VALUE_H
#define SK_VALUE_H

#include "ecs/world.h"

typedef struct sk_place {
    sk_table *table; // NULL if the entity lacks the component
    uint32_t row, column;
} sk_place;

static inline sk_place sk_sparse_place(const skein_world *world, uint32_t index, uint32_t id) {
    if (id >= world->store.sparse.count) return (sk_place){0};
    const sk_sparse *set = &world->store.sparse.items[id];
    uint32_t row = index < set->rows.count ? set->rows.items[index] : 0;
    return row ? (sk_place){set->table, row - 1, 1} : (sk_place){0};
}

// For a living entity's index.
static inline sk_place sk_place_of(const skein_world *world, uint32_t index, uint32_t id) {
    const sk_record *record = &world->store.records.items[index];
    sk_table *table = sk_table_at(world, record->table);
    uint32_t column = sk_first_column(table, id);
    return column ? (sk_place){table, record->row, column} : sk_sparse_place(world, index, id);
}

static inline void *sk_field_at(sk_place place, size_t field) {
    return sk_value_at(place.table, place.row, place.column + field);
}

SKEIN_INLINE void sk_value_write_as(sk_place place, const skein_component_desc *desc,
                                    const void *value, bool narrow) {
    char *chunk = sk_chunk_of(place.table, place.row);
    size_t row = place.row & place.table->row_mask;
    const sk_column *column = place.table->columns + place.column;
    for (const skein_field *field = desc->fields, *end = field + desc->field_count; field < end;
         field++, column++) {
        size_t size = narrow ? sizeof(uint32_t) : field->size;
        sk_copy(chunk + column->offset + row * size, (const char *)value + field->offset, size);
    }
}

void sk_value_write_any(sk_place place, const skein_component_desc *desc, const void *value);

static inline void sk_value_write(sk_place place, const skein_component_desc *desc,
                                  const void *value) {
    if (place.table->narrow)
        sk_value_write_as(place, desc, value, true);
    else
        sk_value_write_any(place, desc, value);
}

// The first component by which a living entity fulfils a plain interface, or NULL.
const sk_supplier *sk_supplier_for(const skein_world *world, uint32_t index,
                                   const sk_component *interface);

// All that a living entity has, sparse components included.
sk_mask sk_components_of(const skein_world *world, uint32_t index);

// Notes a write for changed() filters.
void sk_value_stamp(const skein_world *world, uint32_t index, const sk_component *component,
                    uint64_t tick);

// For components that need care. sk_value_admit checks that `value` may go to `entity`, after which
// sk_value_arrived cannot fail. sk_value_forget destroys what the entity's value owns.
skein_status sk_value_admit(skein_world *world, skein_entity entity, const sk_component *component,
                            const void *value);
void sk_value_arrived(skein_world *world, skein_entity entity, const sk_component *component);
void sk_value_forget(skein_world *world, skein_entity entity, const sk_component *component);

// observer.c
void sk_notify(skein_world *world, skein_entity entity, const sk_component *component,
               skein_event event);

// sparse.c. Reserve room for `more` values, on entities with indices below `span`, before
// inserting.
bool sk_sparse_grow(skein_world *world, const sk_component *component, size_t span, size_t more);
sk_place sk_sparse_insert(skein_world *world, skein_entity entity, uint32_t id);
void sk_sparse_erase(skein_world *world, uint32_t index, uint32_t id);

static inline bool sk_sparse_has_room(const skein_world *world, const sk_component *component,
                                      uint32_t index) {
    const sk_sparse *set = component->id < world->store.sparse.count
                               ? &world->store.sparse.items[component->id]
                               : NULL;
    return set && index < set->rows.count && set->table->count < set->table->room &&
           !component->watched;
}

// resource.c
void sk_resource_delete(skein_world *world, uint32_t id);

// In checked mode, notes a component that the running system did not declare.
static inline void sk_audit_note(const skein_world *world, uint32_t id, bool resource) {
    sk_audit *audit = world->audit;
    if (audit && id < world->components.count &&
        !sk_mask_has(resource ? audit->resources : audit->components, id))
        atomic_store(&audit->breach, id);
}

#endif
