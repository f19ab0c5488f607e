// From lists, ranges and a design to numbered runs, all checked before the first one starts.
#include "sweep/sweep.h"

#include <sys/stat.h>

static skein_status too_many_runs(skein_error *error) {
    return sk_fail(error, SKEIN_LIMIT, "a sweep has at most %d runs", SKEIN_MAX_RUNS);
}

skein_status sk_factor_add(sk_sweep *sweep, const char *name, sk_factor **factor,
                           skein_error *error) {
    sk_setting *setting;
    SKEIN_TRY(sk_setting_find(sweep->probe, name, &setting, error));
    name = setting->parameter.field.name;
    for (size_t i = 0; i < sweep->factor_count; i++)
        if (strcmp(sweep->factors[i].name, name) == 0)
            return sk_fail(error, SKEIN_INVALID, "%s is varied twice", name);
    if (sweep->factor_count == SKEIN_MAX_VARIED)
        return sk_fail(error, SKEIN_LIMIT, "at most %d parameters can vary", SKEIN_MAX_VARIED);
    *factor = &sweep->factors[sweep->factor_count++];
    (*factor)->name = name;
    return SKEIN_OK;
}

// A value is kept as the model tells it, which is fit for a cell of the table.
skein_status sk_factor_extend(sk_sweep *sweep, sk_factor *factor, const char *value,
                              skein_error *error) {
    skein_sim *probe = sweep->probe;
    sk_setting *setting = sk_setting_named(probe, factor->name);
    SKEIN_TRY(sk_setting_read(setting, value, error));
    if (factor->values.count == SKEIN_MAX_RUNS) return too_many_runs(error);
    bool ok = true;
    value = sk_arena_text(sweep->allocator, &sweep->memory,
                          skein_sim_setting(probe, (size_t)(setting - probe->settings)).text, &ok);
    return ok && sk_push(sweep->allocator, factor->values, value) ? SKEIN_OK
                                                                  : sk_no_memory(error, "a sweep");
}

static skein_status read_range(sk_sweep *sweep, sk_factor *factor, char *text, skein_error *error) {
    double bounds[3];
    for (size_t i = 0; i < 3; i++) {
        char *end = text ? strchr(text, ':') : NULL;
        if (end) *end++ = 0;
        if (!text || !sk_parse_number(sk_trim(text), &bounds[i]) || !isfinite(bounds[i]) ||
            (end && i == 2))
            return sk_fail(error, SKEIN_INVALID,
                           "a range is three numbers, FROM:TO:STEP, such as 0:5:0.5");
        text = end;
    }
    double steps = floor((bounds[1] - bounds[0]) / bounds[2] + 1e-9);
    if (bounds[2] == 0 || steps < 0)
        return sk_fail(error, SKEIN_INVALID, "steps of %g do not lead from %g to %g", bounds[2],
                       bounds[0], bounds[1]);
    if (!(steps < SKEIN_MAX_RUNS)) return too_many_runs(error);
    for (size_t i = 0; i <= (size_t)steps; i++) {
        char value[SK_NUMBER_SIZE];
        double exact = bounds[0] + (double)i * bounds[2];
        snprintf(value, sizeof value, "%.13g",
                 fabs(exact) < 1e-9 * fabs(bounds[2]) ? 0 : exact); // 0.3, not 0.30000000000000004
        SKEIN_TRY(sk_factor_extend(sweep, factor, value, error));
    }
    return SKEIN_OK;
}

static skein_status read_factor(sk_sweep *sweep, const char *given, skein_error *error) {
    bool ok = true;
    char *name = (char *)sk_arena_text(sweep->allocator, &sweep->memory, given, &ok),
         *values = ok ? strchr(name, '=') : NULL;
    if (!ok) return sk_no_memory(error, "a sweep");
    if (!values)
        return sk_fail(error, SKEIN_INVALID, "it should be like KEY=A,B,C or KEY=FROM:TO:STEP");
    *values++ = 0;
    sk_factor *factor;
    SKEIN_TRY(sk_factor_add(sweep, sk_trim(name), &factor, error));
    for (char *next; values; values = next) {
        next = strchr(values, ',');
        if (next) *next++ = 0;
        SKEIN_TRY(strchr(values, ':') ? read_range(sweep, factor, values, error)
                                      : sk_factor_extend(sweep, factor, sk_trim(values), error));
    }
    return SKEIN_OK;
}

static skein_status count_runs(sk_sweep *sweep, skein_error *error) {
    sweep->runs = sweep->desc.replicates;
    for (size_t i = sweep->factor_count; sweep->runs <= SKEIN_MAX_RUNS && i-- > 0;) {
        sweep->factors[i].stride = sweep->runs;
        if (!sweep->factors[i].in_design || !i) sweep->runs *= sweep->factors[i].values.count;
    }
    return sweep->runs <= SKEIN_MAX_RUNS ? SKEIN_OK : too_many_runs(error);
}

void sk_run_describe(const sk_sweep *sweep, uint64_t run, sk_run_setup *setup) {
    const skein_sim_desc *base = &sweep->base;
    setup->desc = (skein_sim_desc){.size = sizeof *base,
                                   .model = base->model,
                                   .own_model = base->own_model,
                                   .settings = setup->settings,
                                   .setting_count = base->setting_count + sweep->factor_count,
                                   .seed = sk_seed_of(sweep, run),
                                   .init = base->init,
                                   .averaged = true,
                                   .burn_in = base->burn_in,
                                   .allocator = base->allocator,
                                   .simd = base->simd,
                                   .checked = base->checked};
    for (size_t i = 0; i < base->setting_count; i++) setup->settings[i] = base->settings[i];
    for (size_t i = 0; i < sweep->factor_count; i++) {
        snprintf(setup->texts[i], SK_SETTING_SIZE, "%s=%s", sweep->factors[i].name,
                 sk_value_in(&sweep->factors[i], run));
        setup->settings[base->setting_count + i] = setup->texts[i];
    }
}

// Sets up the first run and the last. Some runs may be impossible, but a table must be readable.
static skein_status try_ends(sk_sweep *sweep, skein_error *error) {
    skein_status statuses[2];
    for (size_t i = 0; i < 2; i++) {
        sk_run_setup setup;
        skein_sim *sim;
        sk_run_describe(sweep, i * (sweep->runs - 1), &setup);
        setup.desc.empty = true;
        setup.desc.notify = i || !sk_is_root(sweep->base.ranks) ? NULL : sweep->base.notify;
        setup.desc.data = sweep->base.data;
        statuses[i] = skein_sim_create(&setup.desc, &sim, error);
        size_t agents = 0;
        for (size_t j = 0; sim && j < sim->species_count; j++) agents += sim->species[j].desc.count;
        sweep->most_agents = SK_MAX(sweep->most_agents, agents);
        skein_sim_destroy(sim);
    }
    return statuses[0] && sweep->base.init ? statuses[1] : SKEIN_OK;
}

skein_status sk_sweep_plan(sk_sweep *sweep, skein_error *error) {
    const skein_sim_desc *base = &sweep->base;
    const char *table = base->init ? base->init->path : NULL;
    struct stat file;
    if (base->checkpoint)
        return sk_fail(error, SKEIN_INVALID, "a sweep cannot start from a checkpoint");
    if (base->setting_count > SK_MAX_SETTINGS)
        return sk_fail(error, SKEIN_LIMIT, "a sweep has at most %d settings", SK_MAX_SETTINGS);
    if (table && (strcmp(table, "-") == 0 || (stat(table, &file) == 0 && !S_ISREG(file.st_mode))))
        return sk_fail(error, SKEIN_INVALID,
                       "each run of a sweep reads the table of agents, so %s must be a plain file",
                       table);
    SKEIN_TRY(sk_family_open(&sweep->probe->family, base->model, base->own_model, error));
    SKEIN_TRY(sk_settings_read(sweep->probe, base->settings, base->setting_count, error));
    if (sweep->desc.design) SKEIN_TRY(sk_design_read(sweep, error));
    for (size_t i = 0; i < SKEIN_MAX_VARIED && sweep->desc.vary[i]; i++) {
        skein_status status = read_factor(sweep, sweep->desc.vary[i], error);
        if (status == SKEIN_OK) continue;
        sk_error_prefix(error, "cannot vary '%.100s': ", sweep->desc.vary[i]);
        return status;
    }
    SKEIN_TRY(count_runs(sweep, error));
    return try_ends(sweep, error);
}
