// Deferred changes. Each thread records into a buffer of its own, in segments that belong to one
// system and one run of rows. Applying sorts the segments, so no trace of the threads remains.
#ifndef SK_COMMANDS_H
#define SK_COMMANDS_H

#include "base/arena.h"
#include "ecs/mask.h"

typedef enum sk_verb { SK_CREATE, SK_CLONE, SK_DESTROY, SK_SET, SK_REMOVE, SK_SET_PARENT } sk_verb;

typedef struct sk_command {
    uint32_t sequence; // in its buffer
    uint16_t row;
    uint16_t component; // for SK_CREATE, the number of values
    sk_verb verb;
    skein_entity entity;
    union {
        skein_entity other; // the prototype or the parent
        void *value;        // for SK_CREATE, an array of skein_value
    };
} sk_command;

typedef struct sk_segment {
    uint32_t system, index;      // what orders it: the system's place in the step, and the view's
    uint32_t begin, end;         // in the buffer's list
    uint32_t first_born, births; // in its `born`
    uint16_t buffer;
    bool unsorted; // its rows do not ascend
} sk_segment;

typedef struct sk_commands {
    SK_ARRAY(sk_command) list;
    SK_ARRAY(sk_segment) segments;
    SK_ARRAY(skein_entity) born; // for each stand-in its prototype, and later its real handle
    sk_arena values;
    uint16_t id;
    bool beyond_turnover; // some command does more than end or clone its own row's entity
} sk_commands;

// What stands behind a view.
typedef struct sk_context {
    sk_commands *commands; // NULL where there is no order to give them
    uint32_t system;
    bool in_system;     // the view is a system's own
    bool own_rows_only; // other entities may be on other ranks
    bool in_sequence;   // one thread makes all the calls, so their order is the order
    sk_arena scratch;
    uint64_t failed_at; // system and row, so that the first failure in serial order is told
    skein_error error;
} sk_context;

SKEIN_PRINTF(3, 4)
void sk_view_fail(const skein_view *view, skein_status status, const char *format, ...);

// A view of no rows, with the world's clock.
skein_view sk_view_start(skein_world *world, sk_context *context, void *data);

// The first of `count` free ids in a row; and listing a buffer with the world, or no longer.
size_t sk_commands_free_ids(const skein_world *world, size_t count);
bool sk_commands_attach(skein_world *world, sk_commands *commands, size_t id);
void sk_commands_detach(skein_world *world, sk_commands *commands);

// Frees an empty buffer's memory. It stays usable.
void sk_commands_release(skein_world *world, sk_commands *commands);

// Forgets commands that have been carried out.
void sk_commands_empty(sk_commands *commands);

// Puts the segments of the buffers with ids in [first, end) in order, in world->merged.
bool sk_commands_merge(skein_world *world, size_t first, size_t end);

// Drops what a buffer holds.
void sk_commands_discard(skein_world *world, sk_commands *commands);

// Applies and empties the buffers with ids in [first, end), which are all attached. `written` holds
// the components in which stand-ins may have been stored; NULL means all. `dropped`, if not NULL,
// counts by system.
skein_status sk_commands_apply(skein_world *world, size_t first, size_t end, const sk_mask *written,
                               uint64_t *dropped);

#endif
