// Checked mode. Whatever a system did not declare as written is hashed before and after it runs,
// and the world notes any component or resource that it reads without having declared it.
#include "ecs/world_hash.h"
#include "sched/schedule.h"

static uint64_t digest_undeclared(const skein_world *world, const sk_system *system, size_t slot) {
    uint32_t id = (uint32_t)(slot / 2);
    if (slot % 2)
        return sk_mask_has(&system->resources.writes, id) ? 0 : sk_hash_resource(world, id);
    bool declared =
        sk_mask_has(&system->own.writes, id) || sk_mask_has(&system->anywhere.writes, id);
    return declared ? 0 : sk_hash_component(world, id);
}

static void audit_run(sk_system *system, sk_lane *lane, uint64_t *before, const skein_view *view) {
    skein_world *world = view->world;
    size_t slots = 2 * world->components.count; // for each id, the component and then the resource
    for (size_t slot = 2; slot < slots; slot++)
        before[slot] = digest_undeclared(world, system, slot);
    sk_audit audit = {.components = &system->anywhere.reads, .resources = &system->resources.reads};
    world->audit = &audit;
    sk_system_run_alone(system, lane);
    world->audit = NULL;
    if (audit.breach)
        sk_view_fail(view, SKEIN_INVALID,
                     "it used '%s', which is not among its `others` or `resources`",
                     sk_name_of(world, audit.breach));
    for (size_t slot = 2; slot < slots; slot++)
        if (before[slot] != digest_undeclared(world, system, slot))
            sk_view_fail(view, SKEIN_INVALID, "it wrote %s '%s' without SKEIN_WRITE",
                         slot % 2 ? "resource" : "component",
                         sk_name_of(world, (uint32_t)(slot / 2)));
}

void sk_system_run_checked(sk_system *system, sk_lane *lane) {
    skein_schedule *schedule = lane->schedule;
    skein_world *world = schedule->world;
    if (system->desc.exclusive || !system->due || schedule->first_failure != UINT32_MAX) {
        sk_system_run_alone(system, lane);
        return;
    }
    lane->context.system = system->place;
    skein_view view = sk_view_start(world, &lane->context, NULL);
    size_t size = 2 * world->components.count * sizeof(uint64_t);
    uint64_t *before = sk_new(&world->allocator, size);
    if (before)
        audit_run(system, lane, before, &view);
    else
        sk_view_fail(&view, SKEIN_NO_MEMORY, "out of memory for checking it");
    sk_delete(&world->allocator, before, size);
    if (lane->context.error.status) schedule->first_failure = system->place;
}
