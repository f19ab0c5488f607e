// Creating and destroying entities, and adding and removing their components. Each change first
// gets all the memory that it needs, so that none stops half way.
#include "ecs/entity.h"

static inline void remove_row(skein_world *world, sk_table *table, uint32_t row) {
    skein_entity moved = sk_table_remove(table, row);
    if (moved.bits) world->store.records.items[sk_index_of(moved)].row = row;
    world->occupancy += !table->count;
    world->version++;
}

// Moves the entity to the archetype that differs from its own in one component.
SKEIN_INLINE skein_status toggle(skein_world *world, skein_entity entity, uint32_t id,
                                 bool only_reserve) {
    sk_record *record = &world->store.records.items[sk_index_of(entity)];
    sk_table *from = sk_table_at(world, record->table), *to = sk_table_toggled(world, from, id);
    if (!to || !sk_table_reserve(&world->allocator, to, to->count + 1))
        return sk_world_no_memory(world, "an archetype");
    if (only_reserve) return SKEIN_OK;
    uint32_t row = sk_rows_add(world, to, 1);
    sk_table_copy_row(to, row, from, record->row, id);
    remove_row(world, from, record->row);
    record->table = to->index;
    record->row = row;
    return SKEIN_OK;
}

static inline void place_entity(skein_world *world, skein_entity entity, const sk_table *table,
                                uint32_t row) {
    *sk_entity_at(table, row) = entity;
    world->store.records.items[sk_index_of(entity)] =
        (sk_record){sk_generation_of(entity), table->index, row};
}

// For a value that is listed twice, is sparse, or needs care.
__attribute__((noinline)) static skein_status
prepare_special(skein_world *world, const skein_value *values, size_t index) {
    SKEIN_TRY(sk_check_component(world, values[index].component));
    const sk_component *component = sk_component_at(world, values[index].component.id);
    for (size_t i = 0; i < index; i++)
        if (values[i].component.id == component->id)
            return sk_world_fail(world, SKEIN_INVALID, "'%s' is listed twice",
                                 component->desc.name);
    if (component->desc.sparse &&
        !sk_sparse_grow(world, component, world->store.records.count + 1, 1))
        return sk_world_no_memory(world, "a sparse component");
    return sk_value_admit(world, (skein_entity){0}, component, values[index].value);
}

// Finds the archetype for `values`, and makes room for all of them.
static inline skein_status prepare_creation(skein_world *world, const skein_value *values,
                                            size_t count, sk_table **found) {
    sk_table *table = sk_table_at(world, 0);
    for (size_t i = 0; table && i < count; i++) {
        const sk_component *component = sk_component_of(world, values[i].component);
        if (!component || component->is_interface || component->desc.sparse ||
            component->desc.host_owned || sk_first_column(table, component->id)) {
            SKEIN_TRY(prepare_special(world, values, i));
            if (!component || component->desc.sparse) continue;
        }
        table = sk_table_toggled(world, table, component->id);
    }
    *found = table;
    return table && sk_table_reserve(&world->allocator, table, table->count + 1)
               ? SKEIN_OK
               : sk_world_no_memory(world, "an entity");
}

__attribute__((noinline)) static void announce_creation(skein_world *world, skein_entity entity,
                                                        const skein_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const sk_component *component = sk_component_at(world, values[i].component.id);
        sk_value_stamp(world, sk_index_of(entity), component, world->store.tick);
        sk_value_arrived(world, entity, component);
    }
    for (size_t i = 0; i < count; i++) {
        const sk_component *component = sk_component_at(world, values[i].component.id);
        sk_notify(world, entity, component, SKEIN_ON_ADD);
        if (values[i].value) sk_notify(world, entity, component, SKEIN_ON_SET);
    }
}

skein_status sk_entity_create(skein_world *world, const skein_value *values, size_t count,
                              skein_entity *made) {
    sk_table *table;
    if (!made->bits) SKEIN_TRY(sk_handles_reserve(world, 1));
    SKEIN_TRY(prepare_creation(world, values, count, &table));
    bool plain = !table->has_hooks && !table->watched;
    skein_entity entity = *made = made->bits ? *made : sk_handle_take(world);
    uint32_t row = sk_rows_add(world, table, 1);
    place_entity(world, entity, table, row);
    for (size_t i = 0; i < count; i++) {
        uint32_t id = values[i].component.id;
        const skein_component_desc *desc = &sk_component_at(world, id)->desc;
        sk_place place = desc->sparse ? sk_sparse_insert(world, entity, id)
                                      : (sk_place){table, row, table->first_column[id]};
        sk_value_write(place, desc, values[i].value ? values[i].value : desc->defaults);
        plain &= !desc->sparse;
    }
    if (!plain) announce_creation(world, entity, values, count);
    return SKEIN_OK;
}

skein_status sk_entity_clone(skein_world *world, skein_entity prototype, skein_entity entity) {
    const sk_record *source = sk_record_of(world, prototype);
    sk_table *table = sk_table_at(world, source->table);
    if (!sk_table_reserve(&world->allocator, table, table->count + 1))
        return sk_world_no_memory(world, "an entity");
    uint32_t row = sk_rows_add(world, table, 1);
    sk_table_copy_row(table, row, table, source->row, 0);
    place_entity(world, entity, table, row);
    for (size_t i = 1; table->watched && i < table->column_count; i++)
        sk_stamp(table, row, i, world->store.tick);
    if (!table->has_hooks && !world->sparse_ids.count) return SKEIN_OK;
    skein_status status = sk_copy_special_values(world, prototype, entity);
    if (status == SKEIN_OK)
        sk_notify_added(world, entity);
    else
        sk_entity_erase(world, entity, false);
    return status;
}

// Observers all hear of the end before any value is destroyed.
static void forget_values(skein_world *world, skein_entity entity, bool notify) {
    sk_mask components = sk_components_of(world, sk_index_of(entity));
    if (notify)
        SK_EACH_ID (id, &components)
            sk_notify(world, entity, sk_component_at(world, id), SKEIN_ON_REMOVE);
    SK_EACH_ID (id, &components) {
        const sk_component *component = sk_component_at(world, id);
        sk_value_forget(world, entity, component);
        if (component->desc.sparse) sk_sparse_erase(world, sk_index_of(entity), id);
    }
}

static inline bool has_sparse_values(const skein_world *world, uint32_t index) {
    SK_EACH (const uint32_t, id, world->sparse_ids)
        if (sk_sparse_place(world, index, *id).table) return true;
    return false;
}

void sk_entity_erase(skein_world *world, skein_entity entity, bool notify) {
    uint32_t index = sk_index_of(entity);
    const sk_record *record = &world->store.records.items[index];
    sk_table *table = sk_table_at(world, record->table);
    if (table->has_hooks || has_sparse_values(world, index)) forget_values(world, entity, notify);
    if (index < world->store.nodes.count) sk_node_clear(world, index);
    remove_row(world, table, record->row);
    sk_handle_release(world, index);
}

// Children go before their parents, without recursion: a chain may be very deep.
void sk_entity_destroy(skein_world *world, skein_entity entity) {
    const sk_node *nodes = world->store.nodes.items;
    uint32_t root = sk_index_of(entity);
    for (uint32_t at = root; root < world->store.nodes.count && nodes[root].first_child;) {
        while (nodes[at].first_child) at = nodes[at].first_child - 1;
        uint32_t parent = nodes[at].parent - 1;
        sk_entity_erase(world, sk_entity_by_index(world, at), true);
        at = parent;
    }
    sk_entity_erase(world, entity, true);
}

SKEIN_INLINE skein_status set_one(skein_world *world, skein_entity entity,
                                  const sk_component *component, const void *value) {
    uint32_t index = sk_index_of(entity), id = component->id;
    sk_place place = sk_place_of(world, index, id);
    bool added = !place.table, careful = sk_has_hooks(component);
    if (!added && !value) return SKEIN_OK;
    if (careful) SKEIN_TRY(sk_value_admit(world, entity, component, value));
    if (!added) {
        if (careful) sk_value_forget(world, entity, component);
    } else if (component->desc.sparse) {
        if (!sk_sparse_has_room(world, component, index) &&
            !sk_sparse_grow(world, component, index + 1, 1))
            return sk_world_no_memory(world, "a sparse component");
        place = sk_sparse_insert(world, entity, id);
    } else {
        SKEIN_TRY(toggle(world, entity, id, false));
        place = sk_place_of(world, index, id);
    }
    sk_value_write(place, &component->desc, value ? value : component->desc.defaults);
    if (component->watched) sk_value_stamp(world, index, component, world->store.tick);
    if (!careful) return SKEIN_OK;
    sk_value_arrived(world, entity, component);
    if (added) sk_notify(world, entity, component, SKEIN_ON_ADD);
    if (value) sk_notify(world, entity, component, SKEIN_ON_SET);
    return SKEIN_OK;
}

skein_status sk_entity_set(skein_world *world, skein_entity entity, const sk_component *component,
                           const void *value) {
    return set_one(world, entity, component, value);
}

SKEIN_INLINE skein_status remove_one(skein_world *world, skein_entity entity,
                                     const sk_component *component) {
    uint32_t index = sk_index_of(entity), id = component->id;
    if (!sk_place_of(world, index, id).table) return SKEIN_OK;
    if (sk_has_hooks(component)) {
        if (!component->desc.sparse) SKEIN_TRY(toggle(world, entity, id, true));
        sk_notify(world, entity, component, SKEIN_ON_REMOVE);
        sk_value_forget(world, entity, component);
    }
    if (!component->desc.sparse) return toggle(world, entity, id, false);
    sk_sparse_erase(world, index, id);
    return SKEIN_OK;
}

static skein_status remove_all(skein_world *world, skein_entity entity) {
    sk_record *record = &world->store.records.items[sk_index_of(entity)];
    sk_table *from = sk_table_at(world, record->table), *bare = sk_table_at(world, 0);
    if (!sk_table_reserve(&world->allocator, bare, bare->count + 1))
        return sk_world_no_memory(world, "an archetype");
    forget_values(world, entity, true);
    remove_row(world, from, record->row);
    place_entity(world, entity, bare, sk_rows_add(world, bare, 1));
    return SKEIN_OK;
}

skein_status sk_entity_remove(skein_world *world, skein_entity entity, uint32_t id) {
    return id ? remove_one(world, entity, sk_component_at(world, id)) : remove_all(world, entity);
}

// Entities are mostly made in long runs of one kind. This serves the plain ones among those, and
// gives null for the rest. Values go to the table's spare row as they are checked, which does no
// harm.
static inline skein_entity create_another(skein_world *world, const skein_value *values,
                                          size_t count) {
    sk_table *table = sk_table_at(world, world->store.recent_table);
    const uint32_t row = table->count, place = row & table->row_mask;
    if (count != table->component_count || !table->narrow || table->has_hooks || table->watched ||
        row == table->room || !place || !sk_handles_ready(world, 1))
        return (skein_entity){0};
    char *chunk = sk_chunk_of(table, row);
    const sk_column *columns = table->columns;
    for (uint32_t i = 0, last = 0; i < count; i++) {
        uint32_t id = values[i].component.id, first = sk_first_column(table, id);
        if (!first || id <= last) return (skein_entity){0};
        const skein_component_desc *desc = &sk_component_at(world, last = id)->desc;
        const char *value = values[i].value ? values[i].value : desc->defaults;
        const sk_column *column = columns + first;
        for (const skein_field *field = desc->fields, *end = field + desc->field_count; field < end;
             field++, column++)
            memcpy(chunk + column->offset + place * sizeof(uint32_t), value + field->offset,
                   sizeof(uint32_t));
    }
    skein_entity entity = sk_handle_take(world);
    ((skein_entity *)(chunk + columns->offset))[place] = entity;
    world->store.records.items[sk_index_of(entity)] =
        (sk_record){sk_generation_of(entity), table->index, row};
    table->count++;
    world->version++;
    return entity;
}

__attribute__((noinline)) static skein_status
create_any(skein_world *world, const skein_value *values, size_t count, skein_entity *entity) {
    skein_entity made = {0};
    skein_status status = sk_check_unlocked(world);
    if (status == SKEIN_OK)
        status = sk_settle(world, sk_entity_create(world, values, count, &made));
    if (entity) *entity = made;
    const sk_record *record = sk_record_of(world, made);
    if (record) world->store.recent_table = record->table;
    return status;
}

skein_status skein_create(skein_world *world, const skein_value *values, size_t count,
                          skein_entity *entity) {
    skein_entity made =
        world->locks || world->stepping ? (skein_entity){0} : create_another(world, values, count);
    if (!made.bits) return create_any(world, values, count, entity);
    if (entity) *entity = made;
    return sk_settle(world, SKEIN_OK);
}

skein_status skein_destroy(skein_world *world, skein_entity entity) {
    SKEIN_TRY(sk_check_unlocked(world));
    SKEIN_TRY(sk_check_alive(world, entity));
    sk_entity_destroy(world, entity);
    return sk_settle(world, SKEIN_OK);
}

skein_status skein_set(skein_world *world, skein_entity entity, skein_component component,
                       const void *value) {
    SKEIN_TRY(sk_check_unlocked(world));
    SKEIN_TRY(sk_check_alive(world, entity));
    SKEIN_TRY(sk_check_component(world, component));
    return sk_settle(world, set_one(world, entity, sk_component_at(world, component.id), value));
}

skein_status skein_remove(skein_world *world, skein_entity entity, skein_component component) {
    SKEIN_TRY(sk_check_unlocked(world));
    SKEIN_TRY(sk_check_alive(world, entity));
    if (!component.id) return sk_settle(world, remove_all(world, entity));
    SKEIN_TRY(sk_check_component(world, component));
    return sk_settle(world, remove_one(world, entity, sk_component_at(world, component.id)));
}
