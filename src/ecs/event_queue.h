// How the events of one kind are stored.
//
// Events are numbered from 0 as they are sent. Each system that reads them has a cursor, and an
// event is dropped when a step begins with all cursors past it.
#ifndef SK_EVENT_QUEUE_H
#define SK_EVENT_QUEUE_H

#include "base/memory.h"

typedef struct sk_event_cursor {
    uint64_t reader;     // a hash of the system's name
    uint64_t next;       // the first event that it has not had
    uint64_t step_start; // `next` when the step began
} sk_event_cursor;

typedef struct sk_event_queue {
    sk_bytes bytes; // the structs of events [first, end)
    uint64_t first, end;
    uint64_t step_start; // `end` when the last step began
    SK_ARRAY(sk_event_cursor) cursors;
} sk_event_queue;

#endif
