// Recognising files that are not tables with a row for each agent, so as to say what they are.
#include "input/other_formats.h"
#include "base/spelling.h"

#include <ctype.h>

#define RESHAPE "reshape it to a row for each agent and frame, with the columns frame, id, x and y"
#define ONE_TIMESTEP                                                                            \
    "keep only one timestep's rows under their line \"ITEM: ATOMS id ...\", without those two " \
    "words"

static const struct format {
    const char *opening; // of the file, after any quote
    bool may_be_title;   // of a table, so it counts only if no header is found
    const char *name;
    const char *advice;
} formats[] = {
    {"export-world data", false, "a NetLogo world",
     "keep only the table under its line \"TURTLES\", up to the next empty line"},
    {"ITEM: TIME", false, "a LAMMPS dump", ONE_TIMESTEP},
    {"ITEM: UNITS", false, "a LAMMPS dump", ONE_TIMESTEP},
    {"ITEM: ATOMS", false, "a LAMMPS dump", ONE_TIMESTEP},
    {"# vtk DataFile", true, "a VTK file", "save its points as CSV"},
    {"<?xml", true, "XML", "export its table as CSV"},
    {"{", true, "JSON", "convert it to CSV"},
    {"[{", true, "JSON", "convert it to CSV"},
};

static skein_status refuse_by_name(const sk_delimited *file, skein_error *error) {
    const char *opening = file->sample.items + (*file->sample.items == '"');
    for (const struct format *format = formats; format < formats + SK_COUNT(formats); format++) {
        if (format->may_be_title && file->header_line) continue;
        if (sk_starts_with(opening, format->opening))
            return sk_fail(error, SKEIN_INVALID, "%s is %s, not a table of agents: %s",
                           file->text.name, format->name, format->advice);
    }
    return SKEIN_OK;
}

// Whether a title has the letter of an axis as a word of its own, as "nose_x" and "X2" have.
static bool mentions_axis(const char *title, char axis) {
    for (const char *at = title; *at; at++) {
        bool starts_word = at == title || !isalpha((unsigned char)at[-1]);
        bool ends_word = !isalpha((unsigned char)at[1]);
        if (starts_word && ends_word && tolower((unsigned char)*at) == axis) return true;
    }
    return false;
}

static bool may_be_coordinate(const sk_columns *columns, const char *title, size_t axis) {
    return mentions_axis(title, "xy"[axis]) && !sk_is_title_of(columns, SK_VX + axis, title);
}

bool sk_looks_wide(const sk_columns *columns, const sk_cells *header) {
    if (sk_columns_find(columns, header, SK_ID)) return false;
    for (size_t axis = 0; axis < 2; axis++) {
        size_t count = 0;
        for (size_t i = 0; i < sk_cell_count(header); i++)
            count += may_be_coordinate(columns, sk_cell_text(header, i), axis);
        if (count < 2) return false;
    }
    return true;
}

static bool title_is_repeated(const sk_columns *columns, const sk_cells *header, size_t role) {
    size_t column = sk_columns_find(columns, header, role);
    const char *title = sk_cell_text(header, column - 1);
    size_t count = 0;
    for (size_t i = 0; i < sk_cell_count(header); i++)
        count += strcmp(sk_cell_text(header, i), title) == 0;
    return count > 1;
}

// No choice of columns reads such a table rightly, so the message suggests none.
static skein_status refuse_wide(const sk_columns *columns, const sk_delimited *file,
                                skein_error *error) {
    const sk_cells *header = &file->header;
    if (sk_columns_find(columns, header, SK_ID)) return SKEIN_OK;
    bool is_deeplabcut = strcmp(sk_cell_text(header, 0), "coords") == 0;
    bool has_repeats =
        title_is_repeated(columns, header, SK_X) && title_is_repeated(columns, header, SK_Y);
    if (!is_deeplabcut && !has_repeats) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "%s is a wide table%s, with a row for each frame and columns for each animal or "
                   "body part: " RESHAPE,
                   file->text.name, is_deeplabcut ? " from DeepLabCut" : "");
}

static skein_status refuse_geographic(const sk_delimited *file, const char *title,
                                      skein_error *error) {
    static const char *const keys[] = {"lon",       "lat",      "long",         "lng",
                                       "longitude", "latitude", "locationlong", "locationlat"};
    for (size_t i = 0; i < SK_COUNT(keys); i++)
        if (strcmp(sk_title_parse(title).key, keys[i]) == 0)
            return sk_fail(error, SKEIN_INVALID,
                           "%s: '%s' is in degrees of longitude or latitude, which need projecting "
                           "to metres first",
                           file->text.name, title);
    return SKEIN_OK;
}

// Whether a line is a single whole number, as the first of an XYZ file is.
static bool is_count(const char *line) {
    line += strspn(line, " ");
    size_t digits = strspn(line, "0123456789");
    return digits && !line[digits];
}

static skein_status explain_no_header(const sk_columns *columns, const sk_delimited *file,
                                      skein_error *error) {
    const sk_cells *header = &file->header;
    if (is_count(file->sample.items))
        return sk_fail(error, SKEIN_INVALID,
                       "%s looks like an XYZ file: keep one frame of it, and say which columns to "
                       "use, as in --columns x=2,y=3,z=4",
                       file->text.name);
    if (!file->header_text)
        return sk_fail(error, SKEIN_INVALID,
                       "%s has no header: say which columns to use, as in --columns id=1,x=2,y=3",
                       file->text.name);
    size_t role = sk_columns_find(columns, header, SK_X) ? SK_Y : SK_X;
    const char *name = sk_role_name(columns, role);
    const char *mapped = columns->sources[role].mapped;
    sk_guess guess = {.typed = *mapped ? mapped : name};
    for (size_t i = 0; i < sk_cell_count(header); i++) {
        SKEIN_TRY(refuse_geographic(file, sk_cell_text(header, i), error));
        sk_guess_offer(&guess, sk_cell_text(header, i));
    }
    if (!*mapped && sk_looks_wide(columns, header))
        return sk_fail(
            error, SKEIN_INVALID,
            "%s looks like a wide table, as \"%.150s\" has several x and y and no id. If "
            "a row is a frame, " RESHAPE "; if it is an agent, give --columns "
            "x=NAME,y=NAME",
            file->text.name, file->header_text);
    return sk_fail(error, SKEIN_INVALID,
                   "%s has no column '%s' in \"%.150s\": name the right one with --columns "
                   "%s=NAME%s",
                   file->text.name, guess.typed, file->header_text, name, sk_guess_hint(&guess));
}

skein_status sk_check_format(const sk_columns *columns, const sk_delimited *file,
                             skein_error *error) {
    SKEIN_TRY(refuse_by_name(file, error));
    if (!file->header_line) {
        bool by_position =
            columns->sources[SK_X].mapped_column && columns->sources[SK_Y].mapped_column;
        return by_position ? SKEIN_OK : explain_no_header(columns, file, error);
    }
    for (size_t role = SK_X; role <= SK_Y; role++) {
        size_t column = sk_columns_find(columns, &file->header, role);
        SKEIN_TRY(refuse_geographic(file, sk_cell_text(&file->header, column - 1), error));
    }
    return refuse_wide(columns, file, error);
}
