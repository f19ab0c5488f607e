// Adding to, removing from and destroying all that a query matches. An archetype that matches as a
// whole is moved or emptied in one go, unless hooks or attachments call for one entity at a time.
#include "ecs/entity.h"
#include "ecs/query.h"

typedef enum action { ADD, REMOVE, DESTROY } action;

typedef struct change {
    skein_world *world;
    action action;
    const sk_component *component;   // NULL for DESTROY
    SK_ARRAY(sk_table *) tables;     // the matches that go as a whole
    SK_ARRAY(skein_entity) entities; // and those that go one by one
} change;

static bool goes_whole(const change *change, const sk_match *match) {
    if (!match->certain) return false;
    if (change->action == DESTROY) return true;
    return !change->component->desc.sparse && !sk_has_hooks(change->component);
}

static void list_entities(const skein_view *view) {
    change *change = view->data;
    for (size_t i = 0; i < view->count; i++)
        if (!sk_push(&change->world->allocator, change->entities, view->entities[i]))
            sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for a list of entities");
}

// All matches are listed before any is changed, as a change may make or unmake others.
static skein_status list_matches(change *change, skein_query *query) {
    skein_world *world = change->world;
    SKEIN_TRY(sk_query_begin(query));
    skein_query without_terms = *query; // so that nothing counts as written
    without_terms.part_count = 0;
    without_terms.column_count = 0;
    sk_context context = {.in_sequence = true};
    skein_view view = sk_view_start(world, &context, change);
    SK_EACH (const uint32_t, i, query->occupied) {
        const sk_match *match = &query->matches.items[*i];
        sk_table *table = match->table;
        if (goes_whole(change, match)) {
            if (!sk_push(&world->allocator, change->tables, table))
                return sk_world_no_memory(world, "a list of archetypes");
            continue;
        }
        for (size_t row = 0; row < table->count; row += sk_chunk_rows(table))
            sk_visit(&without_terms, match, row, sk_chunk_end(table, row, table->count), &view,
                     list_entities);
    }
    if (context.error.status)
        return sk_world_fail(world, context.error.status, "%s", context.error.message);
    sk_query_end(query);
    return SKEIN_OK;
}

// ---- Adding and removing ----

static bool must_move(const change *change, const sk_table *table) {
    bool has = sk_mask_has(&table->components, change->component->id);
    return change->action == ADD ? !has : has;
}

// Makes room for all of a table's rows in the archetype that they may go to.
static bool reserve_moves(const change *change, const sk_table *from) {
    if (!must_move(change, from)) return true;
    sk_table *to = sk_table_toggled(change->world, from, change->component->id);
    return to && sk_table_reserve(&change->world->allocator, to, (size_t)to->count + from->count);
}

// All the memory comes first, so that either every match changes or none.
static bool reserve_all(const change *change) {
    skein_world *world = change->world;
    if (change->component->desc.sparse) {
        if (change->action == REMOVE) return true;
        return sk_sparse_grow(world, change->component, world->store.records.count,
                              change->entities.count);
    }
    SK_EACH (sk_table *, table, change->tables)
        if (!reserve_moves(change, *table)) return false;
    SK_EACH (const skein_entity, entity, change->entities)
        if (!reserve_moves(change, sk_table_at(world, sk_record_of(world, *entity)->table)))
            return false;
    return true;
}

static void empty_table(skein_world *world, sk_table *table) {
    table->count = 0;
    world->occupancy++;
    world->version++;
}

static void move_table(skein_world *world, sk_table *from, uint32_t id) {
    sk_table *to = sk_table_toggled(world, from, id);
    size_t first = sk_rows_add(world, to, from->count);
    sk_table_move_all(to, first, from, world->store.tick);
    sk_rows_record(world, to, first, to->count);
    empty_table(world, from);
}

static skein_status add_or_remove(const change *change) {
    skein_world *world = change->world;
    if (!reserve_all(change)) return sk_world_no_memory(world, "the entities of a query");
    SK_EACH (sk_table *, table, change->tables)
        if (must_move(change, *table)) move_table(world, *table, change->component->id);
    SK_EACH (const skein_entity, entity, change->entities) {
        if (change->action == ADD)
            SKEIN_TRY(sk_entity_set(world, *entity, change->component, NULL));
        else
            SKEIN_TRY(sk_entity_remove(world, *entity, change->component->id));
    }
    return SKEIN_OK;
}

// ---- Destroying ----

// From the last row down, so that no row has to move. Handles are freed in that one order, whatever
// hooks or attachments some of the entities have.
static void destroy_table(skein_world *world, sk_table *table) {
    while (table->count) {
        skein_entity entity = *sk_entity_at(table, table->count - 1);
        if (table->has_hooks || sk_has_attachments(world, sk_index_of(entity))) {
            sk_entity_destroy(world, entity);
        } else {
            sk_handle_release(world, sk_index_of(entity));
            table->count--;
            world->occupancy += !table->count;
            world->version++;
        }
    }
}

static void destroy_matches(const change *change) {
    SK_EACH (sk_table *, table, change->tables) destroy_table(change->world, *table);
    SK_EACH (const skein_entity, entity, change->entities)
        if (sk_record_of(change->world, *entity)) // unless it went with its parent
            sk_entity_destroy(change->world, *entity);
}

static skein_status change_matches(skein_query *query, action action, skein_component component) {
    skein_world *world = query->world;
    SKEIN_TRY(sk_check_unlocked(world));
    if (action != DESTROY) SKEIN_TRY(sk_check_component(world, component));
    change change = {
        .world = world, .action = action, .component = sk_component_of(world, component)};
    skein_status status = list_matches(&change, query);
    if (status == SKEIN_OK && action == DESTROY)
        destroy_matches(&change);
    else if (status == SKEIN_OK)
        status = add_or_remove(&change);
    sk_release(&world->allocator, change.entities);
    sk_release(&world->allocator, change.tables);
    return sk_settle(world, status);
}

skein_status skein_query_add(skein_query *query, skein_component component) {
    return change_matches(query, ADD, component);
}

skein_status skein_query_remove(skein_query *query, skein_component component) {
    return change_matches(query, REMOVE, component);
}

skein_status skein_query_destroy_all(skein_query *query) {
    return change_matches(query, DESTROY, (skein_component){0});
}
