// Observers. They run with the world locked, and change it through commands.
#include "ecs/value.h"

static void review(skein_world *world, sk_component *component) {
    component->observed = 0;
    SK_EACH (const sk_observer, observer, world->observers)
        if (observer->id && observer->desc.component.id == component->id)
            component->observed |= 1u << observer->desc.event;
    sk_store_review(world);
}

skein_status skein_observe(skein_world *world, const skein_observer_desc *given,
                           skein_observer *handle) {
    SKEIN_TRY(sk_check_unlocked(world));
    skein_observer_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, &world->error));
    SKEIN_TRY(sk_check_component(world, desc.component));
    if (!desc.notify || (unsigned)desc.event > SKEIN_ON_REMOVE)
        return sk_world_fail(world, SKEIN_INVALID,
                             "an observer of '%s' needs an event and a callback",
                             sk_name_of(world, desc.component.id));
    size_t kept = 0; // the removed are only marked, as a notification may be going through the list
    SK_EACH (const sk_observer, observer, world->observers)
        if (observer->id) world->observers.items[kept++] = *observer;
    world->observers.count = kept;
    if (!sk_push(&world->allocator, world->observers,
                 (sk_observer){desc, world->last_observer + 1}))
        return sk_world_no_memory(world, "an observer");
    world->last_observer++;
    if (handle) handle->id = world->last_observer;
    review(world, sk_component_at(world, desc.component.id));
    return SKEIN_OK;
}

void skein_unobserve(skein_world *world, skein_observer handle) {
    SK_EACH (sk_observer, observer, world->observers)
        if (observer->id == handle.id) {
            observer->id = 0;
            review(world, sk_component_at(world, observer->desc.component.id));
        }
}

void sk_notify(skein_world *world, skein_entity entity, const sk_component *component,
               skein_event event) {
    if (!(component->observed >> event & 1)) return;
    sk_place place = sk_place_of(world, sk_index_of(entity), component->id);
    void *columns[SKEIN_MAX_FIELDS];
    for (size_t i = 0; i < component->desc.field_count; i++) columns[i] = sk_field_at(place, i);
    sk_context context = {.commands = &world->commands, .in_sequence = true};
    skein_view view = sk_view_start(world, &context, NULL);
    view.count = 1;
    view.entities = &entity;
    const skein_term terms[] = {{.component = {component->id}}, {.component = {0}}};
    view.terms = terms;
    view.columns = columns;
    view.first_column = &(uint16_t){0};
    world->locks++;
    SK_EACH (const sk_observer, observer, world->observers) {
        if (!observer->id || observer->desc.component.id != component->id ||
            observer->desc.event != event)
            continue;
        view.data = observer->desc.data;
        observer->desc.notify(&view);
    }
    world->locks--;
    sk_arena_release(&world->allocator, &context.scratch);
    if (context.error.status && !world->observer_error.status)
        sk_error_set(&world->observer_error, context.error.status, "an observer of '%s' failed: %s",
                     component->desc.name, context.error.message);
}
