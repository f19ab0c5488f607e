// Keeping finished runs. Each shard appends to a journal of its own in the folder OUT.runs, a line
// for each run: the sweep's identity, a checksum, and the row. A line that a crash cut short fails
// its checksum, and its run is done again. The table is always made anew from all the journals.
#include "output/lock.h"
#include "sweep/sweep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STAMP_SIZE = 34, // the identity and the checksum, each as 16 hex digits and a space
    FULL_PATH_SIZE = SK_PATH_SIZE + 300,
};

// The path of a file in OUT.runs, or with "" that of the folder.
static void path_in_folder(const sk_sweep *sweep, const char *name, char path[FULL_PATH_SIZE]) {
    snprintf(path, FULL_PATH_SIZE, "%.*s.runs%s%s", SK_PATH_SIZE, sweep->desc.out, *name ? "/" : "",
             name);
}

static uint64_t checksum_of(const char *row, uint64_t identity) {
    return sk_hash(row, strlen(row), identity);
}

// ---- Reading ----

// A failed run's row may be replaced by a later attempt's, but a good row stays.
static skein_status keep_row(sk_sweep *sweep, const char *row, skein_error *error) {
    uint64_t run = strtoull(row, NULL, 10);
    if (!*row || run >= sweep->runs || sk_row_is_good(sweep->rows.items[run])) return SKEIN_OK;
    bool ok = true;
    sweep->rows.items[run] = sk_arena_text(sweep->allocator, &sweep->memory, row, &ok);
    return ok ? SKEIN_OK : sk_no_memory(error, "a sweep's rows");
}

static skein_status read_line(sk_sweep *sweep, char *line, skein_error *error) {
    line[strcspn(line, "\r\n")] = 0;
    if (strlen(line) < STAMP_SIZE) return SKEIN_OK;
    char *rest;
    uint64_t identity = strtoull(line, &rest, 16);
    uint64_t checksum = strtoull(rest, NULL, 16);
    const char *row = line + STAMP_SIZE;
    if (checksum_of(row, identity) != checksum) return SKEIN_OK;
    if (identity == sweep->identity) return keep_row(sweep, row, error);
    return sk_fail(error, SKEIN_INVALID,
                   "%s belongs to a different sweep: name another file, or remove it and the "
                   "folder %s.runs",
                   sweep->desc.out, sweep->desc.out);
}

static skein_status read_journal(sk_sweep *sweep, const char *name, skein_error *error) {
    char path[FULL_PATH_SIZE];
    path_in_folder(sweep, name, path);
    FILE *stream = fopen(path, "re");
    if (!stream) return sk_fail(error, SKEIN_IO, "cannot read %s: %s", path, strerror(errno));
    char line[STAMP_SIZE + SK_ROW_SIZE];
    skein_status status = SKEIN_OK;
    while (status == SKEIN_OK && fgets(line, sizeof line, stream))
        status = read_line(sweep, line, error);
    fclose(stream);
    return status;
}

static skein_status read_journals(sk_sweep *sweep, skein_error *error) {
    char path[FULL_PATH_SIZE];
    path_in_folder(sweep, "", path);
    DIR *folder = opendir(path);
    if (!folder) return SKEIN_OK;
    skein_status status = SKEIN_OK;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (sk_has_ending(entry->d_name, ".journal"))
            status = read_journal(sweep, entry->d_name, error);
        if (status != SKEIN_OK) break;
    }
    closedir(folder);
    return status;
}

// ---- Writing ----

typedef skein_status turn_fn(sk_sweep *sweep, skein_error *error);

// Calls `work` while no other shard is in such a call.
static skein_status take_turn(sk_sweep *sweep, turn_fn *work, skein_error *error) {
    char path[FULL_PATH_SIZE];
    path_in_folder(sweep, "lock", path);
    int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) return sk_cannot_write(path, error);
    sk_lock_wait(lock, SK_LOCK_TURN);
    skein_status status = work(sweep, error);
    close(lock);
    return status;
}

static void journal_path(const sk_sweep *sweep, char path[FULL_PATH_SIZE]) {
    char name[64];
    uint64_t shards = sweep->desc.shards;
    snprintf(name, sizeof name, "%" PRIu64 "-of-%" PRIu64 ".journal", sweep->desc.shard % shards,
             shards);
    path_in_folder(sweep, name, path);
}

// A line is added by one write, and starts with a newline that ends any line that was cut short.
static skein_status append_line(sk_sweep *sweep, const char *row, skein_error *error) {
    char line[STAMP_SIZE + SK_ROW_SIZE + 1];
    int size = snprintf(line, sizeof line, "\n%016" PRIx64 " %016" PRIx64 " %s", sweep->identity,
                        checksum_of(row, sweep->identity), row);
    ssize_t written = write(sweep->journal, line, (size_t)size);
    if (written == size) return SKEIN_OK;
    if (written >= 0) errno = ENOSPC;
    char path[FULL_PATH_SIZE];
    journal_path(sweep, path);
    return sk_cannot_write(path, error);
}

// The empty row puts this sweep's identity into the folder, which keeps other sweeps out of it.
static skein_status claim_journal(sk_sweep *sweep, skein_error *error) {
    char path[FULL_PATH_SIZE];
    journal_path(sweep, path);
    SKEIN_TRY(read_journals(sweep, error));
    sweep->journal = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (sweep->journal < 0) return sk_cannot_write(path, error);
    if (sk_lock_try(sweep->journal, SK_LOCK_APPENDING) == SK_LOCK_BUSY)
        return sk_file_is_busy(path, error);
    return append_line(sweep, "", error);
}

// A table without a folder of journals is someone else's.
static skein_status check_table_is_ours(const char *table, const char *folder, skein_error *error) {
    struct stat status;
    bool has_content = stat(table, &status) == 0 && status.st_size > 0;
    if (!has_content || stat(folder, &status) == 0) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "%s exists, and without %s it is not known to be this sweep's: name another "
                   "file, or remove it",
                   table, folder);
}

skein_status sk_journal_open(sk_sweep *sweep, skein_error *error) {
    const skein_sweep_desc *desc = &sweep->desc;
    bool has_journal = sk_is_regular_output(desc->out);
    bool is_stream = !has_journal && sk_is_stream_name(desc->out);
    if (!is_stream && !sk_has_ending(desc->out, ".csv"))
        return sk_fail(error, SKEIN_INVALID,
                       "cannot write a sweep to %s: the name must end in .csv", desc->out);
    char folder[FULL_PATH_SIZE];
    path_in_folder(sweep, "", folder);
    const sk_output outputs[] = {
        {desc->out}, {desc->report}, {has_journal ? folder : NULL, SK_OUTPUT_FOLDER}};
    SKEIN_TRY(sk_outputs_check(outputs, SK_COUNT(outputs), &sweep->probe->inputs, error));
    if (!has_journal) return SKEIN_OK;

    SKEIN_TRY(check_table_is_ours(desc->out, folder, error));
    sweep->identity = sk_sweep_identity(sweep);
    if (desc->dry_run) return read_journals(sweep, error);
    SKEIN_TRY(sk_folder_create(folder, error));
    return take_turn(sweep, claim_journal, error);
}

skein_status sk_journal_add(sk_sweep *sweep, const char *row, skein_error *error) {
    if (sweep->journal >= 0) SKEIN_TRY(append_line(sweep, row, error));
    return keep_row(sweep, row, error);
}

static skein_status write_table(FILE *stream, void *data, skein_error *error) {
    (void)error;
    const sk_sweep *sweep = data;
    sk_put_header(sweep, stream);
    SK_EACH (const char *const, row, sweep->rows)
        if (*row) fprintf(stream, "%s\n", *row);
    return SKEIN_OK;
}

static skein_status write_results(sk_sweep *sweep, skein_error *error) {
    sk_output table = {sweep->desc.out};
    SKEIN_TRY(sk_file_replace(table, &sweep->probe->inputs, write_table, sweep, error));
    return sweep->desc.report ? sk_sweep_report(sweep, error) : SKEIN_OK;
}

static skein_status merge_and_write_results(sk_sweep *sweep, skein_error *error) {
    SKEIN_TRY(read_journals(sweep, error));
    return write_results(sweep, error);
}

// Shards take turns, so the last one to finish sees the rows of all.
skein_status sk_journal_publish(sk_sweep *sweep, skein_error *error) {
    if (sweep->journal < 0) return write_results(sweep, error);
    char path[FULL_PATH_SIZE];
    journal_path(sweep, path);
    SKEIN_TRY(sk_sync(sweep->journal, path, error));
    return take_turn(sweep, merge_and_write_results, error);
}
