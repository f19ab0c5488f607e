// A step: for each stage, bring the queries up to date, run the groups, and apply the commands.
#include "base/clock.h"
#include "ecs/entity.h"
#include "sched/schedule.h"

#include <math.h>

enum {
    WORTH_THREADS_NS = 25000, // a stage with less work than this runs on the calling thread
    TINY_NS = 5000,           // and below this, reading the clock at each step would show
    TINY_TIMED_EVERY = 16
};

static skein_status refresh(skein_schedule *schedule, sk_stage *stage) {
    skein_world *world = schedule->world;
    for (size_t i = stage->first_system; i < stage->end_system; i++) {
        const sk_system *system = schedule->order.items[i];
        if (system->query) SKEIN_TRY(sk_query_refresh(system->query));
        for (size_t j = 0; j < SKEIN_MAX_LINKS && system->desc.queries[j]; j++)
            SKEIN_TRY(sk_query_refresh(system->desc.queries[j]));
    }
    for (size_t i = stage->first_group;
         stage->occupancy != world->occupancy && i < stage->end_group; i++)
        if (!sk_group_link(&schedule->groups.items[i])) return sk_world_no_memory(world, "a plan");
    stage->occupancy = world->occupancy;
    stage->version = world->version;
    return SKEIN_OK;
}

// Ticks go by the serial order, so changed() sees the same whichever system happens to run first.
static void deal_ticks(const skein_schedule *schedule, const sk_stage *stage) {
    sk_store *store = &schedule->world->store;
    for (size_t i = stage->first_system; i < stage->end_system; i++, store->tick++) {
        const sk_system *system = schedule->order.items[i];
        if (system->query) system->query->tick = store->tick;
        for (size_t j = 0; j < SKEIN_MAX_LINKS && system->desc.queries[j]; j++)
            system->desc.queries[j]->tick = store->tick;
    }
}

// That of the pool's first guest.
static sk_lane *callers_lane(const skein_schedule *schedule) {
    return &schedule->lanes[skein_pool_threads(schedule->desc.pool) - 1];
}

static void run_inline(const skein_schedule *schedule, const sk_stage *stage, bool spread) {
    sk_lane *lane = callers_lane(schedule);
    for (size_t i = stage->first_system; schedule->desc.checked && i < stage->end_system; i++)
        sk_system_run_checked(schedule->order.items[i], lane);
    for (size_t i = stage->first_group; !schedule->desc.checked && i < stage->end_group; i++)
        sk_group_run(&schedule->groups.items[i], lane, spread);
}

static void run_groups(const skein_schedule *schedule, sk_stage *stage, bool changed) {
    if (schedule->desc.ranks) { // they must all come to their exchanges in one order
        run_inline(schedule, stage, true);
    } else if (!stage->graph || schedule->desc.checked ||
               (stage->work_ns < TINY_NS && !changed &&
                schedule->world->store.clock.step % TINY_TIMED_EVERY)) {
        run_inline(schedule, stage, false);
    } else if (stage->work_ns < WORTH_THREADS_NS) {
        uint64_t began = sk_now_ns();
        run_inline(schedule, stage, false);
        stage->work_ns = sk_now_ns() - began;
        for (size_t i = stage->first_group;
             stage->work_ns >= WORTH_THREADS_NS && i < stage->end_group; i++)
            schedule->groups.items[i].work_ns = 0; // no longer known
    } else {
        skein_graph_run(stage->graph);
        stage->work_ns = 0;
        for (size_t i = stage->first_group; i < stage->end_group; i++)
            stage->work_ns += schedule->groups.items[i].work_ns;
    }
}

static skein_status report_failure(skein_schedule *schedule) {
    const sk_context *first = NULL;
    for (sk_lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++)
        if (lane->context.error.status && (!first || lane->context.failed_at < first->failed_at))
            first = &lane->context;
    if (!first) return SKEIN_FAILED;
    skein_status status = sk_world_fail(
        schedule->world, first->error.status, "system '%s' failed: %s",
        schedule->order.items[first->failed_at >> 32]->desc.name, first->error.message);
    for (sk_lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
        lane->context.error.status = SKEIN_OK;
        sk_commands_discard(schedule->world, &lane->commands);
    }
    return status;
}

static skein_status apply_commands(skein_schedule *schedule, const sk_stage *stage) {
    skein_world *world = schedule->world;
    size_t first = schedule->lanes[0].commands.id;
    uint64_t began = schedule->desc.timed ? sk_now_ns() : 0, *dropped = schedule->dropped.items;
    skein_status status =
        sk_turn_over(schedule, callers_lane(schedule))
            ? SKEIN_OK
            : sk_settle(world, sk_commands_apply(world, first, first + schedule->lane_count,
                                                 &stage->written, dropped));
    for (size_t i = stage->first_system; i < stage->end_system; i++) {
        schedule->order.items[i]->dropped += dropped[i];
        dropped[i] = 0;
    }
    if (status == SKEIN_OK && schedule->desc.settled)
        status = schedule->desc.settled(world, schedule->desc.data);
    if (began) sk_span_record(callers_lane(schedule), NULL, "commands", false, began, sk_now_ns());
    return status;
}

static skein_status run_stage(skein_schedule *schedule, sk_stage *stage) {
    skein_world *world = schedule->world;
    const sk_system *first = schedule->order.items[stage->first_system];
    if (first->desc.exclusive && !first->due) return SKEIN_OK;
    if (schedule->epoch != world->epoch)
        return sk_world_fail(
            world, SKEIN_BUSY,
            "a step cannot go on after a reset, a load or a new fulfilment of an interface");
    bool changed = stage->version != world->version || stage->occupancy != world->occupancy;
    if (changed) SKEIN_TRY(refresh(schedule, stage));
    if (world->watchers) deal_ticks(schedule, stage);
    atomic_store_explicit(&world->has_commands, false, memory_order_relaxed); // the graph orders it
    world->stepping = !first->desc.exclusive || first->query;
    if (first->desc.exclusive)
        run_inline(schedule, stage, false);
    else
        run_groups(schedule, stage, changed);
    world->stepping = false;
    if (atomic_load(&schedule->first_failure) != UINT32_MAX) return report_failure(schedule);
    // Another rank may have commands, and its `settled` may need this one.
    return atomic_load(&world->has_commands) || schedule->desc.ranks
               ? apply_commands(schedule, stage)
               : SKEIN_OK;
}

skein_status skein_step(skein_schedule *schedule, double dt) {
    skein_world *world = schedule->world;
    if (world->in_step)
        return sk_world_fail(world, SKEIN_BUSY,
                             "a world cannot be stepped from inside its own step");
    SKEIN_TRY(sk_check_unlocked(world));
    if (!isfinite(dt)) return sk_world_fail(world, SKEIN_INVALID, "dt must be finite, not %g", dt);
    if (schedule->desc.ranks && world->observers.count)
        return sk_world_fail(
            world, SKEIN_INVALID,
            "observers cannot be split among ranks: they would hear of each migration");
    SKEIN_TRY(sk_plan(schedule));
    sk_clock *clock = &world->store.clock;
    if (dt == 0) dt = schedule->desc.dt;
    if (dt != clock->dt) *clock = (sk_clock){clock->step, clock->step, sk_time_of(*clock), dt};
    SK_EACH (sk_system *, each, schedule->order) {
        const skein_system_desc *desc = &(*each)->desc;
        (*each)->due = (*each)->enabled && desc->update &&
                       (desc->every <= 1 || clock->step % desc->every == 0);
    }
    atomic_store_explicit(&schedule->first_failure, UINT32_MAX, memory_order_relaxed); // as above
    skein_status status = SKEIN_OK;
    world->in_step = true;
    for (size_t i = 0; status == SKEIN_OK && i < schedule->stages.count; i++)
        status = run_stage(schedule, &schedule->stages.items[i]);
    world->in_step = false;
    clock->step += status == SKEIN_OK;
    return status;
}
