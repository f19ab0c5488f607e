// The serial order: by phase, then as added, except that a system waits for those it must follow.
#include "base/spelling.h"
#include "sched/schedule.h"

// What a system's `number` is until it has its place.
#define UNPLACED UINT32_MAX
#define WAITING (UINT32_MAX - 1) // for one that it must follow

bool sk_lists_name(const char *const *names, const char *name) {
    for (size_t i = 0; i < SKEIN_MAX_LINKS && names[i]; i++)
        if (strcmp(names[i], name) == 0) return true;
    return false;
}

bool sk_is_ordered(const sk_system *first, const sk_system *second) {
    return sk_lists_name(first->desc.before, second->desc.name) ||
           sk_lists_name(second->desc.after, first->desc.name);
}

// Finds the system that `system` names in its `before` or `after`, which is `word`.
static skein_status find_named(const skein_schedule *schedule, const sk_system *system,
                               const char *word, const char *name, const sk_system **found) {
    *found = sk_system_find(schedule, name);
    if (*found) return SKEIN_OK;
    sk_guess guess = {.typed = name};
    SK_EACH (sk_system *, other, schedule->systems) sk_guess_offer(&guess, (*other)->desc.name);
    return sk_world_fail(schedule->world, SKEIN_NOT_FOUND,
                         "system '%s' runs %s '%s', which does not exist%s", system->desc.name,
                         word, name, sk_guess_hint(&guess));
}

static skein_status refuse_phases(skein_world *world, const sk_system *system, const char *word,
                                  const sk_system *other) {
    return sk_world_fail(
        world, SKEIN_INVALID, "system '%s' of phase %d cannot run %s '%s' of phase %d",
        system->desc.name, system->desc.phase, word, other->desc.name, other->desc.phase);
}

static skein_status check_before_and_after(const skein_schedule *schedule,
                                           const sk_system *system) {
    const skein_system_desc *desc = &system->desc;
    const sk_system *other;
    for (size_t i = 0; i < SKEIN_MAX_LINKS && desc->before[i]; i++) {
        SKEIN_TRY(find_named(schedule, system, "before", desc->before[i], &other));
        if (other->desc.phase < desc->phase)
            return refuse_phases(schedule->world, system, "before", other);
    }
    for (size_t i = 0; i < SKEIN_MAX_LINKS && desc->after[i]; i++) {
        SKEIN_TRY(find_named(schedule, system, "after", desc->after[i], &other));
        if (other->desc.phase > desc->phase)
            return refuse_phases(schedule->world, system, "after", other);
    }
    return SKEIN_OK;
}

static sk_system *unplaced_predecessor(const skein_schedule *schedule, const sk_system *system) {
    SK_EACH (sk_system *, other, schedule->systems)
        if ((*other)->number >= WAITING && sk_is_ordered(*other, system)) return *other;
    return NULL;
}

// The top of the stack must follow `start`, which waits further down on it.
static skein_status report_cycle(skein_world *world, sk_system *const *top,
                                 const sk_system *start) {
    sk_error_set(&world->error, SKEIN_INVALID, "the order of systems has a cycle: '%s'",
                 start->desc.name);
    for (sk_system *const *next = top;; next++) {
        sk_error_set(&world->error, SKEIN_INVALID, "%s before '%s'", world->error.message,
                     (*next)->desc.name);
        if (*next == start) return SKEIN_INVALID;
    }
}

// Places a system, and before it those that it must follow, depth first. The stack of waiting
// systems grows down from the end of the order's array, which the placed ones have not reached.
static skein_status place(skein_schedule *schedule, sk_system *first) {
    sk_system **bottom = schedule->order.items + schedule->systems.count;
    sk_system **top = bottom - 1;
    *top = first;
    while (top < bottom) {
        sk_system *system = *top;
        system->number = WAITING;
        sk_system *earlier = unplaced_predecessor(schedule, system);
        if (!earlier) {
            top++;
            system->number = (uint32_t)schedule->order.count;
            schedule->order.items[schedule->order.count++] = system;
        } else if (earlier->number == WAITING) {
            return report_cycle(schedule->world, top, earlier);
        } else {
            top--;
            *top = earlier;
        }
    }
    return SKEIN_OK;
}

// Of those with the lowest phase, the first that was added.
static sk_system *next_unplaced(const skein_schedule *schedule) {
    sk_system *next = NULL;
    SK_EACH (sk_system *, system, schedule->systems) {
        if ((*system)->number != UNPLACED) continue;
        if (!next || (*system)->desc.phase < next->desc.phase) next = *system;
    }
    return next;
}

skein_status sk_order_systems(skein_schedule *schedule) {
    if (!sk_reserve(&schedule->world->allocator, schedule->order, schedule->systems.count))
        return sk_world_no_memory(schedule->world, "a plan");
    SK_EACH (sk_system *, system, schedule->systems) {
        SKEIN_TRY(check_before_and_after(schedule, *system));
        (*system)->number = UNPLACED;
    }
    schedule->order.count = 0;
    while (schedule->order.count < schedule->systems.count)
        SKEIN_TRY(place(schedule, next_unplaced(schedule)));
    return SKEIN_OK;
}
