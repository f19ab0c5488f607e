// Drawing one plot as SVG elements, for a page or for a figure.
#ifndef SK_PLOT_DRAWING_H
#define SK_PLOT_DRAWING_H

#include <skein/plot.h>

#include <stdio.h>

// In pixels. A plot of more points than SK_PLOT_POINTS shows an even sample of each series.
enum { SK_PLOT_WIDTH = 480, SK_PLOT_HEIGHT = 300, SK_LETTER_WIDTH = 7, SK_PLOT_POINTS = 5000 };

typedef enum sk_background { SK_ON_DARK, SK_ON_WHITE } sk_background;

// How a series is told from the others: by its colour, and once those are used up by its dashes and
// by hollow dots.
typedef struct sk_series_look {
    const char *colour;
    const char *dashes; // as SVG's stroke-dasharray
    const char *symbol; // for a legend in text
    bool is_hollow;
    bool is_reference; // it is a line without dots
} sk_series_look;

// Series are counted from 0. `first` is the first point of this one.
sk_series_look sk_look_of(const skein_page_desc *page, const skein_point *first, size_t series,
                          sk_background background);

// Whether the point with this index is the first of its series.
bool sk_starts_series(const skein_plot *plot, size_t index);

// Writes the axes and the points. Text takes its font and colour from the enclosing element.
void sk_draw_plot(FILE *stream, const skein_page_desc *page, const skein_plot *plot,
                  sk_background background);

// Writes a user's text, which may be NULL, between two pieces of markup.
void sk_put_text(FILE *stream, const char *before, const char *text, const char *after);

#endif
