// The inside of a sweep. Its runs are numbered: the replicate varies fastest, then the factors from
// the last to the first.
#ifndef SK_SWEEP_H
#define SK_SWEEP_H

#include "base/hash.h"
#include "sim/sim.h"

#include <skein/sweep.h>

#include <pthread.h>

enum { SK_SETTING_SIZE = 256, SK_ROW_SIZE = 16384, SK_SWEEP_PATH_SIZE = SK_PATH_SIZE + 300 };

// A parameter that varies. Those of a design vary together, so they have the same stride.
typedef struct sk_factor {
    const char *name;
    SK_ARRAY(const char *) values;
    SK_ARRAY(uint64_t) file_hashes; // for each value, if those are files and the seeds are shared
    uint64_t stride;                // the runs until its next value
    bool in_design;
    bool is_file; // its values are names of files
} sk_factor;

// Where a run's time series is. They stay on the disk, as together they may not fit in memory.
typedef struct sk_series_place {
    const char *journal; // its path; NULL for the one that this process appends to
    uint64_t offset;
    size_t size; // 0 if there is no series
} sk_series_place;

typedef struct sk_sweep {
    skein_sweep_desc desc;
    skein_sim_desc base;  // what all runs share
    skein_sim *prototype; // has the model and its settings but no world; values are checked on it
    const skein_allocator *allocator;
    sk_arena memory;
    sk_factor factors[SKEIN_MAX_VARIED];
    size_t factor_count;
    uint64_t runs;
    size_t most_agents;

    // The lock guards all that follows. Only the root has the arrays and the journal.
    pthread_mutex_t lock;
    SK_ARRAY(const char *) rows;      // by run, without the first cell; NULL until it is done
    SK_ARRAY(sk_series_place) series; // by run, if they are wanted
    SK_ARRAY(sk_keyed) runs_by_key;   // sorted; only if the seeds are shared
    uint64_t identity;
    uint64_t next_run;
    bool has_folder; // OUT.runs; a table that goes to a stream has none
    int journal;     // this shard's; or without a folder, a temporary file for the series; or -1
    skein_sweep_result result;
    bool stopping;
    skein_error error;
} sk_sweep;

static inline size_t sk_level_in(const sk_factor *factor, uint64_t run) {
    return run / factor->stride % factor->values.count;
}

static inline const char *sk_value_in(const sk_factor *factor, uint64_t run) {
    return factor->values.items[sk_level_in(factor, run)];
}

// Sweeps with neighbouring seeds share no runs, and a spreadsheet keeps all 13 digits.
static inline uint64_t sk_seed_of(const sk_sweep *sweep, uint64_t run) {
    uint64_t offset = sweep->desc.same_seeds ? run % sweep->desc.replicates : run;
    return (sk_mix(sweep->base.seed) >> 24) + offset;
}

static inline bool sk_in_shard(const sk_sweep *sweep, uint64_t run) {
    return run % sweep->desc.shards == sweep->desc.shard % sweep->desc.shards;
}

static inline bool sk_wants_series(const sk_sweep *sweep) {
    return sweep->desc.metrics || sweep->desc.metrics_stream.transfer;
}

// ---- factors.c ----

skein_status sk_factor_add(sk_sweep *sweep, const char *name, sk_factor **factor,
                           skein_error *error);
skein_status sk_factor_extend(sk_sweep *sweep, sk_factor *factor, const char *value,
                              skein_error *error);
bool sk_is_varied(const sk_sweep *sweep, const char *name);
skein_status sk_too_many_runs(skein_error *error);

// Adds a factor with its values, from "KEY=A,B,FROM:TO:STEP".
skein_status sk_factor_read(sk_sweep *sweep, const char *given, skein_error *error);

// Each run reads its files anew, so a pipe will not do.
bool sk_can_be_read_again(const char *path);
skein_status sk_check_run_file(const char *parameter, const char *path, skein_error *error);

// ---- runs.c ----

// Opens the model, reads the factors, counts the runs, and tries the first and the last.
skein_status sk_sweep_plan(sk_sweep *sweep, skein_error *error);

// The description of one run, and the strings that it points to.
typedef struct sk_run_setup {
    skein_sim_desc desc;
    const char *settings[SK_MAX_SETTINGS + SKEIN_MAX_VARIED];
    char texts[SKEIN_MAX_VARIED][SK_SETTING_SIZE];
} sk_run_setup;

void sk_run_describe(const sk_sweep *sweep, uint64_t run, sk_run_setup *setup);

// ---- design.c ----

skein_status sk_design_read(sk_sweep *sweep, skein_error *error);

// ---- identity.c ----

uint64_t sk_sweep_identity(const sk_sweep *sweep);

// What journals call a run. It is the run's number; or if the seeds are shared, a hash of its seed
// and its values, which stays when a sweep is extended. Runs with one key have the same results.
uint64_t sk_run_key(const sk_sweep *sweep, uint64_t run);
skein_status sk_hash_varied_files(sk_sweep *sweep, skein_error *error);

// ---- row.c ----

// The statistics of a metric.
typedef enum sk_statistic_column {
    SK_FINAL,
    SK_MEAN,
    SK_VARIANCE,
    SK_MOMENT2,
    SK_MOMENT4
} sk_statistic_column;

void sk_put_header(const sk_sweep *sweep, FILE *stream);

// These write the run's key, a comma, and its row.
void sk_make_row(const sk_sweep *sweep, uint64_t run, skein_sim *sim, uint64_t hash,
                 char text[SK_ROW_SIZE]);
void sk_make_failed_row(const sk_sweep *sweep, uint64_t run, const char *reason,
                        char text[SK_ROW_SIZE]);

// Writes a line of the table. A row of the first release gets the columns that it lacks.
void sk_put_row(const sk_sweep *sweep, uint64_t run, FILE *stream);

bool sk_row_succeeded(const sk_sweep *sweep, const char *row); // false for NULL

// NaN where the row has no such number.
double sk_row_metric(const sk_sweep *sweep, const char *row, size_t metric,
                     sk_statistic_column statistic);
double sk_row_steps(const sk_sweep *sweep, const char *row);
double sk_row_agents(const sk_sweep *sweep, const char *row);

// ---- results.c, on the root alone ----

skein_status sk_results_create(sk_sweep *sweep, skein_error *error);

// These file a text from sk_make_row or sk_series_start under each run that has its key.
skein_status sk_keep_row(sk_sweep *sweep, const char *text, skein_error *error);
void sk_keep_series(sk_sweep *sweep, const char *text, sk_series_place place);

// Whether it has succeeded, and its series is there if that is wanted.
bool sk_run_is_complete(const sk_sweep *sweep, uint64_t run);

// ---- series.c ----

#define SK_SERIES_MARK "series "

// A run's metrics over time, as one line of text. False when memory runs out.
bool sk_series_start(const sk_sweep *sweep, uint64_t run, sk_bytes *text);
bool sk_series_add_step(const sk_sweep *sweep, skein_sim *sim, sk_bytes *text);

sk_write_fn sk_write_series; // the long table; its data is the sweep

// ---- journal.c, on the root alone ----

// The path of a file in OUT.runs, or with "" that of the folder.
void sk_path_in_folder(const sk_sweep *sweep, const char *name, char path[SK_SWEEP_PATH_SIZE]);

// Loads the results of earlier calls, and unless it is a dry run starts this shard's journal.
skein_status sk_journal_open(sk_sweep *sweep, skein_error *error);

// `series` is "" if there is none.
skein_status sk_journal_add(sk_sweep *sweep, const char *row, const char *series,
                            skein_error *error);

// Loads the results that other shards have by now, and calls sk_write_outputs.
skein_status sk_journal_finish(sk_sweep *sweep, skein_error *error);

// ---- outputs.c, record.c and report.c, on the root alone ----

// It also sets `has_folder`.
skein_status sk_check_outputs(sk_sweep *sweep, skein_error *error);
skein_status sk_write_outputs(sk_sweep *sweep, skein_error *error);

sk_write_fn sk_write_record; // its data is the sweep
skein_status sk_sweep_report(sk_sweep *sweep, skein_error *error);

#endif
