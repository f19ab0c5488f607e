// A sweep's identity: a hash of all that decides its rows. Journals hold it, so it must not change
// between releases. With shared seeds it leaves out the replicates and the varied values, so that
// more can be added; each run's key then tells it apart.
#include "sweep/sweep.h"
#include "text/arrays.h"

static uint64_t with_file(uint64_t hash, const char *path) {
    FILE *stream = fopen(path, "re");
    if (!stream) return hash;
    for (;;) {
        char bytes[4096];
        size_t size = fread(bytes, 1, sizeof bytes, stream);
        if (size == 0) break;
        hash = sk_hash(bytes, size, hash);
    }
    fclose(stream);
    return hash;
}

static uint64_t with_model(uint64_t hash, const sk_family *family) {
    if (family->origin == SK_FROM_SOURCE) return sk_mix(hash ^ family->code_hash);
    if (family->origin == SK_FROM_LIBRARY) return with_file(hash, family->path);
    return sk_hash_text(family->path, hash);
}

// The first release's parameters come first: the engine's, and then the model's own.
static size_t released_settings(const skein_sim *prototype) {
    size_t count = 0;
    while (count < prototype->setting_count && !prototype->settings[count].is_own &&
           strcmp(prototype->settings[count].parameter.field.name, "density") != 0 &&
           !prototype->settings[count].parameter.format)
        count++;
    if (strcmp(prototype->family.path, "vicsek") == 0) return count + 5;
    if (strcmp(prototype->family.path, "couzin") == 0) return count + 8;
    return count + prototype->model->parameter_count;
}

// Newer parameters count only if they are given.
static uint64_t with_settings(uint64_t hash, const sk_sweep *sweep) {
    const skein_sim *prototype = sweep->prototype;
    for (size_t i = 0; i < prototype->setting_count; i++) {
        const sk_setting *setting = &prototype->settings[i];
        if (sweep->desc.same_seeds && sk_is_varied(sweep, setting->parameter.field.name)) continue;
        bool is_newer = i >= released_settings(prototype);
        if (is_newer && !setting->given) continue;
        if (is_newer) hash = sk_hash_text(setting->parameter.field.name, hash);
        const double numbers[] = {setting->value, setting->given && !setting->is_own};
        hash = sk_hash(numbers, sizeof numbers, hash);
        if (setting->file_name) hash = with_file(sk_mix(hash), setting->file_name);
    }
    return hash;
}

static uint64_t with_table(uint64_t hash, const skein_table_desc *given) {
    skein_table_desc table; // the caller's may be from a release without `angles`
    SK_DESC_READ(table, given, NULL);
    const double numbers[] = {table.has_frame, table.frame, table.scale, table.decimal};
    hash = sk_hash(numbers, sizeof numbers, hash);
    hash = sk_hash_text(table.columns, hash);
    hash = sk_hash_text(table.flip, hash);
    if (table.angles) hash = sk_hash_text(table.angles, hash);
    return table.arrays ? sk_arrays_hash(table.arrays, hash) : with_file(hash, table.path);
}

static uint64_t hash_factors(const sk_sweep *sweep) {
    uint64_t hash = 0;
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const sk_factor *factor = &sweep->factors[i];
        if (sweep->desc.same_seeds) {
            hash = sk_hash_text(factor->name, hash);
            continue;
        }
        hash = sk_hash_text(factor->name, hash + factor->stride);
        SK_EACH (const char *const, value, factor->values) {
            hash = sk_hash_text(*value, hash);
            if (factor->is_file) hash = with_file(hash, *value);
        }
    }
    return hash;
}

uint64_t sk_sweep_identity(const sk_sweep *sweep) {
    const skein_sim_desc *base = &sweep->base;
    const sk_family *family = &sweep->prototype->family;
    const uint64_t numbers[] = {base->seed, base->averaged, base->burn_in, sweep->desc.last_step,
                                sweep->desc.same_seeds ? 0 : sweep->desc.replicates};
    uint64_t hash = sk_hash(numbers, sizeof numbers, 0);
    hash = with_model(hash, family);
    hash = with_settings(hash, sweep);
    if (base->init) hash = with_table(hash, base->init);
    for (size_t i = 0; i < base->change_count; i++) hash = sk_hash_text(base->changes[i], hash);
    if (base->measure) {
        hash = sk_hash_text(base->species, sk_hash_text(base->measure, hash));
        hash = sk_hash(&base->link, sizeof base->link, hash);
    }
    return hash ^ hash_factors(sweep);
}

skein_status sk_hash_varied_files(sk_sweep *sweep, skein_error *error) {
    for (size_t i = 0; i < sweep->factor_count; i++) {
        sk_factor *factor = &sweep->factors[i];
        if (!factor->is_file) continue;
        SK_EACH (const char *const, path, factor->values)
            if (!sk_push(sweep->allocator, factor->file_hashes, with_file(0, *path)))
                return sk_no_memory(error, "a sweep");
    }
    return SKEIN_OK;
}

uint64_t sk_run_key(const sk_sweep *sweep, uint64_t run) {
    if (!sweep->desc.same_seeds) return run;
    uint64_t key = sk_seed_of(sweep, run);
    for (size_t i = 0; i < sweep->factor_count; i++) {
        const sk_factor *factor = &sweep->factors[i];
        key = sk_hash_text(sk_value_in(factor, run), sk_mix(key));
        if (factor->is_file) key ^= factor->file_hashes.items[sk_level_in(factor, run)];
    }
    return key;
}
