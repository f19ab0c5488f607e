// Applying commands: put them in order, give the newborn their handles, then carry them out.
#include "ecs/entity.h"

#include <stdlib.h>

enum { LOOK_AHEAD = 8 };

static int by_place(const void *left, const void *right) {
    const sk_segment *a = left, *b = right;
    if (a->system != b->system) return a->system < b->system ? -1 : 1;
    if (a->index != b->index) return a->index < b->index ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static int by_row(const void *left, const void *right) {
    const sk_command *a = left, *b = right;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static sk_command *commands_of(const skein_world *world, const sk_segment *segment) {
    return world->buffers.items[segment->buffer]->list.items + segment->begin;
}

static skein_entity *real_handle(const skein_world *world, skein_entity stand_in) {
    size_t id = sk_generation_of(stand_in) - SK_STAND_IN;
    const sk_commands *buffer = id < world->buffers.count ? world->buffers.items[id] : NULL;
    return buffer && sk_index_of(stand_in) < buffer->born.count
               ? &buffer->born.items[sk_index_of(stand_in)]
               : NULL;
}

static inline skein_entity resolve(const skein_world *world, skein_entity entity) {
    const skein_entity *real =
        sk_generation_of(entity) >= SK_STAND_IN ? real_handle(world, entity) : NULL;
    return real ? *real : entity;
}

static void resolve_all(const skein_world *world, void *bytes, size_t size) {
    for (char *at = bytes; at < (char *)bytes + size; at += sizeof(skein_entity)) {
        skein_entity entity;
        memcpy(&entity, at, sizeof entity); // a packed struct may hold it
        entity = resolve(world, entity);
        memcpy(at, &entity, sizeof entity);
    }
}

static void resolve_value(const skein_world *world, const sk_component *component, void *value) {
    for (size_t i = 0; value && component->has_entity_fields && i < component->desc.field_count;
         i++) {
        const skein_field *field = &component->desc.fields[i];
        if (field->type == SKEIN_ENTITY)
            resolve_all(world, (char *)value + field->offset, field->size);
    }
}

static void resolve_table(const skein_world *world, const sk_table *table,
                          const sk_component *component) {
    size_t first = table ? sk_first_column(table, component->id) : 0;
    for (size_t i = 0; first && i < component->desc.field_count; i++)
        for (size_t row = 0; component->desc.fields[i].type == SKEIN_ENTITY && row < table->count;
             row += table->row_mask + 1)
            resolve_all(world, sk_value_at(table, row, first + i),
                        (sk_chunk_end(table, row, table->count) - row) *
                            component->desc.fields[i].size);
}

static void resolve_stored(const skein_world *world, const sk_mask *written) {
    const sk_store *store = &world->store;
    for (uint32_t id = 1; id < world->components.count; id++) {
        const sk_component *component = sk_component_at(world, id);
        if (!component->has_entity_fields || (written && !sk_mask_has(written, id))) continue;
        SK_EACH (sk_table *, table, store->tables) resolve_table(world, *table, component);
        if (id < store->sparse.count)
            resolve_table(world, store->sparse.items[id].table, component);
        if (id < store->resources.count)
            resolve_value(world, component, store->resources.items[id]);
    }
}

// Calls `visit` on each value that the command carries.
static void each_value(const skein_world *world, const sk_command *command,
                       void visit(const skein_world *, const sk_component *, void *)) {
    if (command->verb == SK_SET)
        visit(world, sk_component_at(world, command->component), command->value);
    for (size_t i = 0; command->verb == SK_CREATE && i < command->component; i++) {
        const skein_value *value = (const skein_value *)command->value + i;
        visit(world, sk_component_at(world, value->component.id), (void *)value->value);
    }
}

static void destroy_value(const skein_world *world, const sk_component *component, void *value) {
    (void)world;
    if (value && component->desc.destroy) component->desc.destroy(value, component->desc.data);
}

void sk_commands_empty(sk_commands *commands) {
    commands->beyond_turnover = false;
    commands->list.count = commands->segments.count = commands->born.count = 0;
    sk_arena_rewind(&commands->values);
}

void sk_commands_discard(skein_world *world, sk_commands *commands) {
    SK_EACH (sk_command, command, commands->list) each_value(world, command, destroy_value);
    sk_commands_empty(commands);
}

static skein_status carry_out(skein_world *world, const sk_command *command) {
    skein_entity entity = command->entity;
    if (command->verb == SK_CREATE)
        return sk_entity_create(world, command->value, command->component, &entity);
    bool has_other =
        command->verb == SK_CLONE || (command->verb == SK_SET_PARENT && command->other.bits);
    skein_entity other = has_other ? command->other : (skein_entity){0};
    if (has_other && !sk_record_of(world, other)) return SKEIN_NOT_FOUND;
    if (command->verb == SK_CLONE) return sk_entity_clone(world, other, entity);
    if (!sk_record_of(world, entity)) return SKEIN_NOT_FOUND;
    switch (command->verb) {
    case SK_SET:
        return sk_entity_set(world, entity, sk_component_at(world, command->component),
                             command->value);
    case SK_REMOVE: return sk_entity_remove(world, entity, command->component);
    case SK_SET_PARENT: return sk_entity_set_parent(world, entity, other);
    default: sk_entity_destroy(world, entity); return SKEIN_OK;
    }
}

static void drop(skein_world *world, const sk_command *command) {
    skein_entity entity = command->entity;
    each_value(world, command, destroy_value);
    bool birth = command->verb == SK_CREATE || command->verb == SK_CLONE;
    if (birth &&
        world->store.records.items[sk_index_of(entity)].generation == sk_generation_of(entity))
        sk_handle_release(world, sk_index_of(entity));
    world->dropped++;
}

static void prefetch_record(const skein_world *world, skein_entity entity) {
    if (sk_index_of(entity) < world->store.records.count)
        __builtin_prefetch(&world->store.records.items[sk_index_of(entity)]);
}

// A command that is refused is dropped. Any other failure drops all that follow it too.
static skein_status run_segment(skein_world *world, const sk_segment *segment, skein_status status,
                                uint64_t *dropped) {
    const sk_command *command = commands_of(world, segment),
                     *end = command + (segment->end - segment->begin);
    for (; command < end; command++) {
        if (command + LOOK_AHEAD < end) {
            const sk_command *ahead = command + LOOK_AHEAD;
            prefetch_record(world, ahead->entity);
            if (ahead->verb == SK_CLONE) prefetch_record(world, ahead->other);
        }
        skein_status result = status == SKEIN_OK ? carry_out(world, command) : status;
        if (result == SKEIN_OK) continue;
        drop(world, command);
        if (dropped) dropped[segment->system]++;
        if (result != SKEIN_NOT_FOUND && result != SKEIN_INVALID) status = result;
    }
    return status;
}

// Handles are dealt in the commands' order, and then every stand-in is replaced.
static void name_newborn(skein_world *world, const sk_mask *written) {
    SK_EACH (const sk_segment, segment, world->merged) {
        sk_command *command = commands_of(world, segment);
        for (uint32_t i = segment->begin; i < segment->end; i++, command++) {
            if (command->verb != SK_CREATE && command->verb != SK_CLONE) continue;
            skein_entity *real = real_handle(world, command->entity);
            command->entity = *real = sk_handle_take(world);
        }
    }
    SK_EACH (const sk_segment, segment, world->merged) {
        sk_command *command = commands_of(world, segment);
        for (uint32_t i = segment->begin; i < segment->end; i++, command++) {
            command->entity = resolve(world, command->entity);
            if (command->verb == SK_CLONE || command->verb == SK_SET_PARENT)
                command->other = resolve(world, command->other);
            each_value(world, command, resolve_value);
        }
    }
    resolve_stored(world, written);
}

bool sk_commands_merge(skein_world *world, size_t first, size_t end) {
    world->merged.count = 0;
    for (size_t id = first; id < end; id++)
        SK_EACH (const sk_segment, segment, world->buffers.items[id]->segments) {
            if (segment->unsorted)
                qsort(commands_of(world, segment), segment->end - segment->begin,
                      sizeof(sk_command), by_row);
            if (!sk_push(&world->allocator, world->merged, *segment)) return false;
        }
    if (world->merged.count)
        qsort(world->merged.items, world->merged.count, sizeof(sk_segment), by_place);
    return true;
}

static skein_status put_in_order(skein_world *world, size_t first, size_t end,
                                 const sk_mask *written) {
    size_t births = 0;
    for (size_t id = first; id < end; id++) births += world->buffers.items[id]->born.count;
    if (!sk_commands_merge(world, first, end)) return sk_world_no_memory(world, "commands");
    SKEIN_TRY(sk_handles_reserve(world, births));
    if (births) name_newborn(world, written);
    return SKEIN_OK;
}

skein_status sk_commands_apply(skein_world *world, size_t first, size_t end, const sk_mask *written,
                               uint64_t *dropped) {
    skein_status status = put_in_order(world, first, end, written);
    if (status != SKEIN_OK) {
        for (size_t id = first; id < end; id++)
            sk_commands_discard(world, world->buffers.items[id]);
        return status;
    }
    // Observers record into the world's own buffer, so that must be free while these run.
    sk_commands own = world->commands;
    if (first == 0) {
        world->commands = (sk_commands){0};
        world->buffers.items[0] = &own;
    }
    SK_EACH (const sk_segment, segment, world->merged)
        status = run_segment(world, segment, status, dropped);
    for (size_t id = first; id < end; id++) sk_commands_empty(world->buffers.items[id]);
    if (first == 0) {
        world->buffers.items[0] = &world->commands;
        bool refilled = world->commands.list.count;
        sk_commands_release(world, refilled ? &own : &world->commands);
        if (!refilled) world->commands = own;
    }
    return status;
}

skein_status sk_settle_slowly(skein_world *world, skein_status status) {
    for (int depth = 0; world->commands.list.count && !world->observer_error.status; depth++) {
        skein_status round =
            depth < SKEIN_MAX_OBSERVER_DEPTH
                ? sk_commands_apply(world, 0, 1, NULL, NULL)
                : sk_world_fail(world, SKEIN_LIMIT,
                                "observers still cause one another after %d rounds", depth);
        if (round == SKEIN_OK) continue;
        status = round;
        break;
    }
    sk_commands_discard(world, &world->commands);
    if (world->observer_error.status)
        status =
            sk_world_fail(world, world->observer_error.status, "%s", world->observer_error.message);
    world->observer_error.status = SKEIN_OK;
    return status;
}
