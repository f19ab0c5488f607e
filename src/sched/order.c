// The serial order: by phase, then as added, except that a system waits for those it must follow.
#include "base/spelling.h"
#include "sched/schedule.h"

enum { UNPLACED = -1, PLACING = -2 };

sk_system *sk_system_find(const skein_schedule *schedule, const char *name) {
    SK_EACH (sk_system *, system, schedule->systems)
        if (strcmp((*system)->desc.name, name) == 0) return *system;
    return NULL;
}

static bool lists(const char *const *names, const sk_system *system) {
    for (size_t i = 0; i < SKEIN_MAX_LINKS && names[i]; i++)
        if (strcmp(names[i], system->desc.name) == 0) return true;
    return false;
}

bool sk_is_ordered(const sk_system *first, const sk_system *second) {
    return lists(first->desc.before, second) || lists(second->desc.after, first);
}

static skein_status check_names(const skein_schedule *schedule, const sk_system *system,
                                bool before) {
    const char *const *names = before ? system->desc.before : system->desc.after,
                      *word = before ? "before" : "after";
    for (size_t i = 0; i < SKEIN_MAX_LINKS && names[i]; i++) {
        const sk_system *other = sk_system_find(schedule, names[i]);
        if (!other) {
            sk_guess guess = {.typed = names[i]};
            SK_EACH (sk_system *, each, schedule->systems)
                sk_guess_offer(&guess, (*each)->desc.name);
            return sk_world_fail(schedule->world, SKEIN_NOT_FOUND,
                                 "system '%s' runs %s '%s', which does not exist%s",
                                 system->desc.name, word, names[i], sk_guess_hint(&guess));
        }
        if (before ? other->desc.phase < system->desc.phase
                   : other->desc.phase > system->desc.phase)
            return sk_world_fail(schedule->world, SKEIN_INVALID,
                                 "system '%s' of phase %d cannot run %s '%s' of phase %d",
                                 system->desc.name, system->desc.phase, word, names[i],
                                 other->desc.phase);
    }
    return SKEIN_OK;
}

static sk_system *unplaced_predecessor(const skein_schedule *schedule, const sk_system *system) {
    SK_EACH (sk_system *, other, schedule->systems)
        if ((int32_t)(*other)->place < 0 && sk_is_ordered(*other, system)) return *other;
    return NULL;
}

// `path` ends in a system that must follow `start`, which is on it too.
static skein_status report_cycle(skein_world *world, sk_system *const *path,
                                 const sk_system *start) {
    sk_error_set(&world->error, SKEIN_INVALID, "the order of systems has a cycle: '%s'",
                 start->desc.name);
    do
        sk_error_set(&world->error, SKEIN_INVALID, "%s before '%s'", world->error.message,
                     (*path)->desc.name);
    while (*path++ != start);
    return SKEIN_INVALID;
}

// Depth first. The path of waiting systems grows down from the end of the order, where there is
// room.
static skein_status place(skein_schedule *schedule, sk_system *first) {
    sk_system **end = schedule->order.items + schedule->systems.count, **path = end;
    for (*--path = first; path < end;) {
        sk_system *system = *path;
        system->place = (uint32_t)PLACING;
        sk_system *earlier = unplaced_predecessor(schedule, system);
        if (earlier && earlier->place == (uint32_t)PLACING)
            return report_cycle(schedule->world, path, earlier);
        if (earlier) {
            *--path = earlier;
        } else {
            path++;
            system->place = (uint32_t)schedule->order.count;
            schedule->order.items[schedule->order.count++] = system;
        }
    }
    return SKEIN_OK;
}

skein_status sk_order_systems(skein_schedule *schedule) {
    if (!sk_reserve(&schedule->world->allocator, schedule->order, schedule->systems.count))
        return sk_world_no_memory(schedule->world, "a plan");
    SK_EACH (sk_system *, system, schedule->systems) {
        SKEIN_TRY(check_names(schedule, *system, true));
        SKEIN_TRY(check_names(schedule, *system, false));
        (*system)->place = (uint32_t)UNPLACED;
    }
    for (schedule->order.count = 0;;) {
        sk_system *next = NULL;
        SK_EACH (sk_system *, system, schedule->systems)
            if ((*system)->place == (uint32_t)UNPLACED &&
                (!next || (*system)->desc.phase < next->desc.phase))
                next = *system;
        if (!next) return SKEIN_OK;
        SKEIN_TRY(place(schedule, next));
    }
}
