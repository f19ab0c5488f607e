// Recording commands.
#include "ecs/world.h"

size_t sk_commands_free_ids(const skein_world *world, size_t count) {
    size_t first = 0;
    for (size_t id = 0; id < world->buffers.count && id < first + count; id++)
        if (world->buffers.items[id]) first = id + 1;
    return first;
}

bool sk_commands_attach(skein_world *world, sk_commands *commands, size_t id) {
    if (id >= UINT16_MAX ||
        !sk_resize(&world->allocator, world->buffers, SK_MAX(world->buffers.count, id + 1)))
        return false;
    commands->id = (uint16_t)id;
    world->buffers.items[id] = commands;
    return true;
}

void sk_commands_detach(skein_world *world, sk_commands *commands) {
    sk_commands_release(world, commands);
    if (commands->id < world->buffers.count && world->buffers.items[commands->id] == commands)
        world->buffers.items[commands->id] = NULL;
    while (!world->buffers.items[world->buffers.count - 1]) world->buffers.count--;
}

void sk_commands_release(skein_world *world, sk_commands *commands) {
    sk_release(&world->allocator, commands->list);
    sk_release(&world->allocator, commands->segments);
    sk_release(&world->allocator, commands->born);
    sk_arena_release(&world->allocator, &commands->values);
}

static bool out_of_memory(const skein_view *view) {
    sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for commands");
    return false;
}

// Finds or starts the view's segment, with room for one more command and birth. NULL fails the
// iteration.
__attribute__((noinline)) static sk_segment *open_segment(const skein_view *view, size_t row,
                                                          uint32_t index) {
    const sk_context *context = view->context;
    sk_commands *commands = context->commands;
    const skein_allocator *allocator = &view->world->allocator;
    if (!context->in_sequence && row >= view->count) {
        sk_view_fail(view, SKEIN_INVALID, "a command names row %zu of a view of %zu", row,
                     view->count);
        return NULL;
    }
    uint32_t next = (uint32_t)commands->list.count;
    sk_segment *last =
        commands->segments.count ? &commands->segments.items[commands->segments.count - 1] : NULL;
    if (next == UINT32_MAX || !sk_reserve(allocator, commands->list, commands->list.count + 1) ||
        !sk_reserve(allocator, commands->born, commands->born.count + 1) ||
        !((last && last->system == context->system && last->index == index) ||
          sk_push(allocator, commands->segments,
                  (sk_segment){context->system, index, next, next, (uint32_t)commands->born.count,
                               0, commands->id, false}))) {
        out_of_memory(view);
        return NULL;
    }
    if (!next) atomic_store(&view->world->has_commands, true);
    return &commands->segments.items[commands->segments.count - 1];
}

// Whether it ends or clones the row's entity, or sets a component that such a clone has.
SKEIN_INLINE bool is_turnover(const skein_view *view, size_t row, const sk_segment *segment,
                              sk_command command) {
    const sk_commands *commands = view->context->commands;
    if (view->context->in_sequence) return false;
    if (command.verb == SK_DESTROY) return command.entity.bits == view->entities[row].bits;
    if (command.verb == SK_CLONE) return command.other.bits == view->entities[row].bits;
    return command.verb == SK_SET &&
           sk_generation_of(command.entity) == SK_STAND_IN + commands->id &&
           sk_index_of(command.entity) - segment->first_born < segment->births &&
           commands->born.items[sk_index_of(command.entity)].bits == view->entities[row].bits &&
           sk_first_column(
               sk_table_at(view->world, sk_record_of(view->world, view->entities[0])->table),
               command.component);
}

SKEIN_INLINE bool stays_in_row(const skein_view *view, size_t row, sk_command command) {
    skein_entity target = command.verb == SK_CLONE ? command.other : command.entity;
    return row < view->count && command.verb != SK_SET_PARENT &&
           (target.bits == view->entities[row].bits || sk_generation_of(target) >= SK_STAND_IN);
}

// False if the command cannot be recorded, which fails the iteration.
SKEIN_INLINE bool record(const skein_view *view, size_t row, sk_command command) {
    const sk_context *context = view->context;
    sk_commands *commands = context->commands;
    if (context->own_rows_only && !stays_in_row(view, row, command)) {
        sk_view_fail(
            view, SKEIN_INVALID,
            "among ranks, a command can be aimed only at the agent that gives it, or at its young");
        return false;
    }
    uint32_t index = context->in_sequence ? 0 : (uint32_t)view->index;
    size_t next = commands->list.count;
    sk_segment *segment = next ? &commands->segments.items[commands->segments.count - 1] : NULL;
    if (!segment || segment->system != context->system || segment->index != index ||
        row >= view->count || next == SK_MIN(commands->list.capacity, UINT32_MAX) ||
        commands->born.count == commands->born.capacity)
        segment = open_segment(view, row, index);
    if (!segment) return false;
    commands->beyond_turnover |= !is_turnover(view, row, segment, command);
    command.row = context->in_sequence ? 0 : (uint16_t)row;
    command.sequence = segment->end++;
    segment->unsorted |= next > segment->begin && command.row < commands->list.items[next - 1].row;
    commands->list.items[commands->list.count++] = command;
    if (command.verb != SK_CREATE && command.verb != SK_CLONE) return true;
    commands->born.items[commands->born.count++] =
        command.verb == SK_CLONE ? command.other : (skein_entity){0};
    segment->births++;
    return true;
}

static bool may_defer(const skein_view *view) {
    if (!view->context->commands)
        sk_view_fail(view, SKEIN_INVALID,
                     "this view takes no commands: give them through the system's own view");
    return view->context->commands;
}

static const skein_component_desc *known(const skein_view *view, skein_component handle) {
    const sk_component *component = sk_component_of(view->world, handle);
    if (component && !component->is_interface) return &component->desc;
    sk_view_fail(view, SKEIN_INVALID, "a command names %u, which is no component", handle.id);
    return NULL;
}

static void *take(const skein_view *view, size_t size, size_t alignment) {
    void *memory =
        sk_arena_take(&view->world->allocator, &view->context->commands->values, size, alignment);
    if (!memory) out_of_memory(view);
    return memory;
}

// Copies a value into the buffer, and points `value` at the copy.
static inline bool keep_value(const skein_view *view, skein_value *value) {
    const skein_component_desc *desc = known(view, value->component);
    if (!desc || !value->value) return desc;
    void *copy = take(view, desc->value_size, SK_MAX(desc->alignment, sizeof(skein_entity)));
    if (!copy) return false;
    sk_copy(copy, value->value, desc->value_size);
    value->value = copy;
    return true;
}

// A command owns its values from the call on, even if it is never recorded.
static void drop_values(const skein_view *view, const skein_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const skein_component_desc *desc =
            skein_component_describe(view->world, values[i].component);
        if (desc && desc->destroy && values[i].value)
            desc->destroy((void *)values[i].value, desc->data);
    }
}

SKEIN_INLINE skein_entity record_birth(const skein_view *view, size_t row, sk_command command) {
    const sk_commands *commands = view->context->commands;
    command.entity = sk_entity_make((uint32_t)commands->born.count, SK_STAND_IN + commands->id);
    return record(view, row, command) ? command.entity : (skein_entity){0};
}

skein_entity skein_defer_create(const skein_view *view, size_t row, const skein_value *values,
                                size_t count) {
    if (count > SKEIN_MAX_COMPONENTS)
        sk_view_fail(view, SKEIN_INVALID, "a command lists %zu values", count);
    skein_value *kept = count <= SKEIN_MAX_COMPONENTS && may_defer(view)
                            ? take(view, count * sizeof *kept, _Alignof(skein_value))
                            : NULL;
    for (size_t i = 0; kept && i < count; i++) {
        kept[i] = values[i];
        if (!keep_value(view, &kept[i])) kept = NULL;
    }
    skein_entity entity = {0};
    if (kept)
        entity = record_birth(
            view, row,
            (sk_command){.verb = SK_CREATE, .component = (uint16_t)count, .value = kept});
    if (!entity.bits) drop_values(view, values, count);
    return entity;
}

skein_entity skein_defer_clone(const skein_view *view, size_t row, skein_entity prototype) {
    return may_defer(view)
               ? record_birth(view, row, (sk_command){.verb = SK_CLONE, .other = prototype})
               : (skein_entity){0};
}

void skein_defer_destroy(const skein_view *view, size_t row, skein_entity entity) {
    if (may_defer(view)) record(view, row, (sk_command){.verb = SK_DESTROY, .entity = entity});
}

void skein_defer_set(const skein_view *view, size_t row, skein_entity entity,
                     skein_component component, const void *value) {
    skein_value kept = {component, value};
    if (!may_defer(view) || !keep_value(view, &kept) ||
        !record(view, row,
                (sk_command){.verb = SK_SET,
                             .entity = entity,
                             .component = (uint16_t)component.id,
                             .value = (void *)kept.value}))
        drop_values(view, &kept, 1);
}

void skein_defer_remove(const skein_view *view, size_t row, skein_entity entity,
                        skein_component component) {
    if (may_defer(view) && (!component.id || known(view, component)))
        record(
            view, row,
            (sk_command){.verb = SK_REMOVE, .entity = entity, .component = (uint16_t)component.id});
}

void skein_defer_set_parent(const skein_view *view, size_t row, skein_entity child,
                            skein_entity parent) {
    if (may_defer(view))
        record(view, row, (sk_command){.verb = SK_SET_PARENT, .entity = child, .other = parent});
}
