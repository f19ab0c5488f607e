// Reading all frames of a file of tracks, one after another. The columns and the cells are read as
// those of a table of agents are, but nothing that the file lacks is made up.
#ifndef SK_TRACK_FILE_H
#define SK_TRACK_FILE_H

#include "input/agent_file.h"
#include "input/track_sort.h"
#include "text/list.h"

typedef struct sk_track_file sk_track_file;

// The agents that have a position in one frame. It lasts until the next is read.
typedef struct sk_track_frame {
    double number;
    size_t dim; // 3 if the file has z
    const sk_track_point *points;
    size_t count;
} sk_track_frame;

// Reads and checks the whole file. `species` may be empty, and must outlive it. `period` is as in
// sk_table_request. Close it even if this fails. The caller is in the C locale.
skein_status sk_track_file_open(sk_track_file **file, const skein_allocator *allocator,
                                const skein_table_desc *desc, const sk_list *species,
                                const double period[3], sk_notifier notifier, skein_error *error);

// Frames come in ascending order. After the last, *found is false, and the user hears what was
// understood and what was skipped.
skein_status sk_track_file_next(sk_track_file *file, sk_track_frame *frame, bool *found,
                                skein_error *error);
void sk_track_file_close(sk_track_file *file);

#endif
