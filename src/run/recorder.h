// What is written during a run: the metrics, trajectories, a page, pictures and a movie.
#ifndef SK_RECORDER_H
#define SK_RECORDER_H

#include "draw/page.h"
#include "output/format.h"
#include "run/capture.h"
#include "run/pictures.h"

// The files that only grow, and then the page. Checkpoints store a mark for each, in this order.
enum { SK_METRICS_FILE, SK_CSV_FILE, SK_XYZ_FILE, SK_PVD_FILE, SK_GROWING_FILES };
enum { SK_PAGE_MARK = SK_GROWING_FILES };

// Those, the folder of a .pvd, the page, the first numbered picture and the movie.
enum { SK_RECORDER_OUTPUTS = SK_GROWING_FILES + 4 };

// Starts as all zero. All ranks make the same calls on it, but only the root has files.
typedef struct sk_recorder {
    skein_sim *sim;
    sk_recording recordings[SK_GROWING_FILES]; // those with no path are not wanted
    char pvd_folder[SK_PATH_SIZE];
    sk_page page;
    sk_pictures pictures;
    char first_picture[SK_PATH_SIZE];
    sk_style style;
    uint64_t every;         // the steps between frames; 0 if there are only metrics
    uint64_t recorded_step; // the latest that all recordings have

    sk_capture capture; // the frame that is being written
    bool goes_to_page;
    bool goes_to_others;
    bool is_last;
    skein_group writing; // the job that writes it
    skein_error writing_error;
} sk_recorder;

// Chooses each file's format, and lists what would be written. It touches no file.
skein_status sk_recorder_plan(sk_recorder *recorder, skein_sim *sim, const skein_run_desc *run,
                              sk_output outputs[SK_RECORDER_OUTPUTS], skein_error *error);

// Opens the files, and records the current step in those that are not continued.
skein_status sk_recorder_open(sk_recorder *recorder, skein_error *error);

// To be called after each step.
skein_status sk_recorder_add(sk_recorder *recorder, skein_error *error);

// To be called when the run stops. The last state goes to the page, and to all other recordings if
// the model is done. Otherwise those keep to their even steps, which a resumed run continues.
skein_status sk_recorder_add_last(sk_recorder *recorder, skein_error *error);

// Gets the files onto the disk, and notes in the simulation how far each has come.
skein_status sk_recorder_mark(sk_recorder *recorder, skein_error *error);

// Must always be called. Returns `status`, or its own failure if that is SKEIN_OK.
skein_status sk_recorder_close(sk_recorder *recorder, skein_status status, skein_error *error);

#endif
