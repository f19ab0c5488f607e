// Keeping finished runs. Each shard appends to a file of its own in the folder OUT.runs, a line for
// each run: the sweep's identity, a checksum, and the row. A line that a crash cut short fails its
// checksum, and its run is done again. The table is always made anew from all the journals.
#define _XOPEN_SOURCE 700
#include "base/hash.h"
#include "sweep/sweep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAMP_SIZE = 34, FULL_PATH_SIZE = SK_PATH_SIZE + 300 };

static uint64_t with_text(uint64_t hash, const char *text) {
    return text ? sk_hash(text, strlen(text), hash) : sk_mix(hash);
}

static uint64_t with_file(uint64_t hash, const char *path) {
    char bytes[4096];
    FILE *stream = fopen(path, "re");
    for (size_t size; stream && (size = fread(bytes, 1, sizeof bytes, stream));)
        hash = sk_hash(bytes, size, hash);
    if (stream) fclose(stream);
    return hash;
}

// A hash of all that decides the rows.
static uint64_t identity_of(const sk_sweep *sweep) {
    const skein_sim_desc *base = &sweep->base;
    const sk_family *family = &sweep->probe->family;
    const uint64_t numbers[] = {base->seed, base->averaged, base->burn_in, sweep->desc.last_step,
                                sweep->desc.replicates};
    uint64_t hash = sk_hash(numbers, sizeof numbers, 0), varied = 0;
    hash = family->library ? with_file(hash, family->path) : with_text(hash, family->path);
    for (const sk_factor *factor = sweep->factors; factor < sweep->factors + sweep->factor_count;
         factor++) {
        varied = with_text(varied + factor->stride, factor->name);
        SK_EACH (const char *const, value, factor->values) varied = with_text(varied, *value);
    }
    for (size_t i = 0; i < sweep->probe->setting_count; i++) {
        const sk_setting *setting = &sweep->probe->settings[i];
        hash = sk_hash((double[]){setting->value, setting->given && !setting->is_own},
                       2 * sizeof(double), hash);
    }
    const skein_table_desc *table = base->init;
    if (!table) return hash ^ varied;
    hash = sk_hash((double[]){table->has_frame, table->frame, table->scale, table->decimal},
                   4 * sizeof(double), hash);
    return with_file(with_text(with_text(hash, table->columns), table->flip), table->path) ^ varied;
}

static const char *path_to(const sk_sweep *sweep, const char *name, char path[FULL_PATH_SIZE]) {
    snprintf(path, FULL_PATH_SIZE, "%.*s.runs%s%s", SK_PATH_SIZE, sweep->desc.out, *name ? "/" : "",
             name);
    return path;
}

static skein_status keep_row(sk_sweep *sweep, const char *row, skein_error *error) {
    uint64_t run = strtoull(row, NULL, 10);
    bool ok = true;
    if (run < sweep->runs && *row && !sk_row_is_good(sweep->rows.items[run]))
        sweep->rows.items[run] = sk_arena_text(sweep->allocator, &sweep->memory, row, &ok);
    return ok ? SKEIN_OK : sk_no_memory(error, "a sweep's rows");
}

static skein_status read_journal(sk_sweep *sweep, const char *path, skein_error *error) {
    FILE *stream = fopen(path, "re");
    if (!stream) return sk_fail(error, SKEIN_IO, "cannot read %s: %s", path, strerror(errno));
    char line[STAMP_SIZE + SK_ROW_SIZE];
    skein_status status = SKEIN_OK;
    while (status == SKEIN_OK && fgets(line, sizeof line, stream)) {
        char *rest;
        line[strcspn(line, "\r\n")] = 0;
        uint64_t identity = strtoull(line, &rest, 16), checksum = strtoull(rest, NULL, 16);
        if (strlen(line) < STAMP_SIZE || with_text(identity, line + STAMP_SIZE) != checksum)
            continue;
        status = identity == sweep->identity
                     ? keep_row(sweep, line + STAMP_SIZE, error)
                     : sk_fail(error, SKEIN_INVALID,
                               "%s belongs to a different sweep: name another file, or remove it "
                               "and the folder %s.runs",
                               sweep->desc.out, sweep->desc.out);
    }
    fclose(stream);
    return status;
}

static skein_status read_journals(sk_sweep *sweep, skein_error *error) {
    char path[FULL_PATH_SIZE];
    struct stat table;
    DIR *folder = opendir(path_to(sweep, "", path));
    if (!folder && stat(sweep->desc.out, &table) == 0 && table.st_size > 0)
        return sk_fail(error, SKEIN_INVALID,
                       "%s exists, and without %s it is not known to be this sweep's: name another "
                       "file, or remove it",
                       sweep->desc.out, path);
    skein_status status = SKEIN_OK;
    for (const struct dirent *entry; folder && status == SKEIN_OK && (entry = readdir(folder));)
        if (sk_has_ending(entry->d_name, ".journal"))
            status = read_journal(sweep, path_to(sweep, entry->d_name, path), error);
    if (folder) closedir(folder);
    return status;
}

skein_status sk_journal_open(sk_sweep *sweep, skein_error *error) {
    char path[FULL_PATH_SIZE], name[64];
    sweep->identity = identity_of(sweep);
    if (!sk_has_ending(sweep->desc.out, ".csv"))
        return sk_fail(error, SKEIN_INVALID,
                       "cannot write a sweep to %s: the name must end in .csv", sweep->desc.out);
    SKEIN_TRY(read_journals(sweep, error));
    if (sweep->desc.dry_run) return SKEIN_OK;
    if (mkdir(path_to(sweep, "", path), 0777) != 0 && errno != EEXIST)
        return sk_cannot_write(path, error);
    snprintf(name, sizeof name, "%" PRIu64 "-of-%" PRIu64 ".journal",
             sweep->desc.shard % sweep->desc.shards, sweep->desc.shards);
    sweep->journal =
        open(path_to(sweep, name, path), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    return sweep->journal < 0 ? sk_cannot_write(path, error)
                              : sk_journal_add(sweep, "", error); // which claims the folder
}

// One write, which starts by ending any line that was cut short.
skein_status sk_journal_add(sk_sweep *sweep, const char *row, skein_error *error) {
    char line[STAMP_SIZE + SK_ROW_SIZE + 1];
    int size = snprintf(line, sizeof line, "\n%016" PRIx64 " %016" PRIx64 " %s", sweep->identity,
                        with_text(sweep->identity, row), row);
    errno = ENOSPC; // for a short write
    if (write(sweep->journal, line, (size_t)size) != size)
        return sk_cannot_write(path_to(sweep, "", line), error);
    return keep_row(sweep, row, error);
}

static skein_status write_table(FILE *stream, void *data, skein_error *error) {
    (void)error;
    const sk_sweep *sweep = data;
    sk_put_titles(sweep, stream);
    SK_EACH (const char *const, row, sweep->rows)
        if (*row) fprintf(stream, "%s\n", *row);
    return SKEIN_OK;
}

// Shards take turns, so the last one to finish sees the rows of all.
skein_status sk_journal_publish(sk_sweep *sweep, skein_error *error) {
    char path[FULL_PATH_SIZE];
    fsync(sweep->journal);
    int lock = open(path_to(sweep, "lock", path), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) return sk_cannot_write(path, error);
    while (lockf(lock, F_LOCK, 0) != 0 && errno == EINTR) { // where there are no locks, it goes on
    }
    skein_status status = read_journals(sweep, error);
    if (status == SKEIN_OK) status = sk_file_replace(sweep->desc.out, write_table, sweep, error);
    if (status == SKEIN_OK && sweep->desc.report) status = sk_sweep_report(sweep, error);
    close(lock);
    return status;
}
