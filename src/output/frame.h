// A copy of a simulation's agents at one step: all that the writers of files know of it.
#ifndef SK_FRAME_H
#define SK_FRAME_H

#include "base/sort.h"
#include "output/file.h"
#include "text/number.h"

#include <skein/space.h>

enum { SK_MAX_SERIES = 64, SK_MAX_METRICS = 32, SK_FIRST_AXIS = 1 };

typedef struct sk_series {
    const char *name;
    skein_type type;
    char *values;
} sk_series;

typedef struct sk_frame {
    const skein_allocator *allocator;
    const char *title;
    uint64_t step;
    size_t count, dim;
    skein_box box;
    skein_lattice lattice; // of no cells in continuous space
    const uint8_t *ground; // if not NULL, 1 for each cell that is green

    // The id, the position, the velocity unless it is a lattice, and then the model's own.
    sk_series series[SK_MAX_SERIES];
    size_t series_count, first_own;
    const uint64_t *has;   // if there are any of those, a bit for each series that an agent has
    const sk_keyed *order; // the agents by ascending id
    // If not NULL, the frame holds a page of its agents at a time. This gets the next, and its
    // length.
    size_t (*turn_page)(void *pager, bool first);
    void *pager;

    const uint8_t *species; // NULL if there is only one
    const char *const *species_names;
    size_t species_count;

    const char *metric_names[SK_MAX_METRICS];
    double metrics[SK_MAX_METRICS];
    size_t metric_count;
} sk_frame;

typedef struct sk_cursor {
    size_t agent, passed; // its row in the series; and how many have come so far, with it
    uint64_t id;
    size_t next, rows; // on the page
} sk_cursor;

static inline bool sk_frame_next(const sk_frame *frame, sk_cursor *at) {
    if (at->passed == frame->count) return false;
    if (at->next == at->rows) {
        at->rows = frame->turn_page ? frame->turn_page(frame->pager, !at->passed) : frame->count;
        at->next = 0;
        if (!at->rows) return false;
    }
    at->agent = frame->order[at->next].index;
    at->id = frame->order[at->next++].key;
    at->passed++;
    return true;
}

// Goes through the agents by ascending id.
#define SK_EACH_AGENT(at, frame) for (sk_cursor at = {0}; sk_frame_next(frame, &(at));)

static inline const void *sk_frame_cell(const sk_frame *frame, size_t series, size_t agent) {
    return frame->series[series].values + agent * sk_size_of(frame->series[series].type);
}

static inline bool sk_frame_has(const sk_frame *frame, size_t series, size_t agent) {
    return series < frame->first_own || frame->has[agent] >> series & 1;
}

// Both give 0 along an axis that the frame lacks.
static inline double sk_frame_position(const sk_frame *frame, size_t agent, size_t axis) {
    size_t series = SK_FIRST_AXIS + axis;
    return axis < frame->dim
               ? sk_number_load(frame->series[series].type, sk_frame_cell(frame, series, agent))
               : 0;
}

static inline double sk_frame_velocity(const sk_frame *frame, size_t agent, size_t axis) {
    size_t series = SK_FIRST_AXIS + frame->dim + axis;
    return axis < frame->dim && !frame->lattice.width
               ? sk_number_load(frame->series[series].type, sk_frame_cell(frame, series, agent))
               : 0;
}

// frame.c: the box, or in open space a square or cube around the agents.
typedef struct sk_bounds {
    double low[3], size[3];
} sk_bounds;

sk_bounds sk_frame_bounds(const sk_frame *frame);

// frame.c: a lattice as a byte for every `stride`th cell along each axis: 0 for bare, 1 for green,
// and 2 plus the species of the agent there, the last species if there are several.
void sk_frame_raster(const sk_frame *frame, size_t stride, uint8_t *cells);

// A file that gets a frame now and then. Frames arrive by ascending step.
typedef struct sk_recording {
    const char *path;
    FILE *stream;
    bool fresh;          // nothing is in it yet
    uint64_t first_step; // at which it was opened
    uint64_t frames;     // how many the whole run would bring,
    uint64_t every;      // these steps apart
} sk_recording;

typedef struct sk_format {
    const char *ending;
    skein_status (*add)(const sk_recording *recording, const sk_frame *frame, skein_error *error);
    const char *trailer; // what closes the file
} sk_format;

// csv.c: a cell of text, after a comma unless it is the first.
void sk_put_csv_text(FILE *stream, const char *name, bool first);

// A spreadsheet would run text that starts like a formula. This is what goes before it, or "".
const char *sk_formula_guard(const char *text);

// Each is in the file of its name.
extern const sk_format sk_csv_format, sk_xyz_format, sk_pvd_format, sk_html_format,
    sk_metrics_format;
sk_write_fn sk_write_csv, sk_write_png; // their data is a frame

#endif
