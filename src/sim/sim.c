// Making, stepping and ending simulations.
#include "sim/sim.h"
#include "sim/import.h"

static skein_status set_burn_in(skein_sim *sim, skein_error *error) {
    sk_progress *progress = sk_progress_of(sim);
    uint64_t step = skein_world_describe(sim->parts.world).step, burn_in = sim->desc.burn_in;
    if (!sim->desc.averaged || (progress->averaged && progress->burn_in == burn_in))
        return SKEIN_OK;
    if (burn_in < step)
        return sk_fail(error, SKEIN_INVALID,
                       "a new burn-in cannot end at step %llu, before the checkpoint's step %llu",
                       (unsigned long long)burn_in, (unsigned long long)step);
    progress->averaged = true;
    progress->burn_in = burn_in;
    for (size_t i = 0; i < sim->model->metric_count; i++)
        memset(skein_resource(sim->parts.world, sim->moments[i]), 0, sizeof(sk_moments));
    return SKEIN_OK;
}

static skein_status resume(skein_sim *sim, sk_checkpoint *checkpoint, skein_error *error) {
    const skein_sim_desc *desc = &sim->desc;
    if (desc->setting_count || desc->init)
        return sk_fail(error, SKEIN_INVALID, "a checkpoint has its own settings and agents");
    SKEIN_TRY(sk_checkpoint_open(checkpoint, desc->checkpoint, error));
    SKEIN_TRY(sk_family_open(&sim->family, desc->model ? desc->model : checkpoint->model,
                             desc->own_model, error));
    SKEIN_TRY(sk_settings_read(sim, checkpoint->settings, checkpoint->setting_count, error));
    sim->parts.from_table = checkpoint->from_table;
    SKEIN_TRY(sk_set_up(sim, desc->ranks, error));
    return sk_checkpoint_load(checkpoint, sim, error);
}

static skein_status begin(skein_sim *sim, sk_agents *table, skein_error *error) {
    const skein_sim_desc *desc = &sim->desc;
    SKEIN_TRY(sk_family_open(&sim->family, desc->model, desc->own_model, error));
    SKEIN_TRY(sk_settings_read(sim, desc->settings, desc->setting_count, error));
    bool unused = sk_setting_named(sim, "size")->given;
    for (size_t i = 0; i < sim->model->dim; i++)
        unused &= sk_setting_named(sim, sk_sides[i])->given;
    if (unused && desc->notify)
        desc->notify("warning: size has no effect, as each side of the box is set", desc->data);
    if (desc->init) SKEIN_TRY(sk_import(sim, table, error));
    SKEIN_TRY(sk_set_up(sim, desc->ranks, error));
    if (desc->empty) return SKEIN_OK;
    SKEIN_TRY(sk_populate(sim, desc->init ? table : NULL, error));
    if (sim->model->start) SKEIN_TRY(sk_from_world(sim, sim->model->start(&sim->parts), error));
    return desc->ranks ? sk_from_world(sim, sk_check_divisible(sim), error) : SKEIN_OK;
}

static skein_status build(skein_sim *sim, skein_error *error) {
    size_t seats = skein_pool_seats(sim->parts.pool);
    sim->tallies = sk_new(sk_allocator_of(sim), seats * SK_TALLIES * sizeof *sim->tallies);
    sim->finders = sk_new(sk_allocator_of(sim), seats * sizeof *sim->finders);
    if (!sim->tallies || !sim->finders) return sk_no_memory(error, "a simulation");
    sk_checkpoint checkpoint = {0};
    sk_agents table = {.allocator = sk_allocator_of(sim)};
    locale_t locale = sk_locale_enter();
    skein_status status =
        sim->desc.checkpoint ? resume(sim, &checkpoint, error) : begin(sim, &table, error);
    sk_locale_leave(locale);
    sk_checkpoint_close(&checkpoint);
    sk_agents_release(&table);
    return status == SKEIN_OK ? set_burn_in(sim, error) : status;
}

skein_status skein_sim_create(const skein_sim_desc *given, skein_sim **made, skein_error *error) {
    *made = NULL;
    skein_sim_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, error));
    if (!desc.allocator.allocate) desc.allocator = skein_pool_allocator(desc.pool);
    if (desc.ranks && desc.ranks->count == 1) desc.ranks = NULL;
    skein_sim *sim = sk_new(&desc.allocator, sizeof *sim);
    if (!sim) return skein_ranks_agree(desc.ranks, sk_no_memory(error, "a simulation"), error);
    sim->desc = desc;
    sim->parts = (skein_parts){.sim = sim, .pool = desc.pool};
    skein_status status = skein_ranks_agree(desc.ranks, build(sim, error), error);
    if (status == SKEIN_OK)
        *made = sim;
    else
        skein_sim_destroy(sim);
    return status;
}

void skein_sim_destroy(skein_sim *sim) {
    if (!sim) return;
    skein_allocator allocator = sim->desc.allocator;
    size_t seats = skein_pool_seats(sim->parts.pool);
    sk_tear_down(sim);
    sk_family_close(&sim->family);
    sk_keys_release(sim);
    sk_release(&allocator, sim->borders);
    sk_release(&allocator, sim->luggage);
    sk_delete(&allocator, sim->finders, seats * sizeof *sim->finders);
    sk_delete(&allocator, sim->tallies, seats * SK_TALLIES * sizeof *sim->tallies);
    sk_delete(&allocator, sim, sizeof *sim);
}

const skein_parts *skein_sim_parts(const skein_sim *sim) {
    return &sim->parts;
}

skein_status skein_sim_step(skein_sim *sim, skein_error *error) {
    if (sim->failed)
        return sk_fail(error, SKEIN_FAILED,
                       "an earlier step failed, so the simulation cannot go on");
    uint64_t step = skein_world_describe(sim->parts.world).step + 1;
    skein_status status = sk_migrate(sim);
    sim->stepping = true;
    if (status == SKEIN_OK) status = skein_step(sim->parts.schedule, 0);
    sim->stepping = sim->measured = false;
    if (sim->counted_in_step)
        status = skein_refuse(&sim->parts, "a system called skein_count or skein_sum, which are "
                                           "for metrics: use SKEIN_REDUCE, or a query of its own");
    if (status == SKEIN_OK && sim->desc.ranks) status = sk_check_divisible(sim);
    if (sk_from_world(sim, status, error) != SKEIN_OK)
        sk_error_prefix(error, "in step %llu, ", (unsigned long long)step);
    status = skein_ranks_agree(sim->desc.ranks, status, error);
    sim->failed = status != SKEIN_OK;
    if (!sim->failed && sk_progress_of(sim)->averaged && step > sk_progress_of(sim)->burn_in)
        sk_average(sim);
    return status;
}

skein_sim_info skein_sim_describe(skein_sim *sim) {
    const skein_model *model = sim->model;
    skein_world_info world = skein_world_describe(sim->parts.world);
    return (skein_sim_info){model->name,
                            model->summary ? model->summary : "",
                            skein_count(&sim->parts, sim->parts.id),
                            world.seed,
                            world.step,
                            sk_progress_of(sim)->last_step,
                            model->done &&
                                sk_check_shared(sim, "done", model->done(&sim->parts)) != 0,
                            sk_progress_of(sim)->averaged};
}
