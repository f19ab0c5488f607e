// Putting the rows of a file of tracks in the order of their frames, with little memory. Trackers
// write them by frame or by animal, and a file may be larger than the memory.
//
// It is an external merge sort: batches are sorted and appended to a temporary file, where they
// form ascending runs, and a heap then merges the runs. A file that is in order makes one run.
#ifndef SK_TRACK_SORT_H
#define SK_TRACK_SORT_H

#include "base/error.h"
#include "base/memory.h"

#include <stdio.h>

// One row. NaN is a gap; in 2D the third components are 0.
typedef struct sk_track_point {
    double frame, id;
    double position[3], velocity[3];
    double direction[2]; // from a column of headings; the angle is in [0] until all rows are read
    uint64_t line;
    size_t species; // its place in the list of those that are wanted
} sk_track_point;

typedef SK_ARRAY(sk_track_point) sk_track_points;

// Starts as {.allocator = ...}.
typedef struct sk_track_sort {
    const skein_allocator *allocator;
    FILE *file;
    uint64_t written;  // points
    double last_frame; // of those
    sk_track_points batch;
    SK_ARRAY(struct sk_sorted_run) runs;
    SK_ARRAY(struct sk_sorted_run *) heap; // the runs that have points left, by their next frame
} sk_track_sort;

// First all points are added, then the sort is finished, and then frames are taken.
skein_status sk_track_sort_add(sk_track_sort *sort, const sk_track_point *point,
                               skein_error *error);
skein_status sk_track_sort_finish(sk_track_sort *sort, skein_error *error);

// Replaces `points` with those of the next frame, by id and with no id last; none after the last.
skein_status sk_track_sort_take(sk_track_sort *sort, sk_track_points *points, skein_error *error);

void sk_track_sort_release(sk_track_sort *sort);

#endif
