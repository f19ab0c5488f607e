// From the serial order to stages, groups and job graphs.
//
// A system's level is the number of barriers on the longest path that leads to it. Systems of one
// level that are connected by own-row edges form a group. All other edges then lead to a higher
// level, so the groups never form a cycle, however their systems interleave in the serial order.
#include "sched/schedule.h"

static bool needs_barrier(sk_conflict conflict, const sk_system *first, const sk_system *second) {
    return conflict.cause != SK_OWN_ROWS || !sk_is_spread(first) || !sk_is_spread(second);
}

// Until the groups are made, a system's `group` is the place of an earlier member, or its own.
static size_t leader_of(sk_system *const *order, size_t place) {
    while (order[place]->group != place)
        place = order[place]->group = order[order[place]->group]->group;
    return place;
}

static size_t find_levels(const skein_schedule *schedule, const sk_stage *stage) {
    sk_system *const *order = schedule->order.items;
    size_t highest = 0;
    for (size_t i = stage->first_system; i < stage->end_system; i++) {
        sk_system *system = order[i];
        system->level = 0;
        system->group = i;
        for (size_t j = i; j-- > stage->first_system;) {
            if (order[j]->level < system->level) continue;
            sk_conflict conflict = sk_conflict_between(schedule->world, order[j], system);
            if (conflict.cause)
                system->level = order[j]->level + needs_barrier(conflict, order[j], system);
        }
        for (size_t j = stage->first_system; j < i; j++) {
            if (order[j]->level != system->level) continue;
            size_t a = leader_of(order, i), b = leader_of(order, j);
            if (a != b && sk_conflict_between(schedule->world, order[j], system).cause)
                order[SK_MAX(a, b)]->group = SK_MIN(a, b);
        }
        highest = SK_MAX(highest, system->level);
    }
    for (size_t i = stage->first_system; i < stage->end_system; i++)
        order[i]->group = leader_of(order, i);
    return highest;
}

static bool make_groups(skein_schedule *schedule, sk_stage *stage) {
    const skein_allocator *allocator = &schedule->world->allocator;
    sk_system *const *order = schedule->order.items;
    stage->first_group = schedule->groups.count;
    for (size_t level = 0, highest = find_levels(schedule, stage); level <= highest; level++)
        for (size_t i = stage->first_system; i < stage->end_system; i++) {
            sk_system *system = order[i];
            if (system->level != level) continue;
            bool leads = system->group == i;
            if (leads && !sk_push(allocator, schedule->groups, (sk_group){.schedule = schedule}))
                return false;
            system->group = leads ? schedule->groups.count - 1 : order[system->group]->group;
            if (!sk_push(allocator, schedule->groups.items[system->group].systems, system))
                return false;
        }
    stage->end_group = schedule->groups.count;
    return true;
}

static bool groups_conflict(const skein_world *world, const sk_group *first,
                            const sk_group *second) {
    SK_EACH (sk_system *, a, first->systems)
        SK_EACH (sk_system *, b, second->systems)
            if ((*a)->level < (*b)->level && (*a)->place < (*b)->place &&
                sk_conflict_between(world, *a, *b).cause)
                return true;
    return false;
}

// Leaves out the edges that others imply. `ancestors` has a row of bits for each group.
static bool connect_groups(const skein_schedule *schedule, sk_group *groups, size_t count,
                           uint64_t *ancestors) {
    size_t words = sk_divide_up(count, 64);
    for (size_t i = 0; i < count; i++) {
        uint64_t *own = ancestors + i * words;
        for (size_t j = i; j-- > 0;) {
            if (own[j / 64] >> j % 64 & 1 ||
                !groups_conflict(schedule->world, &groups[j], &groups[i]))
                continue;
            if (!sk_push(&schedule->world->allocator, groups[i].after, j)) return false;
            for (size_t word = 0; word < words; word++) own[word] |= ancestors[j * words + word];
        }
        own[i / 64] |= (uint64_t)1 << i % 64;
    }
    return true;
}

static bool make_graph(const skein_schedule *schedule, sk_stage *stage) {
    const skein_allocator *allocator = &schedule->world->allocator;
    sk_group *groups = schedule->groups.items + stage->first_group;
    size_t count = stage->end_group - stage->first_group,
           size = count * sk_divide_up(count, 64) * sizeof(uint64_t);
    uint64_t *ancestors = sk_new(allocator, size);
    bool ok = ancestors && connect_groups(schedule, groups, count, ancestors);
    sk_delete(allocator, ancestors, size);
    if (!ok || skein_pool_threads(schedule->desc.pool) == 1) return ok;
    if (skein_graph_create(schedule->desc.pool, &stage->graph, NULL) != SKEIN_OK) return false;
    for (sk_group *group = groups; ok && group < groups + count; group++)
        ok = SKEIN_OK ==
             skein_graph_add(stage->graph,
                             SKEIN_DESC(node, .run = sk_group_job, .data = group,
                                        .after = group->after.items,
                                        .after_count = group->after.count,
                                        .on_caller = group->systems.items[0]->desc.on_caller),
                             NULL);
    return ok;
}

static bool make_stages(skein_schedule *schedule) {
    const skein_system_desc *last = NULL;
    SK_EACH (sk_system *, each, schedule->order) {
        const sk_system *system = *each;
        bool starts =
            !last || last->phase != system->desc.phase || last->exclusive || system->desc.exclusive;
        if (starts && !sk_push(&schedule->world->allocator, schedule->stages,
                               (sk_stage){.first_system = system->place, .work_ns = UINT64_MAX}))
            return false;
        sk_stage *stage = &schedule->stages.items[schedule->stages.count - 1];
        stage->end_system = system->place + 1;
        sk_mask_merge(&stage->written, &system->own.writes);
        sk_mask_merge(&stage->written, &system->anywhere.writes);
        sk_mask_merge(&stage->written, &system->resources.writes);
        last = &system->desc;
    }
    SK_EACH (sk_stage, stage, schedule->stages)
        if (!make_groups(schedule, stage)) return false;
    SK_EACH (sk_stage, stage, schedule->stages) // now that the groups have stopped moving
        if (!make_graph(schedule, stage)) return false;
    return true;
}

void sk_plan_release(skein_schedule *schedule) {
    const skein_allocator *allocator = &schedule->world->allocator;
    SK_EACH (sk_stage, stage, schedule->stages) skein_graph_destroy(stage->graph);
    SK_EACH (sk_group, group, schedule->groups) {
        sk_release(allocator, group->systems);
        sk_release(allocator, group->after);
        sk_release(allocator, group->links);
        sk_release(allocator, group->tracks);
    }
    sk_release(allocator, schedule->stages);
    sk_release(allocator, schedule->groups);
    sk_release(allocator, schedule->order);
    sk_release(allocator, schedule->dropped);
    schedule->planned = false;
}

// A new epoch may bring new suppliers of interfaces, or a store without the resources.
skein_status sk_plan(skein_schedule *schedule) {
    skein_world *world = schedule->world;
    if (schedule->planned && schedule->epoch == world->epoch) return SKEIN_OK;
    sk_plan_release(schedule);
    SKEIN_TRY(sk_order_systems(schedule));
    SK_EACH (sk_system *, system, schedule->order) {
        sk_note_access(world, *system);
        SK_EACH_ID (id, &(*system)->resources.reads)
            SKEIN_TRY(skein_resource_set(world, (skein_component){id}, NULL));
    }
    if (!sk_resize(&world->allocator, schedule->dropped, schedule->order.count) ||
        !make_stages(schedule))
        return sk_world_no_memory(world, "a plan");
    schedule->planned = true;
    schedule->epoch = world->epoch;
    return SKEIN_OK;
}
