// Cutting lines into cells, and reading cells as numbers.
#ifndef SK_CELLS_H
#define SK_CELLS_H

#include "text/lines.h"

#include <csv.h>

enum { SK_MOST_CELLS = 1 << 14 };

// Starts as {.allocator = ...}.
typedef struct sk_cells {
    const skein_allocator *allocator;
    struct csv_parser parser;
    bool ready, whole, out_of_memory; // `whole`: the last line ended its row
    sk_bytes text, squeezed;
    SK_ARRAY(size_t) starts;
} sk_cells;

// `delimiter` ' ' stands for any run of blanks. A line that leaves a quote open is continued by the
// next, unless it is `alone`. False when memory runs out.
bool sk_cells_split(sk_cells *cells, const char *line, char delimiter, bool alone);
void sk_cells_release(sk_cells *cells);

static inline const char *sk_cell_text(const sk_cells *cells, size_t index) {
    return cells->text.items + cells->starts.items[index];
}

// The number of cells up to the last that is not empty.
size_t sk_cells_filled(const sk_cells *cells);

typedef struct sk_numeral {
    enum { SK_NUMBER, SK_MISSING, SK_WORDS } kind;
    double value;  // NaN unless it is a number
    char mark;     // its decimal mark, if it has one
    bool doubtful; // the mark could also be one between thousands, as in 1,234
} sk_numeral;

// With `decimal` given, the other mark may stand between thousands; with 0, either is a decimal
// mark.
sk_numeral sk_read_numeral(const char *text, char decimal);

#endif
