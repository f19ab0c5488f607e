// Putting a model's names into files, so that they stay text and stay distinct.
#ifndef SK_NAMES_H
#define SK_NAMES_H

#include <skein/base.h>

#include <stdio.h>

enum { SK_NAME_SIZE = 256 };

typedef struct sk_name {
    char text[SK_NAME_SIZE];
} sk_name;

// The prefix and the text, cut short where there would be no room for a suffix.
sk_name sk_make_name(const char *prefix, const char *text);

// Gives each name that repeats an earlier one the first of the suffixes _2, _3, ... with which it
// differs from all others. A format thus lists its own columns before the model's.
void sk_names_make_unique(sk_name *names, size_t count);

// Writes text so that it stays text in XML and HTML.
void sk_put_markup(FILE *stream, const char *text);

// Writes one CSV cell, in quotes if it needs them. Text that a spreadsheet would run as a formula
// gets an apostrophe before it.
void sk_put_csv_text(FILE *stream, const char *text);

// Makes the names unique, and writes them as a line of CSV.
void sk_put_csv_header(FILE *stream, sk_name *names, size_t count);

// The apostrophe that sk_put_csv_text would put before the text, or "".
const char *sk_formula_guard(const char *text);

#endif
