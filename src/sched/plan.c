// From the serial order to stages, groups and job graphs.
//
// A system's level is the number of barriers on the longest path that leads to it. Systems of one
// level that are connected by own-row edges form a group. All other edges then lead to a higher
// level, so the groups never form a cycle, however their systems interleave in the serial order.
#include "sched/schedule.h"

static bool needs_barrier(sk_conflict conflict, const sk_system *first, const sk_system *second) {
    return conflict.cause != SK_OWN_ROWS || !sk_is_parallel(first) || !sk_is_parallel(second);
}

static size_t find_level(const skein_schedule *schedule, const sk_stage *stage,
                         const sk_system *system) {
    size_t level = 0;
    // Later systems tend to have higher levels, which spares most of the tests.
    for (size_t i = system->number; i > stage->first_system; i--) {
        const sk_system *earlier = schedule->order.items[i - 1];
        if (earlier->level < level) continue;
        sk_conflict conflict = sk_conflict_between(schedule->world, earlier, system);
        if (conflict.cause) level = earlier->level + needs_barrier(conflict, earlier, system);
    }
    return level;
}

// Union-find. Until the groups are made, a system's `group` is the number of an earlier member of
// its group; the first member has its own.
static size_t first_member(sk_system *const *order, size_t number) {
    while (order[number]->group != number) {
        sk_system *system = order[number];
        system->group = order[system->group]->group;
        number = system->group;
    }
    return number;
}

static void join_conflicting(const skein_schedule *schedule, const sk_stage *stage,
                             const sk_system *system) {
    sk_system *const *order = schedule->order.items;
    for (size_t i = stage->first_system; i < system->number; i++) {
        if (order[i]->level != system->level) continue;
        size_t a = first_member(order, system->number);
        size_t b = first_member(order, i);
        if (a != b && sk_conflict_between(schedule->world, order[i], system).cause)
            order[SK_MAX(a, b)]->group = SK_MIN(a, b);
    }
}

// Sets each system's level, and its `group` to the first member. Returns the highest level.
static size_t find_levels_and_members(const skein_schedule *schedule, const sk_stage *stage) {
    sk_system *const *order = schedule->order.items;
    size_t highest = 0;
    for (size_t i = stage->first_system; i < stage->end_system; i++) {
        order[i]->level = find_level(schedule, stage, order[i]);
        order[i]->group = i;
        join_conflicting(schedule, stage, order[i]);
        highest = SK_MAX(highest, order[i]->level);
    }
    for (size_t i = stage->first_system; i < stage->end_system; i++)
        order[i]->group = first_member(order, i);
    return highest;
}

// Turns the system's `group` into the index of a group, which its first member makes.
static bool enter_group(skein_schedule *schedule, sk_system *system) {
    const skein_allocator *allocator = &schedule->world->allocator;
    if (system->group == system->number) {
        system->group = schedule->groups.count;
        if (!sk_push(allocator, schedule->groups, (sk_group){.schedule = schedule})) return false;
    } else {
        system->group = schedule->order.items[system->group]->group;
    }
    return sk_push(allocator, schedule->groups.items[system->group].systems, system);
}

// Groups are listed by level, so each comes after those that it waits for.
static bool make_groups(skein_schedule *schedule, sk_stage *stage) {
    size_t highest = find_levels_and_members(schedule, stage);
    stage->first_group = schedule->groups.count;
    for (size_t level = 0; level <= highest; level++) {
        for (size_t i = stage->first_system; i < stage->end_system; i++) {
            sk_system *system = schedule->order.items[i];
            if (system->level == level && !enter_group(schedule, system)) return false;
        }
    }
    stage->end_group = schedule->groups.count;
    return true;
}

static bool must_wait(const skein_world *world, const sk_group *first, const sk_group *second) {
    SK_EACH (sk_system *, a, first->systems) {
        SK_EACH (sk_system *, b, second->systems) {
            if ((*a)->level >= (*b)->level || (*a)->number >= (*b)->number) continue;
            if (sk_conflict_between(world, *a, *b).cause) return true;
        }
    }
    return false;
}

// Sets each group's `after`, and leaves out the edges that others imply. `ancestors` has a row of
// bits for each group, all zero.
static bool connect_groups(const skein_world *world, sk_group *groups, size_t count,
                           uint64_t *ancestors) {
    size_t words = sk_divide_up(count, 64);
    for (size_t i = 0; i < count; i++) {
        uint64_t *own = ancestors + i * words;
        for (size_t distance = 1; distance <= i; distance++) {
            size_t earlier = i - distance;
            bool is_implied = own[earlier / 64] >> earlier % 64 & 1;
            if (is_implied || !must_wait(world, &groups[earlier], &groups[i])) continue;
            if (!sk_push(&world->allocator, groups[i].after, earlier)) return false;
            for (size_t word = 0; word < words; word++)
                own[word] |= ancestors[earlier * words + word];
        }
        own[i / 64] |= (uint64_t)1 << i % 64;
    }
    return true;
}

static void run_group(const skein_job *job) {
    sk_group *group = job->data;
    sk_group_run_parallel(group, &group->schedule->threads[job->worker]);
}

static bool make_graph(const skein_schedule *schedule, sk_stage *stage) {
    const skein_allocator *allocator = &schedule->world->allocator;
    sk_group *groups = schedule->groups.items + stage->first_group;
    size_t count = stage->end_group - stage->first_group;
    size_t size = count * sk_divide_up(count, 64) * sizeof(uint64_t);
    uint64_t *ancestors = sk_new(allocator, size);
    bool connected = ancestors && connect_groups(schedule->world, groups, count, ancestors);
    sk_delete(allocator, ancestors, size);
    if (!connected) return false;
    if (skein_pool_threads(schedule->desc.pool) == 1) return true;

    if (skein_graph_create(schedule->desc.pool, &stage->graph, NULL) != SKEIN_OK) return false;
    for (sk_group *group = groups; group < groups + count; group++) {
        const skein_node_desc *node =
            SKEIN_DESC(node, .run = run_group, .data = group, .after = group->after.items,
                       .after_count = group->after.count,
                       .on_caller = group->systems.items[0]->desc.on_caller);
        if (skein_graph_add(stage->graph, node, NULL) != SKEIN_OK) return false;
    }
    return true;
}

// A stage ends with its phase, and an exclusive system has one to itself.
static bool starts_stage(const skein_schedule *schedule, const sk_system *system) {
    if (!system->number) return true;
    const skein_system_desc *previous = &schedule->order.items[system->number - 1]->desc;
    return previous->phase != system->desc.phase || previous->exclusive || system->desc.exclusive;
}

static bool make_stages(skein_schedule *schedule) {
    SK_EACH (sk_system *, each, schedule->order) {
        const sk_system *system = *each;
        if (starts_stage(schedule, system)) {
            sk_stage stage = {.first_system = system->number, .work_ns = UINT64_MAX};
            if (!sk_push(&schedule->world->allocator, schedule->stages, stage)) return false;
        }
        sk_stage *stage = &schedule->stages.items[schedule->stages.count - 1];
        stage->end_system = system->number + 1;
        sk_mask_merge(&stage->written, &system->own.writes);
        sk_mask_merge(&stage->written, &system->anywhere.writes);
        sk_mask_merge(&stage->written, &system->resources.writes);
    }
    SK_EACH (sk_stage, stage, schedule->stages)
        if (!make_groups(schedule, stage)) return false;
    // Graphs point to groups, whose array has now stopped moving.
    SK_EACH (sk_stage, stage, schedule->stages)
        if (!make_graph(schedule, stage)) return false;
    return true;
}

void sk_plan_release(skein_schedule *schedule) {
    const skein_allocator *allocator = &schedule->world->allocator;
    SK_EACH (sk_stage, stage, schedule->stages) skein_graph_destroy(stage->graph);
    SK_EACH (sk_group, group, schedule->groups) {
        sk_release(allocator, group->systems);
        sk_release(allocator, group->after);
        sk_release(allocator, group->matches);
        sk_release(allocator, group->tables);
    }
    sk_release(allocator, schedule->stages);
    sk_release(allocator, schedule->groups);
    sk_release(allocator, schedule->order);
    sk_release(allocator, schedule->dropped);
    schedule->planned = false;
}

// A new epoch may bring new suppliers of interfaces, or a store without the resources.
skein_status sk_plan_schedule(skein_schedule *schedule) {
    skein_world *world = schedule->world;
    if (schedule->planned && schedule->epoch == world->epoch) return SKEIN_OK;
    sk_plan_release(schedule);
    SKEIN_TRY(sk_order_systems(schedule));
    SK_EACH (sk_system *, system, schedule->order) {
        sk_note_access(world, *system);
        SK_EACH_ID (id, &(*system)->resources.reads)
            if (!sk_component_at(world, id)->event)
                SKEIN_TRY(skein_resource_set(world, (skein_component){id}, NULL));
        if (!sk_last_run_find(world, *system)) return sk_world_no_memory(world, "a plan");
    }
    if (schedule->desc.next_id.id)
        SKEIN_TRY(skein_resource_set(world, schedule->desc.next_id, NULL));
    if (!sk_resize(&world->allocator, schedule->dropped, schedule->order.count) ||
        !make_stages(schedule))
        return sk_world_no_memory(world, "a plan");
    schedule->planned = true;
    schedule->epoch = world->epoch;
    return SKEIN_OK;
}
