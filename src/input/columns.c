// Giving roles to a table's columns, by the user's mapping and by their titles.
#include "input/columns.h"
#include "base/spelling.h"

#include <stdlib.h>
#include <strings.h>

// For each role: its own name, and then the keys of other titles for it, the likeliest first.
static const char *const aliases[SK_OWN][9] = {
    {"id", "agentid", "agent", "trackid", "track", "particle", "individual", "who"},
    {"x", "posx", "positionx", "xpos", "xposition", "centroidx", "xcor"},
    {"y", "posy", "positiony", "ypos", "yposition", "centroidy", "ycor"},
    {"z", "posz", "positionz", "zpos", "zposition", "centroidz", "zcor"},
    {"vx", "velx", "velocityx", "xvel", "xvelocity"},
    {"vy", "vely", "velocityy", "yvel", "yvelocity"},
    {"vz", "velz", "velocityz", "zvel", "zvelocity"},
    {"heading", "theta", "angle", "orientation"},
    {"frame", "step", "framenumber", "frameid", "t", "time", "frameidx", "frameindex"},
    {"species"},
};

// Titles for what stays the same from frame to frame. Beside one of these, a tracker's `id` is that
// of a single detection.
static const char *const track_aliases[] = {"trackid", "track", "particle", "individual", NULL};

// The first two columns that match a title, counted from 1; 0 where there are fewer.
typedef struct matches {
    size_t first;
    size_t second;
} matches;

const char *sk_role_name(const sk_columns *columns, size_t role) {
    return role < SK_OWN ? aliases[role][0] : columns->own_names[role - SK_OWN];
}

bool sk_is_title_of(const sk_columns *columns, size_t role, const char *title) {
    sk_title parsed = sk_title_parse(title);
    if (role >= SK_OWN)
        return strcmp(parsed.key, sk_title_parse(sk_role_name(columns, role)).key) == 0;
    for (const char *const *alias = aliases[role]; *alias; alias++)
        if (strcmp(parsed.key, *alias) == 0) return true;
    return false;
}

size_t sk_role_of_column(const sk_columns *columns, size_t column) {
    for (size_t role = 0; role < columns->role_count; role++)
        if (columns->sources[role].column == column) return role;
    return SK_MOST_ROLES;
}

// ---- The user's mapping ----

static skein_status find_role_named(const sk_columns *columns, const char *name, size_t *role,
                                    skein_error *error) {
    sk_guess guess = {.typed = name};
    for (*role = 0; *role < columns->role_count; ++*role) {
        if (strcasecmp(name, sk_role_name(columns, *role)) == 0) return SKEIN_OK;
        sk_guess_offer(&guess, sk_role_name(columns, *role));
    }
    return sk_fail(error, SKEIN_INVALID,
                   "columns: '%s' is not id, x, y, z, vx, vy, vz, heading, frame, species or a "
                   "field of the model%s",
                   name, sk_guess_hint(&guess));
}

static skein_status read_mapping_entry(sk_columns *columns, char *entry, skein_error *error) {
    char *equals = strchr(entry, '=');
    const char *value = equals ? sk_trim(equals + 1) : "";
    if (!*value)
        return sk_fail(error, SKEIN_INVALID, "columns: '%s' should be like x=3 or id=track", entry);
    *equals = 0;
    size_t role;
    SKEIN_TRY(find_role_named(columns, sk_trim(entry), &role, error));
    sk_source *source = &columns->sources[role];
    snprintf(source->mapped, sizeof source->mapped, "%s", value);
    bool is_position = !value[strspn(value, "0123456789")];
    source->mapped_column = is_position ? strtoul(value, NULL, 10) : 0;
    if (is_position && (!source->mapped_column || source->mapped_column > SK_MOST_CELLS))
        return sk_fail(error, SKEIN_INVALID, "columns: %s=%s, but columns count from 1 to %d",
                       sk_role_name(columns, role), value, SK_MOST_CELLS);
    return SKEIN_OK;
}

skein_status sk_columns_read_mapping(sk_columns *columns, const char *mapping, skein_error *error) {
    while (mapping && *mapping) {
        char entry[2 * SK_TITLE_SIZE];
        size_t length = strcspn(mapping, ",");
        snprintf(entry, sizeof entry, "%.*s", (int)length, mapping);
        SKEIN_TRY(read_mapping_entry(columns, entry, error));
        mapping += mapping[length] ? length + 1 : length;
    }
    return SKEIN_OK;
}

// ---- Finding titles ----

static void add_match(matches *found, size_t column) {
    if (!found->first)
        found->first = column;
    else if (!found->second)
        found->second = column;
}

// Ignores case, punctuation and units.
static matches find_like(const sk_cells *header, const char *title) {
    matches found = {0};
    sk_title wanted = sk_title_parse(title);
    if (!*wanted.key) return found;
    for (size_t i = 0; i < sk_cell_count(header); i++)
        if (strcmp(sk_title_parse(sk_cell_text(header, i)).key, wanted.key) == 0)
            add_match(&found, i + 1);
    return found;
}

static matches find_mapped(const sk_source *source, const sk_cells *header) {
    matches found = {source->mapped_column};
    if (found.first) return found;
    for (size_t i = 0; i < sk_cell_count(header); i++)
        if (strcmp(sk_cell_text(header, i), source->mapped) == 0) add_match(&found, i + 1);
    return found.first ? found : find_like(header, source->mapped);
}

static bool is_own_field(const sk_columns *columns, const char *title) {
    for (size_t role = SK_OWN; role < columns->role_count; role++)
        if (sk_is_title_of(columns, role, title)) return true;
    return false;
}

// A model's field called `track` or `time`, which --out writes, is not the id or the frame.
static matches find_alias(const sk_columns *columns, const sk_cells *header, size_t role,
                          const char *const *keys) {
    for (; *keys; keys++) {
        if ((role == SK_ID || role == SK_FRAME) && is_own_field(columns, *keys)) continue;
        matches found = find_like(header, *keys);
        if (found.first) return found;
    }
    return (matches){0};
}

// A pose tracker's table of a single body part has titles such as "head.x".
static matches find_only_body_part(const sk_columns *columns, const sk_cells *header, size_t role) {
    matches found = {0};
    for (size_t i = 0; i < sk_cell_count(header); i++) {
        const char *title = sk_cell_text(header, i);
        const char *dot = strrchr(title, '.');
        if (dot && strcasecmp(dot + 1, aliases[role][0]) == 0 &&
            !sk_is_title_of(columns, role - SK_X + SK_VX, title))
            add_match(&found, i + 1);
    }
    return found.second ? (matches){0} : found;
}

// To a tracker, `orientation` is the heading. To a zonal model it is also a zone, and a column is
// taken as that only beside the column of another zone.
static bool is_other_orientation(const sk_columns *columns, const sk_cells *header, size_t role) {
    if (!is_own_field(columns, "repulsion") || !sk_is_title_of(columns, role, "orientation"))
        return false;
    bool is_zone = find_like(header, "repulsion").first || find_like(header, "attraction").first;
    return is_zone != (role >= SK_OWN);
}

static matches find_by_title(const sk_columns *columns, const sk_cells *header, size_t role) {
    if (role >= SK_OWN && is_other_orientation(columns, header, role)) return (matches){0};
    if (role >= SK_OWN) return find_like(header, sk_role_name(columns, role));
    matches found = find_alias(columns, header, role, aliases[role]);
    if (is_other_orientation(columns, header, role) &&
        found.first == find_like(header, "orientation").first)
        return (matches){0};
    bool is_coordinate = role >= SK_X && role <= SK_Z;
    return found.first || !is_coordinate ? found : find_only_body_part(columns, header, role);
}

static matches find_role(const sk_columns *columns, const sk_cells *header, size_t role) {
    const sk_source *source = &columns->sources[role];
    return *source->mapped ? find_mapped(source, header) : find_by_title(columns, header, role);
}

size_t sk_columns_find(const sk_columns *columns, const sk_cells *header, size_t role) {
    return find_role(columns, header, role).first;
}

// ---- Telling the header from other lines ----

static size_t rate_header(const sk_cells *cells, void *data) {
    const sk_columns *columns = data;
    for (size_t role = SK_X; role <= SK_Y; role++) {
        size_t column = sk_columns_find(columns, cells, role);
        if (!column || sk_read_numeral(sk_cell_text(cells, column - 1), 0).kind != SK_WORDS)
            return 0;
        // In a column that is given by its position, any words pass for a title.
        if (columns->sources[role].mapped_column && sk_cells_numbers(cells)) return 0;
    }
    size_t rating = SK_WEAK_HEADER;
    for (size_t role = 0; role < columns->role_count; role++) {
        bool by_position = columns->sources[role].mapped_column;
        rating += (by_position ? find_by_title : find_role)(columns, cells, role).first != 0;
    }
    return rating;
}

static bool take_subtitles(const sk_cells *cells, void *data) {
    sk_columns *columns = data;
    if (!sk_is_wording(sk_cell_text(cells, columns->sources[SK_X].column - 1)) ||
        !sk_is_wording(sk_cell_text(cells, columns->sources[SK_Y].column - 1)))
        return false;
    for (size_t role = 0; role < columns->role_count; role++) {
        sk_source *source = &columns->sources[role];
        if (!source->column || *source->unit) continue;
        sk_title subtitle = sk_subtitle_parse(sk_cell_text(cells, source->column - 1));
        memcpy(source->unit, subtitle.unit, sizeof source->unit);
    }
    return true;
}

sk_header_rules sk_columns_header_rules(sk_columns *columns) {
    return (sk_header_rules){
        .least_numbers = 2, .rate = rate_header, .take_subtitles = take_subtitles, .data = columns};
}

// ---- Binding ----

static skein_status bind(sk_columns *columns, const sk_delimited *file, size_t role, matches found,
                         skein_error *error) {
    sk_source *source = &columns->sources[role];
    const char *name = sk_role_name(columns, role);
    if (found.second)
        return sk_fail(error, SKEIN_INVALID,
                       "%s, line %zu: columns %zu and %zu could both be %s; choose with --columns "
                       "%s=%zu",
                       file->text.name, file->header_line, found.first, found.second, name, name,
                       found.first);
    source->column = found.first;
    if (!source->column || !file->header_line) return SKEIN_OK;
    const char *title = sk_cell_text(&file->header, source->column - 1);
    snprintf(source->title, sizeof source->title, "%s", title);
    memcpy(source->unit, sk_title_parse(title).unit, sizeof source->unit);
    return SKEIN_OK;
}

static skein_status bind_mapped(sk_columns *columns, const sk_delimited *file,
                                const sk_cells *header, size_t role, skein_error *error) {
    const sk_source *source = &columns->sources[role];
    matches found = find_mapped(source, header);
    if (found.first) return bind(columns, file, role, found, error);
    if (strcasecmp(source->mapped, "none") == 0) return SKEIN_OK;
    sk_guess guess = {.typed = source->mapped};
    for (size_t i = 0; i < sk_cell_count(header); i++)
        sk_guess_offer(&guess, sk_cell_text(header, i));
    return sk_fail(error, SKEIN_INVALID, "%s has no column '%s' in its header \"%.150s\"%s",
                   file->text.name, source->mapped, file->header_line ? file->header_text : "",
                   sk_guess_hint(&guess));
}

static bool is_mapped_column(const sk_columns *columns, size_t column) {
    for (size_t role = 0; role < columns->role_count; role++)
        if (*columns->sources[role].mapped && columns->sources[role].column == column) return true;
    return false;
}

static skein_status bind_by_title(sk_columns *columns, const sk_delimited *file,
                                  const sk_cells *header, size_t role, skein_error *error) {
    matches found = {0};
    if (role == SK_ID && sk_columns_find(columns, header, SK_FRAME))
        found = find_alias(columns, header, role, track_aliases);
    if (!found.first || is_mapped_column(columns, found.first))
        found = find_by_title(columns, header, role);
    if (is_mapped_column(columns, found.first)) return SKEIN_OK;
    return bind(columns, file, role, found, error);
}

skein_status sk_columns_bind(sk_columns *columns, const sk_delimited *file, skein_error *error) {
    const sk_cells no_titles = {0};
    const sk_cells *header = file->header_line ? &file->header : &no_titles;
    for (size_t role = 0; role < columns->role_count; role++)
        if (*columns->sources[role].mapped)
            SKEIN_TRY(bind_mapped(columns, file, header, role, error));
    for (size_t role = 0; role < columns->role_count; role++)
        if (!*columns->sources[role].mapped)
            SKEIN_TRY(bind_by_title(columns, file, header, role, error));
    for (size_t role = SK_X; role <= SK_Y; role++)
        if (!columns->sources[role].column)
            return sk_fail(error, SKEIN_INVALID, "%s: --columns leaves no column for %s",
                           file->text.name, aliases[role][0]);
    return SKEIN_OK;
}

skein_status sk_columns_check_units(const sk_columns *columns, const sk_delimited *file,
                                    skein_error *error) {
    const sk_source *x = &columns->sources[SK_X];
    for (size_t role = SK_Y; role <= SK_Z; role++) {
        const sk_source *other = &columns->sources[role];
        if (other->column && *x->unit && *other->unit && strcmp(x->unit, other->unit) != 0)
            return sk_fail(error, SKEIN_INVALID,
                           "%s, line %zu: '%s' and '%s' are in different units, %s and %s; convert "
                           "one of them",
                           file->text.name, file->header_line, x->title, other->title, x->unit,
                           other->unit);
    }
    return SKEIN_OK;
}
