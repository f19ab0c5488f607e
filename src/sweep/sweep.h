// The inside of a sweep. Its runs are numbered: the replicate varies fastest, then the factors from
// the last to the first.
#ifndef SK_SWEEP_H
#define SK_SWEEP_H

#include "base/hash.h"
#include "sim/sim.h"

#include <skein/sweep.h>

#include <pthread.h>

enum { SK_SETTING_SIZE = 256, SK_ROW_SIZE = 16384 };

// A parameter that varies. Those of a design vary together, so they have the same stride.
typedef struct sk_factor {
    const char *name;
    SK_ARRAY(const char *) values;
    uint64_t stride; // the runs until its next value
    bool in_design;
    bool is_file; // its values are names of files
} sk_factor;

typedef struct sk_sweep {
    skein_sweep_desc desc;
    skein_sim_desc base;
    skein_sim *probe; // has the model, and tries out settings
    const skein_allocator *allocator;
    sk_arena memory;
    sk_factor factors[SKEIN_MAX_VARIED];
    size_t factor_count;
    uint64_t runs;
    size_t most_agents;

    // The lock guards all that follows.
    pthread_mutex_t lock;
    SK_ARRAY(const char *) rows; // by run, on the leader; NULL until it is done
    uint64_t identity, next;
    int journal; // this shard's, or -1
    skein_sweep_result result;
    bool stopping;
    skein_error error;
} sk_sweep;

static inline const char *sk_value_in(const sk_factor *factor, uint64_t run) {
    return factor->values.items[run / factor->stride % factor->values.count];
}

// Sweeps with neighbouring seeds share no runs, and a spreadsheet keeps all 13 digits.
static inline uint64_t sk_seed_of(const sk_sweep *sweep, uint64_t run) {
    return (sk_mix(sweep->base.seed) >> 24) + run;
}

static inline bool sk_in_shard(const sk_sweep *sweep, uint64_t run) {
    return run % sweep->desc.shards == sweep->desc.shard % sweep->desc.shards;
}

// The last cell of a row is the reason why its run failed.
static inline bool sk_row_is_good(const char *row) {
    return row && row[strlen(row) - 1] == ',';
}

// factors.c
skein_status sk_sweep_plan(sk_sweep *sweep, skein_error *error);
skein_status sk_factor_add(sk_sweep *sweep, const char *name, sk_factor **factor,
                           skein_error *error);
skein_status sk_factor_extend(sk_sweep *sweep, sk_factor *factor, const char *value,
                              skein_error *error);

// The description of one run, and the strings that it points to.
typedef struct sk_run_setup {
    skein_sim_desc desc;
    const char *settings[SK_MAX_SETTINGS + SKEIN_MAX_VARIED];
    char texts[SKEIN_MAX_VARIED][SK_SETTING_SIZE];
} sk_run_setup;

void sk_run_describe(const sk_sweep *sweep, uint64_t run, sk_run_setup *setup);

// design.c
skein_status sk_design_read(sk_sweep *sweep, skein_error *error);

// row.c: the table's header, and the row of a run that has finished or failed.
void sk_put_header(const sk_sweep *sweep, FILE *stream);
void sk_make_row(const sk_sweep *sweep, uint64_t run, skein_sim *sim, uint64_t hash,
                 char row[SK_ROW_SIZE]);
void sk_make_failed_row(const sk_sweep *sweep, uint64_t run, const char *reason,
                        char row[SK_ROW_SIZE]);

// A metric's mean if there is a burn-in, or else its final value. NaN if the row has none.
double sk_row_metric(const sk_sweep *sweep, const char *row, size_t metric);

// identity.c
uint64_t sk_sweep_identity(const sk_sweep *sweep);

// journal.c, on the root alone. Opening checks the outputs and loads the rows of earlier runs.
// Publishing writes the table and the report. A table that goes to a stream has no journal.
skein_status sk_journal_open(sk_sweep *sweep, skein_error *error);
skein_status sk_journal_add(sk_sweep *sweep, const char *row, skein_error *error);
skein_status sk_journal_publish(sk_sweep *sweep, skein_error *error);

// report.c
skein_status sk_sweep_report(sk_sweep *sweep, skein_error *error);

#endif
