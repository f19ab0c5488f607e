// The inside of a schedule.
//
// Systems are put in their serial order (order.c) and cut into stages, at whose ends commands are
// applied. Within a stage, systems that depend on one another only through own rows form a group,
// through which each chunk passes whole (plan.c). The groups are the nodes of a job graph (step.c).
#ifndef SK_SCHEDULE_H
#define SK_SCHEDULE_H

#include "ecs/query.h"

#include <skein/sched.h>

typedef struct sk_access {
    sk_mask reads, writes; // what it writes, it also reads
} sk_access;

typedef struct sk_system {
    skein_system_desc desc; // with its own copies of names and data
    skein_query *query;     // NULL if it runs once
    bool enabled, due;      // `due` is for the step under way
    uint64_t runs, dropped;
    _Atomic uint64_t nanoseconds;
    skein_tally *tallies; // for each lane and each of its resources, if any is reduced
    size_t resource_count;
    sk_arena memory;

    // Set by the plan.
    uint32_t place; // in the serial order
    sk_access own, anywhere, resources;
    size_t level, group;
} sk_system;

// A system of a group and one archetype that it matches.
typedef struct sk_link {
    sk_system *system;
    const sk_match *match;
} sk_link;

// An archetype, and the links through which its chunks pass.
typedef struct sk_track {
    const sk_table *table;
    size_t first_link, end_link;
    size_t first_piece, piece_rows; // in the run under way
} sk_track;

typedef struct sk_group {
    skein_schedule *schedule;
    SK_ARRAY(sk_system *) systems;
    SK_ARRAY(size_t) after; // the groups of its stage that it waits for directly
    SK_ARRAY(sk_link) links;
    SK_ARRAY(sk_track) tracks;
    _Atomic uint64_t work_ns; // the last time that it was measured; 0 if it never was
} sk_group;

typedef struct sk_stage {
    size_t first_system, end_system, first_group, end_group;
    skein_graph *graph;
    sk_mask written;
    uint64_t work_ns, occupancy, version;
} sk_stage;

typedef struct sk_span {
    const sk_system *system;
    const char *part; // of the system's work; NULL for its group's rows
    uint64_t began, ended, step;
    bool is_piece; // of a parallel loop
} sk_span;

// What one thread works with.
typedef struct sk_lane {
    _Alignas(SK_LINE) sk_context context; // first, so that a view leads to its lane
    skein_schedule *schedule;
    unsigned index;
    sk_commands commands;
    SK_ARRAY(sk_span) spans;
    size_t lost_spans;
} sk_lane;

// What one segment of commands does in a turnover.
typedef struct sk_share {
    sk_table *table;
    size_t first_birth, first_freed;
    uint32_t first_row, deaths, freed, dropped;
} sk_share;

typedef struct sk_turnover {
    skein_world *world;
    SK_ARRAY(sk_share) shares;
    SK_ARRAY(uint32_t) gains, holes; // by archetype; and before each chunk of `table`
    size_t vacant, records;          // the store's counts at the start
    size_t first_segment, survivors; // for the loop under way
    const sk_table *table;
} sk_turnover;

#define SK_NO_SYSTEM UINT32_MAX

struct skein_schedule {
    skein_world *world;
    skein_schedule_desc desc;
    SK_ARRAY(sk_system *) systems; // as added
    sk_lane *lanes;
    size_t lane_count;
    sk_turnover turnover;
    uint64_t began_ns;
    _Atomic uint32_t first_failure; // the place of the first system that failed in this step

    bool planned;
    uint64_t epoch;              // the world's, when the plan was made
    SK_ARRAY(sk_system *) order; // serial
    SK_ARRAY(uint64_t) dropped;  // by place
    SK_ARRAY(sk_group) groups;
    SK_ARRAY(sk_stage) stages;
};

static inline bool sk_is_spread(const sk_system *system) {
    return system->query && !system->desc.serial;
}

// schedule.c: skein_system_add for the engine's own systems, which know of ranks.
skein_status sk_system_add(skein_schedule *schedule, const skein_system_desc *desc);

// order.c
skein_status sk_order_systems(skein_schedule *schedule);
bool sk_is_ordered(const sk_system *first, const sk_system *second); // by `before` or `after`
sk_system *sk_system_find(const skein_schedule *schedule, const char *name);

// conflict.c
typedef enum sk_cause { SK_NO_CAUSE, SK_OWN_ROWS, SK_OTHER_ROWS, SK_RESOURCE, SK_ORDERED } sk_cause;

typedef struct sk_conflict {
    sk_cause cause;
    uint32_t component;
} sk_conflict;

void sk_note_access(const skein_world *world, sk_system *system);
sk_conflict sk_conflict_between(const skein_world *world, const sk_system *first,
                                const sk_system *second);

// plan.c
skein_status sk_plan(skein_schedule *schedule);
void sk_plan_release(skein_schedule *schedule);

// group.c
bool sk_group_link(sk_group *group);
void sk_group_run(sk_group *group, sk_lane *lane, bool spread);
void sk_system_run_alone(sk_system *system, sk_lane *lane);
skein_job_fn sk_group_job;

// turnover.c: applies the commands in parallel, or gives false and leaves them.
bool sk_turn_over(skein_schedule *schedule, sk_lane *lane);

// check.c
void sk_system_run_checked(sk_system *system, sk_lane *lane);

// trace.c
void sk_span_record(sk_lane *lane, const sk_system *system, const char *part, bool is_piece,
                    uint64_t began, uint64_t ended);

// A parallel loop inside a system that runs once, which shows in the timeline as `part`. With no
// view it is a plain skein_parallel_for.
typedef struct sk_workers {
    skein_pool *pool;
    const skein_view *view;
} sk_workers;

sk_workers sk_workers_of(const skein_view *view);
void sk_loop(sk_workers workers, const char *part, size_t count, size_t grain, skein_job_fn *run,
             void *data);

#endif
