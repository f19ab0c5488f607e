// Finding out how a table is laid out: its delimiter, its header, and which column holds what.
#ifndef SK_LAYOUT_H
#define SK_LAYOUT_H

#include "text/cells.h"

// What a column can hold. The model's own fields follow.
enum { SK_ID, SK_X, SK_Y, SK_Z, SK_VX, SK_VY, SK_VZ, SK_HEADING, SK_FRAME, SK_SPECIES, SK_OWN };
enum { SK_MOST_ROLES = SK_OWN + 64, SK_TITLE_SIZE = 64, SK_SAMPLE_LINES = 1000 };

typedef struct sk_source {
    size_t column; // counted from 1; 0 if the table has none
    char title[SK_TITLE_SIZE], unit[16];
    char asked[SK_TITLE_SIZE]; // the name or the number that the user gave
} sk_source;

typedef struct sk_layout {
    const char *const *own_names;
    size_t role_count;
    sk_source sources[SK_MOST_ROLES];
    char delimiter;
    size_t header_line, first_line; // of the data; both count from 1, and there may be no header
    size_t width;                   // the header's cells
    sk_bytes sample;                // the lines read so far, each ending in a zero byte
} sk_layout;

const char *sk_role_name(const sk_layout *layout, size_t role);

// Reads the first lines of `text` into the sample. `columns` is the user's mapping, or NULL.
skein_status sk_find_layout(sk_layout *layout, sk_text *text, sk_cells *cells, const char *columns,
                            skein_error *error);

// Whether a line is empty or a comment.
bool sk_is_remark(const char *line);

#endif
