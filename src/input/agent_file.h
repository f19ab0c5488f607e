// Reading a table of agents: one frame of it, as numbers by role. docs/input.md has the rules.
#ifndef SK_IO_TABLE_H
#define SK_IO_TABLE_H

#include "base/ranks.h"
#include "input/layout.h"

#include <skein/sim.h>

#define SK_MOST_ID 9007199254740991.0 // 2^53 - 1

typedef SK_ARRAY(double) sk_numbers;

typedef struct sk_table_request {
    skein_table_desc desc;
    size_t dim;
    bool wants_velocity;
    const char *const *own_names, *const *species_names;
    size_t own_count, species_count;
    void (*notify)(const char *message, void *data);
    void *data;
    skein_ranks *ranks; // if not NULL, each keeps the agents whose ids fall to it
} sk_table_request;

// A row is its line's number, and then a number for each role that is there; NaN where it is
// missing.
typedef struct sk_agents {
    const skein_allocator *allocator;
    const char *name;
    size_t count, total, width;   // `total` counts those of other ranks too
    size_t places[SK_MOST_ROLES]; // in a row; 0 if the role is not there
    sk_numbers rows;
    SK_ARRAY(uint32_t) order; // by ascending id
} sk_agents;

// The row of the agent with the `index`th lowest id.
static inline double *sk_agent_row(const sk_agents *agents, size_t index) {
    return agents->rows.items + agents->order.items[index] * agents->width;
}

// Release `agents` even if this fails.
skein_status sk_read_agents(sk_agents *agents, const skein_allocator *allocator,
                            const sk_table_request *request, skein_error *error);
void sk_agents_release(sk_agents *agents);

SKEIN_PRINTF(2, 3) void sk_remark(const sk_table_request *request, const char *format, ...);

// What table.c reads, and tracks.c then makes sense of.
typedef struct sk_tracks {
    const sk_table_request *request;
    sk_layout layout;
    sk_agents *agents;
    sk_agents beside[2]; // the nearest frames after and before, if velocities come from those
    double beside_frame[2], frame;
    bool derives;
    size_t commented; // comments that have the shape of a row
    size_t skipped;   // rows of the frame that lack an id or a position
} sk_tracks;

skein_status sk_tracks_finish(sk_tracks *tracks, skein_error *error);

#endif
