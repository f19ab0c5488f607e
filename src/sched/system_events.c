// How systems send and receive events.
//
// Each worker collects what a system sends in an outbox of its own. When the system ends, those
// events are sorted and appended to their queues. A sender counts as a writer of the kind, so the
// plan keeps all other users of that queue away meanwhile.
#include "ecs/events.h"
#include "sched/schedule.h"

// ---- Declaring ----

static bool lists(const sk_system *system, skein_component kind, unsigned access) {
    for (size_t i = 0; i < system->resource_count; i++) {
        skein_term term = system->desc.resources[i];
        if (term.component.id == kind.id && term.access == access) return true;
    }
    return false;
}

skein_status sk_declare_events(skein_world *world, sk_system *system, skein_term term) {
    sk_component *kind = sk_component_at(world, term.component.id);
    if (term.access != SKEIN_READ && term.access != SKEIN_SEND)
        return sk_world_fail(world, SKEIN_INVALID,
                             "'%s' is a kind of event: list it with SKEIN_READ or SKEIN_SEND",
                             kind->desc.name);
    if (term.access == SKEIN_SEND || lists(system, term.component, SKEIN_READ)) return SKEIN_OK;
    if (sk_is_event_reader(kind, system->key))
        return sk_world_fail(world, SKEIN_INVALID,
                             "another schedule has a reader of '%s' with this name: rename one",
                             kind->desc.name);
    if (!sk_push(&world->allocator, kind->readers, system->key))
        return sk_world_no_memory(world, "a system");
    system->receives = true;
    return SKEIN_OK;
}

// The kind of event that the system's resource `index` reads, or NULL.
static sk_component *kind_read(const skein_world *world, const sk_system *system, size_t index) {
    skein_term term = system->desc.resources[index];
    sk_component *kind = sk_component_at(world, term.component.id);
    return kind->event && term.access == SKEIN_READ ? kind : NULL;
}

void sk_release_events(const skein_schedule *schedule, sk_system *system) {
    const skein_allocator *allocator = &schedule->world->allocator;
    for (size_t i = 0; i < system->resource_count; i++) {
        sk_component *kind = kind_read(schedule->world, system, i);
        if (!kind) continue;
        size_t kept = 0;
        SK_EACH (const uint64_t, reader, kind->readers)
            if (*reader != system->key) kind->readers.items[kept++] = *reader;
        kind->readers.count = kept;
    }
    for (size_t i = 0; system->outboxes && i < schedule->thread_count; i++) {
        sk_release(allocator, system->outboxes[i].events);
        sk_arena_release(allocator, &system->outboxes[i].values);
    }
    sk_release(allocator, system->sent);
}

// The view's system, if it lists the kind of event in that way. Otherwise it fails the view.
static const sk_system *declaring_system(const skein_view *view, skein_component kind,
                                         unsigned access) {
    if (!skein_event_describe(view->world, kind)) {
        sk_view_fail(view, SKEIN_INVALID, "it names %u, which is no kind of event", kind.id);
        return NULL;
    }
    if (view->context->in_system) {
        const sk_system *system = sk_thread_of(view)->schedule->order.items[view->context->system];
        if (lists(system, kind, access)) return system;
    }
    sk_view_fail(view, SKEIN_INVALID, "'%s' is not among this view's resources with %s",
                 sk_name_of(view->world, kind.id),
                 access == SKEIN_SEND ? "SKEIN_SEND" : "SKEIN_READ");
    return NULL;
}

// ---- Receiving ----

const void *skein_receive(const skein_view *view, skein_component kind, size_t *count) {
    *count = 0;
    const sk_system *system = declaring_system(view, kind, SKEIN_READ);
    if (!system) return NULL;
    const sk_component *component = sk_component_at(view->world, kind.id);
    const sk_event_queue *queue = sk_events_of(view->world, component);
    const sk_event_cursor *cursor = sk_event_cursor_of(queue, system->key);
    if (!cursor) return NULL; // it is exclusive, and has replaced the store
    *count = queue->end - cursor->next;
    return sk_event_at(queue, component, cursor->next);
}

// Readers may do this at once, as each has a cursor of its own.
void sk_pass_events(const skein_world *world, const sk_system *system) {
    for (size_t i = 0; i < system->resource_count; i++) {
        const sk_component *kind = kind_read(world, system, i);
        if (!kind) continue;
        const sk_event_queue *queue = sk_events_of(world, kind);
        sk_event_cursor *cursor = sk_event_cursor_of(queue, system->key);
        if (cursor) cursor->next = queue->end;
    }
}

// ---- Sending ----

void skein_send(const skein_view *view, size_t row, skein_component kind, const void *event) {
    const sk_system *system = declaring_system(view, kind, SKEIN_SEND);
    if (!system || !sk_view_has_row(view, row)) return;
    const skein_allocator *allocator = &view->world->allocator;
    sk_outbox *outbox = &system->outboxes[sk_thread_of(view)->worker];
    size_t size = sk_component_at(view->world, kind.id)->desc.value_size;
    sk_sent_event sent = {.actor = sk_actor_key(view, row), .kind = kind.id};
    bool ok = true;
    if (event && size) {
        void *copy = sk_arena_take(allocator, &outbox->values, size, 1);
        ok = copy;
        if (copy) sent.value = memcpy(copy, event, size);
    }
    if (!ok || !sk_push(allocator, outbox->events, sent))
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for events");
}

// One actor's events are all in one outbox, so a stable sort keeps their order.
static bool append_in_order(const skein_schedule *schedule, sk_system *system) {
    skein_world *world = schedule->world;
    size_t count = 0;
    for (size_t i = 0; i < schedule->thread_count; i++) count += system->outboxes[i].events.count;
    if (!count) return true;
    if (count >= UINT32_MAX || !sk_reserve(&world->allocator, system->sent, 2 * count))
        return false;
    sk_keyed *next = system->sent.items;
    for (size_t i = 0; i < schedule->thread_count; i++)
        SK_EACH (sk_sent_event, event, system->outboxes[i].events)
            *next++ = (sk_keyed){event->actor, .pointer = event};
    const sk_keyed *sorted = sk_sort(NULL, system->sent.items, next, count);
    for (size_t i = 0; i < count; i++) {
        const sk_sent_event *event = sorted[i].pointer;
        if (!sk_event_push(world, sk_component_at(world, event->kind), event->value)) return false;
    }
    return true;
}

bool sk_post_events(const skein_schedule *schedule, sk_system *system) {
    bool has_memory = append_in_order(schedule, system);
    for (size_t i = 0; i < schedule->thread_count; i++) {
        system->outboxes[i].events.count = 0;
        sk_arena_rewind(&system->outboxes[i].values);
    }
    return has_memory;
}
