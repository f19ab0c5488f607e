// Agents that meet: neighbour search in continuous space, contests, and shuffled activation. See
// docs/space.md. Each of these is a system that is added to a schedule.
//
// All of them need an `id`: a component with one uint64_t, different for every agent. What they do
// depends on ids and values alone, never on rows or threads.
#ifndef SKEIN_SPACE_H
#define SKEIN_SPACE_H

#include "contest.h"
#include "lattice.h"
#include "sched.h"

// ---- Neighbour search ----

typedef enum skein_boundary { SKEIN_PERIODIC, SKEIN_WALLS, SKEIN_OPEN } skein_boundary;

// A box that starts at 0. In a periodic one, each coordinate must lie in [0, size).
typedef struct skein_box {
    double size[3];
    skein_boundary boundary;
} skein_box;

typedef struct skein_rule skein_rule; // made by SKEIN_RULE, in rule.h

#define SKEIN_MAX_NEAREST 1024

typedef struct skein_search_desc {
    size_t size;
    const char *name;
    const skein_rule *rule;
    const void *data; // the rule's parameters; read at every step, so it must outlive the schedule
    skein_component id;

    // The fields of these components, in order, are the members of the rule's two structs. All have
    // the rule's precision, and each list starts with the position.
    skein_term self[SKEIN_MAX_LINKS];
    skein_component other[SKEIN_MAX_LINKS];
    const char *filter; // on the agents that look
    const char *among;  // on those that they see; default: the same agents

    bool keep_rows; // rows are otherwise sorted by position now and then, for speed
    skein_box box;
    double radius;  // inclusive; with `nearest` in open space, only a guess at the distance
    size_t nearest; // if not 0, meet this many nearest instead, in order of distance and then of id
    // One agent at a time, in a fresh random order, each seeing what the earlier ones did. `travel`
    // is how far one usually moves in a step: any value is correct, and the right one is fastest.
    bool sequential;
    double travel;

    skein_component neighbors; // a SKEIN_TOTAL to receive the agents' numbers of neighbours
    int phase;
} skein_search_desc;

// Adds a system that has each agent meet each of its neighbours once, at its nearest image, and
// then finishes it. Unless it is sequential, all see the state from before the system ran. A
// position that is not finite, or outside a periodic box, fails the step and names the agent.
SKEIN_API skein_status skein_search_add(skein_schedule *schedule, const skein_search_desc *desc);

// ---- Between the engine and the code that SKEIN_RULE makes; models use none of this ----

#define SKEIN_BATCH 256                // agents that are finished together
#define SKEIN_PITCH (SKEIN_BATCH + 16) // values in each of a batch's columns
#define SKEIN_SHEET 1024
#define SKEIN_MAX_WORDS 24 // numbers in each of a rule's three structs

typedef struct skein_batch {
    const void *data;
    const void *others; // the structs of all who can be seen, sorted
    void *self, *sums;  // a column for each member
    uint32_t *neighbors;
    const uint32_t *own;     // where each agent itself is among `others`
    const uint32_t *refs;    // to their rows, in sheets of SKEIN_SHEET
    char *const *id_columns; // of those sheets
    size_t id_stride;
    size_t count;
    uint64_t seed, step;
    double radius;
    skein_box box;
} skein_batch;

// Candidates among `others`. Only a span that is `near` can hold the agents themselves.
typedef struct skein_span {
    uint32_t begin, end;
    bool near;
} skein_span;

// The agents from `first` on meet the candidates within the radius. Unless `wrap`, no nearest image
// lies across a seam.
typedef void skein_meet_fn(const skein_batch *batch, size_t first, const skein_span *spans,
                           size_t span_count, bool wrap);

typedef struct skein_kernels {
    size_t lanes; // agents at a time; with 1, `meet` goes on from the sums that are there
    skein_meet_fn *meet;
    void (*finish)(const skein_batch *batch);
} skein_kernels;

struct skein_rule {
    size_t size;
    size_t dim, real_size, self_size, other_size, sum_size;
    skein_kernels kernels[5]; // by skein_simd
};

#endif
