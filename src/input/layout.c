// The delimiter is the one that yields the most numbers. The header is the last line above the data
// that names the x and y columns; whatever stands above it is a title.
#include "input/layout.h"
#include "base/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { SAMPLE_BYTES = 4 << 20 };

// For each role: its own name, and then the others that it goes by, the likeliest first.
static const char *const aliases[SK_OWN][9] = {
    {"id", "agentid", "agent", "trackid", "track", "particle", "individual"},
    {"x", "posx", "positionx", "xpos", "xposition", "centroidx"},
    {"y", "posy", "positiony", "ypos", "yposition", "centroidy"},
    {"z", "posz", "positionz", "zpos", "zposition", "centroidz"},
    {"vx", "velx", "velocityx", "xvel", "xvelocity"},
    {"vy", "vely", "velocityy", "yvel", "yvelocity"},
    {"vz", "velz", "velocityz", "zvel", "zvelocity"},
    {"heading", "theta", "angle", "orientation"},
    {"frame", "step", "framenumber", "frameid", "t", "time"},
    {"species"},
};

const char *sk_role_name(const sk_layout *layout, size_t role) {
    return role < SK_OWN ? aliases[role][0] : layout->own_names[role - SK_OWN];
}

bool sk_is_remark(const char *line) {
    line += strspn(line, " \t\"");
    // #N/A, #DIV/0! and their like are a spreadsheet's errors, in a row that must not vanish.
    size_t capitals = *line == '#' ? strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    const char *after = line + (capitals ? 1 + capitals : 0);
    if (capitals && (*after == '!' || *after == '?' || strncmp(after, "/0!", 3) == 0 ||
                     strncmp(line, "#N/A", 4) == 0))
        return false;
    return !*line || *line == '#' || *line == '%' || strncmp(line, "//", 2) == 0;
}

// A title without its unit, case and punctuation: "Pos_X (mm)" is "posx" in "mm".
typedef struct name {
    char key[SK_TITLE_SIZE], unit[16];
} name;

static void keep_letters(char *out, size_t size, const char *text, const char *end) {
    for (size_t used = 0; text < end && used + 1 < size; text++)
        if (isalnum((unsigned char)*text) || *text & 0x80)
            out[used++] = (char)tolower((unsigned char)*text);
}

static name name_of(const char *title) {
    static const char *const units[] = {"m", "cm", "mm", "um", "km", "px", "deg", "rad", "s"};
    const char *end = title + strlen(title), *unit = title + strcspn(title, "([/"),
               *bar = strrchr(title, '_');
    for (size_t i = 0; unit == end && bar && bar > title && i < SK_COUNT(units); i++)
        if (strcasecmp(bar + 1, units[i]) == 0) unit = bar;
    name name = {{0}, {0}};
    keep_letters(name.key, sizeof name.key, title, unit);
    keep_letters(name.unit, sizeof name.unit, unit, end);
    return name;
}

static skein_status read_mapping(sk_layout *layout, const char *columns, skein_error *error) {
    for (const char *entry = columns; entry && *entry; entry += *entry == ',') {
        char text[2 * SK_TITLE_SIZE];
        size_t length = strcspn(entry, ","), role = 0;
        snprintf(text, sizeof text, "%.*s", (int)length, entry);
        entry += length;
        char *value = strchr(text, '=');
        if (!value || !*sk_trim(value + 1))
            return sk_fail(error, SKEIN_INVALID, "columns: '%s' should be like x=3 or id=track",
                           text);
        *value++ = 0;
        sk_guess guess = {.typed = sk_trim(text)};
        for (;
             role < layout->role_count && strcasecmp(guess.typed, sk_role_name(layout, role)) != 0;
             role++)
            sk_guess_offer(&guess, sk_role_name(layout, role));
        if (role == layout->role_count)
            return sk_fail(error, SKEIN_INVALID,
                           "columns: '%s' is not id, x, y, z, vx, vy, vz, heading, frame, species "
                           "or a field of the model%s",
                           guess.typed, sk_guess_hint(&guess));
        sk_source *source = &layout->sources[role];
        snprintf(source->asked, sizeof source->asked, "%s", sk_trim(value));
        if (strspn(source->asked, "0123456789") < strlen(source->asked)) continue;
        source->column = strtoul(source->asked, NULL, 10);
        if (!source->column || source->column > SK_MOST_CELLS)
            return sk_fail(error, SKEIN_INVALID, "columns: %s=%s, but columns count from 1 to %d",
                           guess.typed, source->asked, SK_MOST_CELLS);
    }
    return SKEIN_OK;
}

static skein_status read_sample(sk_layout *layout, sk_text *text, skein_error *error) {
    for (size_t i = 0; i < SK_SAMPLE_LINES && layout->sample.count < SAMPLE_BYTES; i++) {
        char *line;
        SKEIN_TRY(sk_text_read(text, &line, error));
        if (!line) break;
        if (!sk_append(text->allocator, &layout->sample, line, strlen(line) + 1))
            return sk_no_memory(error, "a table");
    }
    return SKEIN_OK;
}

// NULL starts; NULL comes after the last.
static const char *line_after(const sk_layout *layout, const char *line) {
    line = line ? line + strlen(line) + 1 : layout->sample.items;
    return line && line < layout->sample.items + layout->sample.count ? line : NULL;
}

static size_t count_numbers(const sk_cells *cells) {
    size_t count = 0;
    for (size_t i = 0; i < cells->starts.count; i++)
        count += sk_read_numeral(sk_cell_text(cells, i), 0).kind == SK_NUMBER;
    return count;
}

static char choose_delimiter(const sk_layout *layout, sk_cells *cells) {
    char best = ',';
    size_t most = 0;
    for (const char *delimiter = "\t;,| "; *delimiter; delimiter++) {
        size_t numbers = 0;
        for (const char *line = NULL; (line = line_after(layout, line));)
            if (!sk_is_remark(line) && sk_cells_split(cells, line, *delimiter, true) &&
                cells->starts.count > 1)
                numbers += count_numbers(cells);
        if (numbers > most) best = *delimiter;
        most = SK_MAX(most, numbers);
    }
    return best;
}

// The first column with this title, counted from 1, or 0. `twin` is set to a second one.
static size_t find_title(const sk_cells *cells, const char *title, bool exact, size_t *twin) {
    size_t found = 0;
    name wanted = name_of(title);
    for (size_t i = cells->starts.count; i-- > 0;) {
        const char *cell = sk_cell_text(cells, i);
        if (exact ? strcmp(cell, title) != 0
                  : !*wanted.key || strcmp(name_of(cell).key, wanted.key) != 0)
            continue;
        *twin = found;
        found = i + 1;
    }
    return found;
}

static size_t find_role(const sk_layout *layout, const sk_cells *cells, size_t role, size_t *twin) {
    const sk_source *source = &layout->sources[role];
    size_t found = source->column;
    if (!found && *source->asked) found = find_title(cells, source->asked, true, twin);
    if (found || *source->asked)
        return found ? found : find_title(cells, source->asked, false, twin);
    if (role >= SK_OWN) return find_title(cells, sk_role_name(layout, role), false, twin);
    for (const char *const *alias = aliases[role]; !found && *alias; alias++)
        found = find_title(cells, *alias, false, twin);
    return found;
}

static bool is_header(const sk_layout *layout, const sk_cells *cells, bool remark) {
    for (size_t role = SK_X, twin; role <= SK_Y; role++) {
        size_t column = find_role(layout, cells, role, &twin);
        if (!column || column > cells->starts.count ||
            sk_read_numeral(sk_cell_text(cells, column - 1), 0).kind != SK_WORDS)
            return false;
        if (layout->sources[role].column && (remark || count_numbers(cells)))
            return false; // any words would pass
    }
    return true;
}

// Splits a line if it is a header. One in a comment may be spaced otherwise than the data.
static bool split_header(const sk_layout *layout, sk_cells *cells, const char *line) {
    bool remark = sk_is_remark(line);
    const char *text = line + strspn(line, " #%/"),
               delimiters[] = {layout->delimiter, ' ', ',', ';', '\t'};
    for (size_t i = 0; i < (remark || !line_after(layout, line) ? sizeof delimiters : 1); i++)
        if (sk_cells_split(cells, remark ? text : line, delimiters[i], true) &&
            is_header(layout, cells, remark))
            return true;
    return false;
}

static bool is_data(const sk_layout *layout, sk_cells *cells, const char *line) {
    return !sk_is_remark(line) && sk_cells_split(cells, line, layout->delimiter, true) &&
           count_numbers(cells) >= 2;
}

static bool is_degrees(const char *title) {
    const char *const words[] = {"lon",       "lat",      "long",         "lng",
                                 "longitude", "latitude", "locationlong", "locationlat"};
    for (size_t i = 0; i < SK_COUNT(words); i++)
        if (strcmp(name_of(title).key, words[i]) == 0) return true;
    return false;
}

static skein_status refuse_degrees(const sk_text *text, const char *title, skein_error *error) {
    return sk_fail(
        error, SKEIN_INVALID,
        "%s: '%s' is in degrees of longitude or latitude, which need projecting to metres first",
        text->name, title);
}

static skein_status explain_no_header(const sk_layout *layout, const sk_text *text, sk_cells *cells,
                                      const char *above_data, skein_error *error) {
    if (!above_data)
        return sk_fail(error, SKEIN_INVALID, "%s has %s", text->name,
                       layout->sample.count
                           ? "no header: say which columns to use, as in --columns id=1,x=2,y=3"
                           : "nothing in it");
    sk_cells_split(cells, above_data, layout->delimiter, true);
    size_t twin, role = find_role(layout, cells, SK_X, &twin) ? SK_Y : SK_X;
    sk_guess guess = {.typed = *layout->sources[role].asked ? layout->sources[role].asked
                                                            : sk_role_name(layout, role)};
    for (size_t i = 0; i < cells->starts.count; i++) {
        if (is_degrees(sk_cell_text(cells, i)))
            return refuse_degrees(text, sk_cell_text(cells, i), error);
        sk_guess_offer(&guess, sk_cell_text(cells, i));
    }
    return sk_fail(
        error, SKEIN_INVALID,
        "%s has no column '%s' in \"%.150s\": name the right one with --columns %s=NAME%s",
        text->name, guess.typed, above_data, sk_role_name(layout, role), sk_guess_hint(&guess));
}

static bool is_asked_for(const sk_layout *layout, size_t column) {
    for (size_t role = 0; role < layout->role_count; role++)
        if (*layout->sources[role].asked && layout->sources[role].column == column) return true;
    return false;
}

static skein_status bind_role(sk_layout *layout, const sk_text *text, const sk_cells *cells,
                              size_t role, skein_error *error) {
    sk_source *source = &layout->sources[role];
    size_t twin = 0, column = find_role(layout, cells, role, &twin);
    if (!*source->asked && is_asked_for(layout, column))
        return SKEIN_OK; // the user gave it another role
    if (twin)
        return sk_fail(
            error, SKEIN_INVALID,
            "%s, line %zu: columns %zu and %zu could both be %s; choose with --columns %s=%zu",
            text->name, layout->header_line, column, twin, sk_role_name(layout, role),
            sk_role_name(layout, role), column);
    if (!column && *source->asked) {
        sk_guess guess = {.typed = source->asked};
        for (size_t i = 0; i < cells->starts.count; i++)
            sk_guess_offer(&guess, sk_cell_text(cells, i));
        return sk_fail(error, SKEIN_INVALID, "%s has no column '%s'%s", text->name, source->asked,
                       sk_guess_hint(&guess));
    }
    source->column = column;
    if (!column || column > cells->starts.count) return SKEIN_OK;
    snprintf(source->title, sizeof source->title, "%s", sk_cell_text(cells, column - 1));
    memcpy(source->unit, name_of(source->title).unit, sizeof source->unit);
    return (role == SK_X || role == SK_Y) && is_degrees(source->title)
               ? refuse_degrees(text, source->title, error)
               : SKEIN_OK;
}

static skein_status bind_roles(sk_layout *layout, const sk_text *text, const sk_cells *cells,
                               skein_error *error) {
    for (int asked = 1; asked >= 0; asked--)
        for (size_t role = 0; role < layout->role_count; role++)
            if ((*layout->sources[role].asked != 0) == asked)
                SKEIN_TRY(bind_role(layout, text, cells, role, error));
    const sk_source *x = &layout->sources[SK_X], *y = &layout->sources[SK_Y];
    if (!x->column || !y->column)
        return sk_fail(error, SKEIN_INVALID, "%s: --columns leaves no column for %s", text->name,
                       x->column ? "y" : "x");
    for (const sk_source *other = y; other <= &layout->sources[SK_Z]; other++)
        if (*x->unit && *other->unit && strcmp(x->unit, other->unit) != 0)
            return sk_fail(error, SKEIN_INVALID,
                           "%s, line %zu: '%s' and '%s' are in different units", text->name,
                           layout->header_line, x->title, other->title);
    return SKEIN_OK;
}

skein_status sk_find_layout(sk_layout *layout, sk_text *text, sk_cells *cells, const char *columns,
                            skein_error *error) {
    SKEIN_TRY(read_mapping(layout, columns, error));
    SKEIN_TRY(read_sample(layout, text, error));
    layout->delimiter = choose_delimiter(layout, cells);
    const char *header = NULL, *above_data = NULL;
    size_t number = 1;
    for (const char *line = NULL; (line = line_after(layout, line)); number++) {
        if (split_header(layout, cells, line)) {
            header = line;
            layout->header_line = number;
        } else if (is_data(layout, cells, line)) {
            if (header) break;
            if (!layout->first_line) layout->first_line = number;
        } else if (!layout->first_line && !sk_is_remark(line)) {
            above_data = line;
        }
    }
    if (cells->out_of_memory) return sk_no_memory(error, "a table");
    bool by_position = layout->sources[SK_X].column && layout->sources[SK_Y].column;
    if (!header && !by_position) return explain_no_header(layout, text, cells, above_data, error);
    if (header)
        split_header(layout, cells, header);
    else
        cells->starts.count = 0;
    layout->first_line = header ? layout->header_line + 1 : SK_MAX(layout->first_line, 1);
    layout->width = cells->starts.count;
    return bind_roles(layout, text, cells, error);
}
