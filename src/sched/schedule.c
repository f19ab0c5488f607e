// Making schedules, and adding systems to them.
#include "sched/schedule.h"
#include "base/clock.h"
#include "ecs/entity.h"

#include <math.h>

skein_status skein_schedule_create(skein_world *world, const skein_schedule_desc *given,
                                   skein_schedule **made) {
    *made = NULL;
    SKEIN_TRY(sk_check_unlocked(world));
    skein_schedule_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, &world->error));
    if (!isfinite(desc.dt))
        return sk_world_fail(world, SKEIN_INVALID, "dt must be finite, not %g", desc.dt);
    if (desc.dt == 0) desc.dt = 1;
    skein_schedule *schedule = sk_new(&world->allocator, sizeof *schedule);
    if (!schedule) return sk_world_no_memory(world, "a schedule");
    *schedule = (skein_schedule){.world = world, .desc = desc, .began_ns = sk_now_ns()};
    size_t count = skein_pool_seats(desc.pool), first_id = sk_commands_free_ids(world, count);
    schedule->lanes = sk_new(&world->allocator, count * sizeof *schedule->lanes);
    for (; schedule->lanes && schedule->lane_count < count; schedule->lane_count++) {
        sk_lane *lane = &schedule->lanes[schedule->lane_count];
        lane->schedule = schedule;
        lane->index = (unsigned)schedule->lane_count;
        lane->context.commands = &lane->commands;
        lane->context.in_system = true;
        lane->context.own_rows_only = desc.ranks;
        if (!sk_commands_attach(world, &lane->commands, first_id + lane->index)) break;
    }
    if (schedule->lane_count < count) {
        skein_schedule_destroy(schedule);
        return sk_world_no_memory(world, "a schedule");
    }
    *made = schedule;
    return SKEIN_OK;
}

// Calls `initialize` or `finalize`, with the world open to change.
static skein_status call_outside_step(skein_world *world, const sk_system *system,
                                      skein_view_fn *callback) {
    if (!callback) return SKEIN_OK;
    sk_context context = {0};
    skein_view view = sk_view_start(world, &context, system->desc.data);
    callback(&view);
    sk_arena_release(&world->allocator, &context.scratch);
    if (!context.error.status) return SKEIN_OK;
    return sk_world_fail(world, context.error.status, "system '%s' failed: %s", system->desc.name,
                         context.error.message);
}

static void delete_system(skein_world *world, sk_system *system) {
    for (size_t i = 0; i < SKEIN_MAX_LINKS; i++) {
        skein_query *query = system->desc.queries[i];
        if (query && query->owner == system) query->owner = NULL;
    }
    skein_query_destroy(system->query);
    sk_arena_release(&world->allocator, &system->memory);
    sk_delete(&world->allocator, system, sizeof *system);
}

void skein_schedule_destroy(skein_schedule *schedule) {
    if (!schedule) return;
    skein_world *world = schedule->world;
    const skein_allocator *allocator = &world->allocator;
    sk_plan_release(schedule);
    while (schedule->systems.count) {
        sk_system *system = schedule->systems.items[--schedule->systems.count];
        for (size_t i = 0; i < SKEIN_MAX_LINKS; i++) { // the finaliser may destroy its queries
            if (system->desc.queries[i]) system->desc.queries[i]->owner = NULL;
            system->desc.queries[i] = NULL;
        }
        call_outside_step(world, system, system->desc.finalize);
        delete_system(world, system);
    }
    for (sk_lane *lane = schedule->lanes; lane && lane < schedule->lanes + schedule->lane_count;
         lane++) {
        sk_commands_detach(world, &lane->commands);
        sk_arena_release(allocator, &lane->context.scratch);
        sk_release(allocator, lane->spans);
    }
    sk_delete(allocator, schedule->lanes,
              skein_pool_seats(schedule->desc.pool) * sizeof *schedule->lanes);
    sk_release(allocator, schedule->systems);
    sk_release(allocator, schedule->turnover.shares);
    sk_release(allocator, schedule->turnover.gains);
    sk_release(allocator, schedule->turnover.holes);
    sk_delete(allocator, schedule, sizeof *schedule);
}

static bool keep_description(const skein_schedule *schedule, sk_system *system) {
    const skein_allocator *allocator = &schedule->world->allocator;
    skein_system_desc *desc = &system->desc;
    bool ok = true, reduces = false;
    desc->name = sk_arena_text(allocator, &system->memory, desc->name, &ok);
    for (size_t i = 0; i < SKEIN_MAX_LINKS; i++) {
        desc->before[i] = sk_arena_text(allocator, &system->memory, desc->before[i], &ok);
        desc->after[i] = sk_arena_text(allocator, &system->memory, desc->after[i], &ok);
    }
    if (desc->data_size)
        desc->data = sk_arena_copy(allocator, &system->memory, desc->data, desc->data_size, &ok);
    for (size_t i = 0; i < system->resource_count; i++)
        reduces |= desc->resources[i].access == SKEIN_REDUCE;
    if (reduces)
        system->tallies =
            sk_arena_copy(allocator, &system->memory, NULL,
                          schedule->lane_count * system->resource_count * sizeof(skein_tally), &ok);
    return ok;
}

static skein_status declare_resources(skein_world *world, sk_system *system) {
    for (; system->resource_count < SKEIN_MAX_TERMS; system->resource_count++) {
        skein_term term = system->desc.resources[system->resource_count];
        if (!term.component.id && !term.access) break;
        SKEIN_TRY(skein_resource_set(world, term.component, NULL));
        const skein_component_desc *desc = skein_component_describe(world, term.component);
        if (term.access & SKEIN_REDUCE &&
            (term.access != SKEIN_REDUCE || desc->value_size != sizeof(skein_total)))
            return sk_world_fail(world, SKEIN_INVALID,
                                 "SKEIN_REDUCE stands alone, on a SKEIN_TOTAL, which '%s' is not",
                                 desc->name);
        system->desc.serial |= term.access == SKEIN_WRITE;
    }
    return SKEIN_OK;
}

static skein_status declare_rows(skein_world *world, sk_system *system) {
    skein_system_desc *desc = &system->desc;
    skein_query_desc own = {.size = sizeof own, .filter = desc->filter};
    memcpy(own.terms, desc->terms, sizeof own.terms);
    if (desc->filter || memcmp(own.terms, &(skein_query_desc){0}.terms, sizeof own.terms) != 0)
        SKEIN_TRY(skein_query_create(world, &own, &system->query));
    desc->filter = NULL;
    for (size_t i = 0; i < SKEIN_MAX_TERMS; i++)
        if (desc->others[i].id && !sk_component_of(world, desc->others[i]))
            return sk_world_fail(world, SKEIN_INVALID, "component %u is not registered",
                                 desc->others[i].id);
    for (size_t i = 0; i < SKEIN_MAX_LINKS; i++) {
        skein_query *query = desc->queries[i];
        if (!query) continue;
        if (query->world != world || query->owner)
            return sk_world_fail(world, SKEIN_INVALID,
                                 "query %zu belongs to another world or system", i);
        query->owner = system;
        desc->serial |= query->writes || query->watcher;
    }
    // Reading on other entities what it writes on its own has a meaning only row after row.
    sk_note_access(world, system);
    SK_EACH_ID (id, &system->own.writes) desc->serial |= sk_mask_has(&system->anywhere.reads, id);
    return SKEIN_OK;
}

static skein_status build_system(skein_schedule *schedule, sk_system *system) {
    skein_world *world = schedule->world;
    skein_system_desc *desc = &system->desc;
    desc->on_caller |= desc->exclusive;
    desc->serial |= desc->on_caller;
    skein_status status = declare_resources(world, system);
    if (status == SKEIN_OK) status = declare_rows(world, system);
    if (status != SKEIN_OK) {
        sk_error_prefix(&world->error, "system '%s': ", desc->name);
        return status;
    }
    if (!keep_description(schedule, system) ||
        !sk_reserve(&world->allocator, schedule->systems, schedule->systems.count + 1))
        return sk_world_no_memory(world, "a system");
    world->in_step = true; // an initialiser must not add systems or step
    status = call_outside_step(world, system, desc->initialize);
    world->in_step = false;
    return status;
}

skein_status sk_system_add(skein_schedule *schedule, const skein_system_desc *given) {
    skein_world *world = schedule->world;
    if (world->in_step) return sk_world_fail(world, SKEIN_BUSY, "a system cannot add systems");
    SKEIN_TRY(sk_check_unlocked(world));
    const skein_system_desc desc = *given;
    if (!desc.name || !*desc.name)
        return sk_world_fail(world, SKEIN_INVALID, "a system needs a name");
    if (sk_system_find(schedule, desc.name))
        return sk_world_fail(world, SKEIN_INVALID, "there is already a system '%s'", desc.name);
    if (!desc.update && !desc.initialize)
        return sk_world_fail(world, SKEIN_INVALID, "system '%s' has nothing to run", desc.name);
    sk_system *system = sk_new(&world->allocator, sizeof *system);
    if (!system) return sk_world_no_memory(world, "a system");
    system->desc = desc;
    system->enabled = true;
    skein_status status = build_system(schedule, system);
    if (status != SKEIN_OK) {
        delete_system(world, system);
        return status;
    }
    schedule->systems.items[schedule->systems.count++] = system;
    schedule->planned = false;
    return SKEIN_OK;
}

// Why ranks that each run the system on their own rows would not get one world's result; or NULL.
static const char *why_indivisible(const skein_system_desc *desc) {
    bool has_rows = desc->filter || desc->terms[0].component.id;
    for (size_t i = 0; i < SKEIN_MAX_TERMS; i++)
        if (desc->others[i].id || desc->queries[i % SKEIN_MAX_LINKS])
            return "it reaches other agents, and not through a radius search";
    for (size_t i = 0; i < SKEIN_MAX_TERMS; i++)
        if (desc->resources[i].access & (has_rows ? SKEIN_WRITE | SKEIN_SHARED : SKEIN_REDUCE))
            return "each rank would write a resource differently";
    return desc->exclusive || (has_rows && (desc->serial || desc->on_caller))
               ? "it is serial or exclusive"
               : NULL;
}

skein_status skein_system_add(skein_schedule *schedule, const skein_system_desc *given) {
    skein_system_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, &schedule->world->error));
    const char *reason = schedule->desc.ranks && desc.name ? why_indivisible(&desc) : NULL;
    return reason ? sk_world_fail(schedule->world, SKEIN_INVALID,
                                  "system '%s' cannot be split among ranks: %s", desc.name, reason)
                  : sk_system_add(schedule, &desc);
}

skein_status skein_system_enable(skein_schedule *schedule, const char *name, bool enabled) {
    SKEIN_TRY(sk_check_unlocked(schedule->world));
    sk_system *system = sk_system_find(schedule, name);
    if (!system)
        return sk_world_fail(schedule->world, SKEIN_NOT_FOUND, "there is no system '%s'", name);
    system->enabled = enabled;
    return SKEIN_OK;
}

skein_system_info skein_system_describe(const skein_schedule *schedule, size_t index) {
    if (index >= schedule->systems.count) return (skein_system_info){0};
    const sk_system *system = schedule->systems.items[index];
    return (skein_system_info){system->desc.name, system->runs, system->dropped,
                               (double)system->nanoseconds * 1e-9};
}
