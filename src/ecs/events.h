// Events, for the rest of the engine. event_queue.h tells how they are stored.
#ifndef SK_EVENTS_H
#define SK_EVENTS_H

#include "ecs/world.h"

#include <skein/events.h>

static inline sk_event_queue *sk_events_of(const skein_world *world, const sk_component *kind) {
    return &world->store.events.items[kind->event_index];
}

// The struct of event `number`, which may be the queue's end. NULL if the queue holds no bytes.
static inline char *sk_event_at(const sk_event_queue *queue, const sk_component *kind,
                                uint64_t number) {
    SK_ASSERT(queue->first <= number && number <= queue->end);
    if (!queue->bytes.items) return NULL;
    return queue->bytes.items + (number - queue->first) * kind->desc.value_size;
}

// Appends an event, or zeroes for NULL. False without memory.
bool sk_event_push(skein_world *world, const sk_component *kind, const void *event);

// Whether a system with this key reads the kind.
bool sk_is_event_reader(const sk_component *kind, uint64_t key);

// NULL if that reader has none. In a step, all of the kind's `readers` have one.
sk_event_cursor *sk_event_cursor_of(const sk_event_queue *queue, uint64_t reader);

// Gives each reader a cursor, and drops the events that all have had. False without memory.
bool sk_events_begin_step(skein_world *world);

// After a step that failed: drops its events, and takes back those that it delivered.
void sk_events_undo_step(skein_world *world);

#endif
