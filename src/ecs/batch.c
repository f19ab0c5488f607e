// Creating many entities at once.
#include "ecs/entity.h"

// `value` is a bytewise copy of the prototype's `original`. Makes it a value of its own.
static bool separate(const skein_component_desc *desc, void *value, const void *original,
                     bool go_on) {
    if (!desc->destroy && !desc->host_owned) return true;
    if (go_on && desc->copy && desc->copy(value, original, desc->data)) return true;
    memcpy(value, desc->defaults, desc->value_size);
    return desc->host_owned;
}

// Even on failure the entity shares nothing with the prototype, so it can be erased.
skein_status sk_copy_special_values(skein_world *world, skein_entity prototype,
                                    skein_entity entity) {
    skein_status status = SKEIN_OK;
    sk_mask components = sk_components_of(world, sk_index_of(prototype));
    SK_EACH_ID (id, &components) {
        const sk_component *component = sk_component_at(world, id);
        const skein_component_desc *desc = &component->desc;
        if (desc->sparse && !sk_sparse_grow(world, component, sk_index_of(entity) + 1, 1)) {
            status = sk_world_no_memory(world, "a sparse component");
            continue;
        }
        sk_place from = sk_place_of(world, sk_index_of(prototype), id);
        sk_place to = desc->sparse ? sk_sparse_insert(world, entity, id)
                                   : sk_place_of(world, sk_index_of(entity), id);
        for (size_t i = 0; desc->sparse && i < desc->field_count; i++)
            memcpy(sk_field_at(to, i), sk_field_at(from, i), desc->fields[i].size);
        sk_value_stamp(world, sk_index_of(entity), component, world->store.tick);
        if (desc->field_count &&
            !separate(desc, sk_field_at(to, 0), sk_field_at(from, 0), status == SKEIN_OK) &&
            status == SKEIN_OK)
            status = sk_world_fail(world, SKEIN_FAILED, "'%s' cannot be cloned: its copy hook %s",
                                   desc->name, desc->copy ? "failed" : "is missing");
    }
    return status;
}

void sk_notify_added(skein_world *world, skein_entity entity) {
    sk_mask components = sk_components_of(world, sk_index_of(entity));
    SK_EACH_ID (id, &components) sk_notify(world, entity, sk_component_at(world, id), SKEIN_ON_ADD);
}

typedef struct batch {
    skein_batch_desc desc;
    size_t term_count;
    sk_table *table;
    size_t first, end; // the rows made so far
    bool sparse;       // whether any term is
} batch;

static skein_status prepare(skein_world *world, batch *batch) {
    const skein_batch_desc *desc = &batch->desc;
    sk_mask components = {0};
    size_t columns = 0;
    if (desc->prototype.bits) {
        SKEIN_TRY(sk_check_alive(world, desc->prototype));
        components = sk_table_at(world, sk_record_of(world, desc->prototype)->table)->components;
    }
    SKEIN_TRY(sk_handles_reserve(world, desc->count));
    for (; batch->term_count < SKEIN_MAX_TERMS && desc->components[batch->term_count].id;
         batch->term_count++) {
        SKEIN_TRY(sk_check_component(world, desc->components[batch->term_count]));
        const sk_component *component = sk_component_of(world, desc->components[batch->term_count]);
        columns += component->desc.field_count;
        batch->sparse |= component->desc.sparse;
        if (!component->desc.sparse)
            sk_mask_add(&components, component->id);
        else if (!sk_sparse_grow(world, component, world->store.records.count + desc->count,
                                 desc->count))
            return sk_world_no_memory(world, "a sparse component");
    }
    if (columns > SKEIN_MAX_COLUMNS)
        return sk_world_fail(world, SKEIN_LIMIT, "a batch lists more than %d fields",
                             SKEIN_MAX_COLUMNS);
    batch->table = sk_table_for(world, &components);
    if (batch->table &&
        sk_table_reserve(&world->allocator, batch->table, batch->table->count + desc->count))
        return SKEIN_OK;
    if (batch->table) sk_table_trim(&world->allocator, batch->table);
    return sk_world_fail(world, SKEIN_NO_MEMORY, "out of memory for %zu entities", desc->count);
}

static skein_status add_special_values(skein_world *world, const batch *batch,
                                       skein_entity entity) {
    if (batch->desc.prototype.bits)
        SKEIN_TRY(sk_copy_special_values(world, batch->desc.prototype, entity));
    for (size_t i = 0; i < batch->term_count; i++) {
        const sk_component *component = sk_component_of(world, batch->desc.components[i]);
        if (sk_place_of(world, sk_index_of(entity), component->id).table) continue;
        sk_value_write(sk_sparse_insert(world, entity, component->id), &component->desc,
                       component->desc.defaults);
        sk_value_stamp(world, sk_index_of(entity), component, world->store.tick);
    }
    return SKEIN_OK;
}

// Adds `count` rows, which fit one chunk. After a failure, batch->end counts those to undo.
static skein_status add_rows(skein_world *world, batch *batch, uint32_t count) {
    sk_table *table = batch->table;
    skein_entity prototype = batch->desc.prototype;
    uint32_t first = sk_rows_add(world, table, count);
    for (size_t i = 1; i < table->column_count; i++) {
        const sk_column *column = &table->columns[i];
        sk_place place = prototype.bits
                             ? sk_place_of(world, sk_index_of(prototype), column->component)
                             : (sk_place){0};
        sk_table_fill(table, i, first, first + count,
                      place.table ? sk_field_at(place, column->field) : column->initial);
        sk_stamp(table, first, i, world->store.tick);
    }
    bool special =
        batch->sparse || (prototype.bits && (table->has_hooks || world->sparse_ids.count));
    skein_entity *entities = sk_entity_at(table, first);
    for (uint32_t i = 0; i < count; i++) {
        skein_entity entity = entities[i] = sk_handle_take(world);
        world->store.records.items[sk_index_of(entity)] =
            (sk_record){sk_generation_of(entity), table->index, first + i};
        skein_status status = special ? add_special_values(world, batch, entity) : SKEIN_OK;
        if (status == SKEIN_OK) continue;
        batch->end = table->count = first + i + 1;
        return status;
    }
    batch->end = first + count;
    return SKEIN_OK;
}

// Sparse values of new entities are contiguous too, but their chunks end elsewhere.
static void fill_rows(const batch *batch, size_t begin, size_t end, skein_view *view) {
    void *columns[SKEIN_MAX_COLUMNS];
    uint16_t first_column[SKEIN_MAX_TERMS];
    for (; begin < end && !view->context->error.status; begin += view->count) {
        view->entities = sk_entity_at(batch->table, begin);
        view->index = begin - batch->first;
        view->count = end - begin;
        for (size_t i = 0, used = 0; i < batch->term_count; i++) {
            const sk_component *component = sk_component_of(view->world, batch->desc.components[i]);
            sk_place place =
                sk_place_of(view->world, sk_index_of(view->entities[0]), component->id);
            view->count = sk_chunk_end(place.table, place.row, place.row + view->count) - place.row;
            first_column[i] = (uint16_t)used;
            for (size_t field = 0; field < component->desc.field_count; field++)
                columns[used++] = sk_field_at(place, field);
        }
        view->columns = columns;
        view->first_column = first_column;
        batch->desc.fill(view);
        view->columns = NULL;
        view->first_column = NULL;
        sk_arena_rewind(&view->context->scratch);
    }
}

// Enters the objects that `fill` gave to host-owned components.
static skein_status list_objects(skein_world *world, const batch *batch) {
    for (size_t i = 0; i < batch->term_count; i++) {
        const sk_component *component = sk_component_of(world, batch->desc.components[i]);
        for (size_t row = batch->first; component->desc.host_owned && row < batch->end; row++) {
            skein_entity entity = *sk_entity_at(batch->table, row);
            SKEIN_TRY(sk_value_admit(
                world, entity, component,
                sk_field_at(sk_place_of(world, sk_index_of(entity), component->id), 0)));
            sk_value_arrived(world, entity, component);
        }
    }
    return SKEIN_OK;
}

// Each chunk is filled while it is still in cache.
static skein_status populate(skein_world *world, batch *batch) {
    sk_context context = {.commands = &world->commands, .in_sequence = true};
    skein_view view = sk_view_start(world, &context, batch->desc.data);
    skein_status status = SKEIN_OK;
    size_t end = batch->first + batch->desc.count;
    world->locks++;
    for (size_t begin = batch->first; begin < end && !status && !context.error.status;
         begin = batch->end) {
        status = add_rows(world, batch, (uint32_t)(sk_chunk_end(batch->table, begin, end) - begin));
        if (status == SKEIN_OK && batch->desc.fill) fill_rows(batch, begin, batch->end, &view);
    }
    world->locks--;
    sk_arena_release(&world->allocator, &context.scratch);
    if (context.error.status)
        return sk_world_fail(world, context.error.status, "%s", context.error.message);
    return status == SKEIN_OK ? list_objects(world, batch) : status;
}

skein_status skein_create_batch(skein_world *world, const skein_batch_desc *given) {
    SKEIN_TRY(sk_check_unlocked(world));
    batch batch = {0};
    SKEIN_TRY(SK_DESC_READ(batch.desc, given, &world->error));
    SKEIN_TRY(prepare(world, &batch));
    batch.first = batch.end = batch.table->count;
    skein_status status = populate(world, &batch);
    if (status != SKEIN_OK) {
        sk_commands_discard(world, &world->commands);
        while (batch.end > batch.first)
            sk_entity_erase(world, *sk_entity_at(batch.table, --batch.end), false);
    }
    for (size_t row = batch.first; world->observers.count && row < batch.end; row++)
        sk_notify_added(world, *sk_entity_at(batch.table, row));
    return sk_settle(world, status);
}
