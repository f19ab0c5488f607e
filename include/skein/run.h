// Whole runs of a simulation, and the files that they write. These are in libskein-sim. See
// docs/output.md.
#ifndef SKEIN_RUN_H
#define SKEIN_RUN_H

#include "base.h"

typedef struct skein_sim skein_sim; // see sim.h

// Replaces a file, whole or not at all, with the present state: .csv, or a picture in .png.
SKEIN_API skein_status skein_sim_write(skein_sim *sim, const char *path, skein_error *error);
SKEIN_API skein_status skein_sim_checkpoint(skein_sim *sim, const char *path, skein_error *error);

#define SKEIN_MAX_FILES 8

typedef struct skein_run_desc {
    size_t size;
    uint64_t last_step;
    const char *out[SKEIN_MAX_FILES];    // written at the end, as by skein_sim_write
    const char *record[SKEIN_MAX_FILES]; // trajectories: .csv, .xyz, .pvd or .html
    uint64_t record_every;               // default: as in the last run, or 1
    const char *metrics;                 // a .csv with a row for each step
    const char *checkpoint;              // written at the end, also of an interrupted run
    uint64_t checkpoint_every;
    const char *trace; // needs a timed simulation
    // Called before each step. Giving false interrupts the run, and `out` is then not written.
    bool (*go_on)(uint64_t step, size_t agents, void *data);
    void *data;
} skein_run_desc;

typedef struct skein_run_result {
    uint64_t steps, updates; // done by this call; an update is one agent's step
    double seconds;          // without opening the files and the output at the end
    bool interrupted;
} skein_run_result;

// Checks that all files can be written, and steps until `last_step` or until the model is done.
// After a checkpoint was loaded, `record` and `metrics` go on from where it was written.
SKEIN_API skein_status skein_sim_run(skein_sim *sim, const skein_run_desc *desc,
                                     skein_run_result *result, skein_error *error);

#endif
