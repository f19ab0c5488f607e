// The files that grow during a run: trajectories and the metrics.
#ifndef SK_RECORDER_H
#define SK_RECORDER_H

#include "run/capture.h"

// Starts as all zero.
typedef struct sk_recorder {
    skein_sim *sim;
    sk_recording recordings[SK_FORMATS]; // by format; those with no path are not wanted
    uint64_t every;                      // of the trajectories; 0 if there is none
    bool wants_metrics;                  // one of those does
    sk_capture capture;
    skein_group writing; // the job that writes the captured frame, and its outcome
    skein_error error;
} sk_recorder;

// Checks the files and touches none; and then opens them, and records the present step in new ones.
skein_status sk_recorder_plan(sk_recorder *recorder, skein_sim *sim, const skein_run_desc *run,
                              skein_error *error);
skein_status sk_recorder_open(sk_recorder *recorder, skein_error *error);

// After each step.
skein_status sk_recorder_add(sk_recorder *recorder, skein_error *error);

// Gets all onto the disk, and notes in the simulation how far each file has come.
skein_status sk_recorder_mark(sk_recorder *recorder, skein_error *error);

// Always to be called. Passes on `status`, or its own failure if that is SKEIN_OK.
skein_status sk_recorder_close(sk_recorder *recorder, skein_status status, skein_error *error);

#endif
