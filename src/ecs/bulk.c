// Adding to, removing from and destroying all that a query matches. An archetype that matches as a
// whole, and whose values need no care, goes by chunks; the other entities go one by one.
#include "ecs/entity.h"
#include "ecs/query.h"

typedef enum action { ADD, REMOVE, DESTROY } action;

typedef struct bulk {
    skein_world *world;
    action action;
    const sk_component *component;
    SK_ARRAY(skein_entity) singles;
    SK_ARRAY(sk_table *) wholes;
} bulk;

static bool goes_whole(const bulk *bulk, const sk_match *match) {
    const skein_world *world = bulk->world;
    if (!match->certain) return false;
    if (bulk->action != DESTROY)
        return !bulk->component->desc.sparse && !sk_has_hooks(bulk->component);
    SK_EACH (const sk_sparse, set, world->store.sparse)
        if (set->table && set->table->count) return false;
    return !match->table->has_hooks && !world->store.nodes.count;
}

static void list_singles(const skein_view *view) {
    bulk *bulk = view->data;
    for (size_t i = 0; i < view->count; i++)
        if (!sk_push(&bulk->world->allocator, bulk->singles, view->entities[i]))
            sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for a list of entities");
}

// All matches are listed before any is changed, as a change may make or unmake others.
static skein_status list_matches(bulk *bulk, skein_query *query) {
    skein_world *world = bulk->world;
    SKEIN_TRY(sk_query_begin(query));
    skein_query bare = *query; // with no terms, so that nothing counts as written
    bare.part_count = bare.column_count = 0;
    sk_context context = {.in_sequence = true};
    skein_view view = sk_view_start(world, &context, bulk);
    SK_EACH (const uint32_t, i, query->occupied) {
        const sk_match *match = &query->matches.items[*i];
        sk_table *table = match->table;
        if (goes_whole(bulk, match)) {
            if (!sk_push(&world->allocator, bulk->wholes, table))
                return sk_world_no_memory(world, "a list of archetypes");
            continue;
        }
        for (size_t row = 0; row < table->count; row += table->row_mask + 1)
            sk_visit(&bare, match, row, sk_chunk_end(table, row, table->count), &view,
                     list_singles);
    }
    if (context.error.status)
        return sk_world_fail(world, context.error.status, "%s", context.error.message);
    sk_query_end(query);
    return SKEIN_OK;
}

static bool moves(const bulk *bulk, const sk_table *table) {
    return sk_mask_has(&table->components, bulk->component->id) != (bulk->action == ADD);
}

static bool make_room_for(const bulk *bulk, const sk_table *from) {
    if (!moves(bulk, from)) return true;
    sk_table *to = sk_table_toggled(bulk->world, from, bulk->component->id);
    return to && sk_table_reserve(&bulk->world->allocator, to, to->count + from->count);
}

// All the memory comes first, so that either every match changes or none.
static bool make_room(const bulk *bulk) {
    skein_world *world = bulk->world;
    if (bulk->action == DESTROY) return true;
    if (bulk->component->desc.sparse)
        return bulk->action == REMOVE ||
               sk_sparse_grow(world, bulk->component, world->store.records.count,
                              bulk->singles.count);
    SK_EACH (sk_table *, table, bulk->wholes)
        if (!make_room_for(bulk, *table)) return false;
    SK_EACH (const skein_entity, entity, bulk->singles)
        if (!make_room_for(bulk, sk_table_at(world, sk_record_of(world, *entity)->table)))
            return false;
    return true;
}

static void move_whole(skein_world *world, sk_table *from, uint32_t id) {
    sk_table *to = sk_table_toggled(world, from, id);
    size_t first = sk_rows_add(world, to, from->count);
    for (size_t row = 0, count; row < from->count; row += count) {
        count = SK_MIN(sk_chunk_end(from, row, from->count) - row,
                       sk_chunk_end(to, first + row, to->count) - first - row);
        sk_table_copy(to, first + row, from, row, count, world->store.tick);
    }
    sk_rows_record(world, to, first, to->count);
}

static void change_whole(const bulk *bulk, sk_table *table) {
    skein_world *world = bulk->world;
    if (bulk->action == DESTROY) {
        for (size_t row = table->count; row-- > 0;)
            sk_handle_release(world, sk_index_of(*sk_entity_at(table, row)));
    } else {
        if (!moves(bulk, table)) return;
        move_whole(world, table, bulk->component->id);
    }
    table->count = 0;
    world->occupancy++;
    world->version++;
}

static skein_status change_matches(const bulk *bulk) {
    skein_world *world = bulk->world;
    if (!make_room(bulk)) return sk_world_no_memory(world, "the entities of a query");
    SK_EACH (sk_table *, table, bulk->wholes) change_whole(bulk, *table);
    SK_EACH (const skein_entity, entity, bulk->singles) {
        if (bulk->action == ADD)
            SKEIN_TRY(sk_entity_set(world, *entity, bulk->component, NULL));
        else if (bulk->action == REMOVE)
            SKEIN_TRY(sk_entity_remove(world, *entity, bulk->component->id));
        else if (sk_record_of(world, *entity))
            sk_entity_destroy(world, *entity); // unless its parent went
    }
    return SKEIN_OK;
}

static skein_status change_all(skein_query *query, action action, skein_component component) {
    skein_world *world = query->world;
    SKEIN_TRY(sk_check_unlocked(world));
    if (action != DESTROY) SKEIN_TRY(sk_check_component(world, component));
    bulk bulk = {.world = world, .action = action, .component = sk_component_of(world, component)};
    skein_status status = list_matches(&bulk, query);
    if (status == SKEIN_OK) status = change_matches(&bulk);
    sk_release(&world->allocator, bulk.singles);
    sk_release(&world->allocator, bulk.wholes);
    return sk_settle(world, status);
}

skein_status skein_query_add(skein_query *query, skein_component component) {
    return change_all(query, ADD, component);
}

skein_status skein_query_remove(skein_query *query, skein_component component) {
    return change_all(query, REMOVE, component);
}

skein_status skein_query_destroy_all(skein_query *query) {
    return change_all(query, DESTROY, (skein_component){0});
}
