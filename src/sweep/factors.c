// From lists, ranges and a design to numbered runs, all checked before the first one starts.
#include "sim/added_metrics.h"
#include "sim/changes.h"
#include "sweep/sweep.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_VARIED_FILES = 8 }; // so that their names fit in a row

static skein_status too_many_runs(skein_error *error) {
    return sk_fail(error, SKEIN_LIMIT, "a sweep has at most %d runs", SKEIN_MAX_RUNS);
}

bool sk_is_varied(const sk_sweep *sweep, const char *name) {
    for (size_t i = 0; i < sweep->factor_count; i++)
        if (strcmp(sweep->factors[i].name, name) == 0) return true;
    return false;
}

skein_status sk_factor_add(sk_sweep *sweep, const char *name, sk_factor **factor,
                           skein_error *error) {
    sk_setting *setting;
    SKEIN_TRY(sk_setting_find(sweep->prototype, name, &setting, error));
    name = setting->parameter.field.name;
    if (sk_is_varied(sweep, name)) return sk_fail(error, SKEIN_INVALID, "%s is varied twice", name);
    if (sweep->factor_count == SKEIN_MAX_VARIED)
        return sk_fail(error, SKEIN_LIMIT, "at most %d parameters can vary", SKEIN_MAX_VARIED);
    size_t files = setting->parameter.format != NULL;
    for (size_t i = 0; i < sweep->factor_count; i++) files += sweep->factors[i].is_file;
    if (files > MOST_VARIED_FILES)
        return sk_fail(error, SKEIN_LIMIT, "at most %d files can vary", MOST_VARIED_FILES);
    *factor = &sweep->factors[sweep->factor_count++];
    (*factor)->name = name;
    (*factor)->is_file = setting->parameter.format != NULL;
    return SKEIN_OK;
}

// Each run reads its files anew, so a pipe will not do.
static bool can_be_read_again(const char *path) {
    struct stat file;
    bool is_special = stat(path, &file) == 0 && !S_ISREG(file.st_mode);
    return strcmp(path, "-") != 0 && !is_special;
}

static skein_status check_file(const char *parameter, const char *path, skein_error *error) {
    if (!can_be_read_again(path))
        return sk_fail(error, SKEIN_INVALID,
                       "each run of a sweep reads %s, so %s must be a plain file", parameter, path);
    if (access(path, R_OK) != 0)
        return sk_fail(error, SKEIN_NOT_FOUND, "cannot read %s for %s: %s", path, parameter,
                       strerror(errno));
    return SKEIN_OK;
}

static skein_status keep_value(sk_sweep *sweep, sk_factor *factor, const char *value,
                               skein_error *error) {
    if (factor->values.count == SKEIN_MAX_RUNS) return too_many_runs(error);
    bool ok = true;
    const char *kept = sk_arena_text(sweep->allocator, &sweep->memory, value, &ok);
    if (!ok || !sk_push(sweep->allocator, factor->values, kept))
        return sk_no_memory(error, "a sweep");
    return SKEIN_OK;
}

// An empty name stands for no file.
static skein_status extend_with_file(sk_sweep *sweep, sk_factor *factor, const char *path,
                                     skein_error *error) {
    size_t longest = SK_SETTING_SIZE - strlen(factor->name) - sizeof "=";
    if (strlen(path) > longest)
        return sk_fail(error, SKEIN_LIMIT,
                       "a file's name has at most %zu bytes here: give a relative path", longest);
    if (*path) SKEIN_TRY(check_file(factor->name, path, error));
    return keep_value(sweep, factor, path, error);
}

static skein_status read_value(const sk_sweep *sweep, sk_setting *setting, const char *text,
                               skein_error *error) {
    skein_setting kind = sk_setting_describe(setting);
    sk_numeral numeral = sk_read_numeral(text, 0);
    bool may_be_thousands = numeral.doubtful && numeral.mark == ',';
    bool may_round = kind.whole && !kind.choices && numeral.kind == SK_NUMBER && !may_be_thousands;
    if (may_round && sweep->desc.round) {
        char rounded[SK_NUMBER_SIZE];
        *sk_put_shortest(rounded, round(numeral.value) + 0.0) = 0; // the sum turns -0 into 0
        return sk_setting_read(setting, rounded, error);
    }
    if (may_round && !numeral.doubtful && numeral.value != floor(numeral.value))
        return sk_fail(error, SKEIN_INVALID,
                       "%s is '%.60s', but must be a whole number; --round takes the nearest",
                       kind.name, text);
    return sk_setting_read(setting, text, error);
}

// The value is checked, and kept in the model's own spelling: "1,50" becomes "1.5".
skein_status sk_factor_extend(sk_sweep *sweep, sk_factor *factor, const char *value,
                              skein_error *error) {
    if (factor->is_file) return extend_with_file(sweep, factor, value, error);
    skein_sim *prototype = sweep->prototype;
    sk_setting *setting = sk_setting_named(prototype, factor->name);
    SKEIN_TRY(read_value(sweep, setting, value, error));
    skein_setting spelled = skein_sim_setting(prototype, (size_t)(setting - prototype->settings));
    return keep_value(sweep, factor, spelled.text, error);
}

// ---- Lists and ranges ----

// Cuts *rest at the first separator, and returns the part before it. *rest becomes the part after
// it, or NULL if there is no separator.
static char *cut_at(char **rest, char separator) {
    char *part = *rest;
    char *end = strchr(part, separator);
    if (end) *end = 0;
    *rest = end ? end + 1 : NULL;
    return sk_trim(part);
}

static bool cut_number(char **rest, double *number) {
    return *rest && sk_parse_number(cut_at(rest, ':'), number) && isfinite(*number);
}

static skein_status read_range(sk_sweep *sweep, sk_factor *factor, char *text, skein_error *error) {
    double from;
    double to;
    double step;
    if (!cut_number(&text, &from) || !cut_number(&text, &to) || !cut_number(&text, &step) || text)
        return sk_fail(error, SKEIN_INVALID,
                       "a range is three numbers, FROM:TO:STEP, such as 0:5:0.5");
    double steps = floor((to - from) / step + 1e-9); // rounding must not drop the end
    if (step == 0 || steps < 0)
        return sk_fail(error, SKEIN_INVALID, "steps of %g do not lead from %g to %g", step, from,
                       to);
    if (!(steps < SKEIN_MAX_RUNS)) return too_many_runs(error);
    for (size_t i = 0; i <= (size_t)steps; i++) {
        // Rounding errors are taken off: 0 and 0.3, not 5.6e-17 and 0.30000000000000004.
        double value = from + (double)i * step;
        if (fabs(value) < 1e-9 * fabs(step)) value = 0;
        char rounded[SK_NUMBER_SIZE];
        snprintf(rounded, sizeof rounded, "%.13g", value);
        SKEIN_TRY(sk_factor_extend(sweep, factor, rounded, error));
    }
    return SKEIN_OK;
}

// Reads "KEY=A,B,FROM:TO:STEP".
static skein_status read_factor(sk_sweep *sweep, const char *given, skein_error *error) {
    bool ok = true;
    char *rest = sk_arena_copy(sweep->allocator, &sweep->memory, given, strlen(given) + 1, &ok);
    if (!ok) return sk_no_memory(error, "a sweep");
    const char *name = cut_at(&rest, '=');
    if (!rest)
        return sk_fail(error, SKEIN_INVALID, "it should be like KEY=A,B,C or KEY=FROM:TO:STEP");
    sk_factor *factor;
    SKEIN_TRY(sk_factor_add(sweep, name, &factor, error));
    while (rest) {
        char *item = cut_at(&rest, ',');
        if (strchr(item, ':') && !factor->is_file)
            SKEIN_TRY(read_range(sweep, factor, item, error));
        else
            SKEIN_TRY(sk_factor_extend(sweep, factor, item, error));
    }
    return SKEIN_OK;
}

// ---- Runs ----

// A design's factors come first and vary together, so only the very first multiplies the runs.
static skein_status count_runs(sk_sweep *sweep, skein_error *error) {
    sweep->runs = sweep->desc.replicates;
    for (size_t i = sweep->factor_count; i-- > 0;) {
        if (sweep->runs > SKEIN_MAX_RUNS) break;
        sk_factor *factor = &sweep->factors[i];
        factor->stride = sweep->runs;
        if (!factor->in_design || i == 0) sweep->runs *= factor->values.count;
    }
    return sweep->runs <= SKEIN_MAX_RUNS ? SKEIN_OK : too_many_runs(error);
}

void sk_run_describe(const sk_sweep *sweep, uint64_t run, sk_run_setup *setup) {
    const skein_sim_desc *base = &sweep->base;
    const char *source = sweep->prototype->family.source; // so that Python is translated only once
    setup->desc = (skein_sim_desc){.size = sizeof *base,
                                   .model = *source ? source : base->model,
                                   .own_model = base->own_model,
                                   .settings = setup->settings,
                                   .setting_count = base->setting_count + sweep->factor_count,
                                   .seed = sk_seed_of(sweep, run),
                                   .init = base->init,
                                   .averaged = true,
                                   .burn_in = base->burn_in,
                                   .allocator = base->allocator,
                                   .simd = base->simd,
                                   .checked = base->checked,
                                   .changes = base->changes,
                                   .change_count = base->change_count,
                                   .measure = base->measure,
                                   .species = base->species,
                                   .link = base->link,
                                   .extend = base->extend,
                                   .extend_data = base->extend_data};
    for (size_t i = 0; i < base->setting_count; i++) setup->settings[i] = base->settings[i];
    for (size_t i = 0; i < sweep->factor_count; i++) {
        snprintf(setup->texts[i], SK_SETTING_SIZE, "%s=%s", sweep->factors[i].name,
                 sk_value_in(&sweep->factors[i], run));
        setup->settings[base->setting_count + i] = setup->texts[i];
    }
}

// Passes each remark on once, though several runs make it.
typedef struct remark_filter {
    sk_notifier notifier;
    uint64_t hashes[32]; // of the remarks so far
    size_t count;
} remark_filter;

static void remark_once(const char *message, void *data) {
    remark_filter *filter = data;
    uint64_t hash = sk_hash(message, strlen(message), 0);
    for (size_t i = 0; i < filter->count; i++)
        if (filter->hashes[i] == hash) return;
    if (filter->count < SK_COUNT(filter->hashes)) filter->hashes[filter->count++] = hash;
    sk_remark(&filter->notifier, "%s", message);
}

// Sets a run up without agents, to hear its remarks and to learn its size.
static skein_status try_run(sk_sweep *sweep, uint64_t run, remark_filter *filter,
                            skein_error *error) {
    sk_run_setup setup;
    sk_run_describe(sweep, run, &setup);
    setup.desc.empty = true;
    setup.desc.notify = remark_once;
    setup.desc.data = filter;
    skein_sim *sim;
    SKEIN_TRY(skein_sim_create(&setup.desc, &sim, error));
    size_t agents = 0;
    for (size_t i = 0; i < sim->species_count; i++) agents += sim->species[i].desc.count;
    sweep->most_agents = SK_MAX(sweep->most_agents, agents);
    skein_sim_destroy(sim);
    return SKEIN_OK;
}

// A run with impossible settings only fails by itself, later. But if the first and the last both
// fail with a table of agents or with species to measure, that is taken to be at fault.
static skein_status try_first_and_last_run(sk_sweep *sweep, skein_error *error) {
    remark_filter filter = {.notifier = sk_notifier_of(&sweep->base)};
    skein_status first = try_run(sweep, 0, &filter, error);
    skein_status last = try_run(sweep, sweep->runs - 1, &filter, error);
    return (sweep->base.init || sweep->base.species) && first != SKEIN_OK ? last : SKEIN_OK;
}

static skein_status check_base_files(const skein_sim *prototype, skein_error *error) {
    for (size_t i = 0; i < prototype->setting_count; i++) {
        const sk_setting *setting = &prototype->settings[i];
        if (setting->file_name)
            SKEIN_TRY(check_file(setting->parameter.field.name, setting->file_name, error));
    }
    return SKEIN_OK;
}

// Whether the model takes a change's value may depend on a run's other settings, and is left to it.
static skein_status check_changes(const sk_sweep *sweep, skein_error *error) {
    for (size_t i = 0; i < sweep->base.change_count; i++) {
        sk_change change;
        SKEIN_TRY(sk_change_read(sweep->prototype, sweep->base.changes[i], 0, &change, error));
    }
    return SKEIN_OK;
}

static skein_status check_base(const skein_sim_desc *base, skein_error *error) {
    if (base->checkpoint)
        return sk_fail(error, SKEIN_INVALID, "a sweep cannot start from a checkpoint");
    if (base->setting_count > SK_MAX_SETTINGS)
        return sk_fail(error, SKEIN_LIMIT, "a sweep has at most %d settings", SK_MAX_SETTINGS);
    skein_table_desc table = {0};
    if (base->init) SKEIN_TRY(SK_DESC_READ(table, base->init, error));
    if (table.arrays) return sk_arrays_read(&(skein_arrays_desc){0}, table.arrays, error);
    if (table.path && !can_be_read_again(table.path))
        return sk_fail(error, SKEIN_INVALID,
                       "each run of a sweep reads the table of agents, so %s must be a plain file",
                       table.path);
    return SKEIN_OK;
}

skein_status sk_sweep_plan(sk_sweep *sweep, skein_error *error) {
    const skein_sim_desc *base = &sweep->base;
    SKEIN_TRY(check_base(base, error));
    sweep->prototype->desc = *base;
    SKEIN_TRY(sk_family_open(&sweep->prototype->family, base->model, base, error));
    SKEIN_TRY(sk_settings_read(sweep->prototype, base->settings, base->setting_count, error));
    sweep->prototype->desc.notify = NULL; // the trial runs make the same remarks
    SKEIN_TRY(sk_add_metrics(sweep->prototype, base->measure, base->species, base->link, error));
    SKEIN_TRY(check_base_files(sweep->prototype, error));
    SKEIN_TRY(check_changes(sweep, error));
    if (sweep->desc.design) SKEIN_TRY(sk_design_read(sweep, error));
    for (size_t i = 0; i < SKEIN_MAX_VARIED && sweep->desc.vary[i]; i++) {
        skein_status status = read_factor(sweep, sweep->desc.vary[i], error);
        if (status == SKEIN_OK) continue;
        sk_error_prefix(error, "cannot vary '%.100s': ", sweep->desc.vary[i]);
        return status;
    }
    SKEIN_TRY(count_runs(sweep, error));
    return try_first_and_last_run(sweep, error);
}
