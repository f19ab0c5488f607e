// The files that grow during a run: the trajectories and the metrics.
#ifndef SK_RECORDER_H
#define SK_RECORDER_H

#include "output/format.h"
#include "run/capture.h"

// Each format's file, and the folder of a .pvd.
enum { SK_RECORDER_OUTPUTS = SK_FORMATS + 1 };

// Starts as all zero. All ranks make the same calls on it, but only the root has files.
typedef struct sk_recorder {
    skein_sim *sim;
    sk_recording recordings[SK_FORMATS]; // by format; those with no path are not wanted
    char pvd_folder[SK_PATH_SIZE];       // "" if there is no .pvd
    uint64_t every;                      // the steps between frames; 0 if there is no trajectory
    sk_capture capture;                  // the frame that is being written
    skein_group writing;                 // the job that writes it
    skein_error writing_error;
} sk_recorder;

// Chooses each file's format, and lists what would be written. It touches no file.
skein_status sk_recorder_plan(sk_recorder *recorder, skein_sim *sim, const skein_run_desc *run,
                              sk_output outputs[SK_RECORDER_OUTPUTS], skein_error *error);

// Opens the files, and records the current step in those that are not continued.
skein_status sk_recorder_open(sk_recorder *recorder, skein_error *error);

// To be called after each step.
skein_status sk_recorder_add(sk_recorder *recorder, skein_error *error);

// Gets the files onto the disk, and notes in the simulation how far each has come.
skein_status sk_recorder_mark(sk_recorder *recorder, skein_error *error);

// Must always be called. Returns `status`, or its own failure if that is SKEIN_OK.
skein_status sk_recorder_close(sk_recorder *recorder, skein_status status, skein_error *error);

#endif
