// Reading a table's rows, and keeping those of one frame and its two neighbours.
#include "input/agent_file.h"
#include "base/hash.h"
#include "base/spelling.h"
#include "text/number.h"

#include <strings.h>

enum { FRAMES_LISTED = 8, MOST_ROWS = INT32_MAX };

typedef struct reader {
    sk_tracks tracks;
    sk_text text;
    sk_cells cells;
    size_t line, open_bytes; // where the row began, and its length so far if a quote is open
    bool has_frame;
    double frames[FRAMES_LISTED],
        last_frame; // the lowest that were seen, ascending, and the highest
    size_t frame_count;
    size_t first_point, first_comma; // the lines of the first numbers with these decimal marks
    bool commas_are_decimal;
    char doubt[200]; // the first number whose comma could also group thousands
} reader;

void sk_remark(const sk_table_request *request, const char *format, ...) {
    skein_error remark;
    va_list arguments;
    va_start(arguments, format);
    sk_error_vset(&remark, SKEIN_OK, format, arguments);
    va_end(arguments);
    if (request->notify && sk_is_root(request->ranks))
        request->notify(remark.message, request->data);
}

static skein_status at_cell(const reader *reader, size_t role, skein_error *error) {
    const sk_source *source = &reader->tracks.layout.sources[role];
    sk_error_prefix(error, "%s, line %zu, column %zu (%s): ", reader->text.name, reader->line,
                    source->column,
                    *source->title ? source->title : sk_role_name(&reader->tracks.layout, role));
    return SKEIN_INVALID;
}

static skein_status read_species(const reader *reader, const char *text, double *value,
                                 skein_error *error) {
    const sk_table_request *request = reader->tracks.request;
    sk_guess guess = {.typed = text};
    char all[300] = "";
    for (size_t i = 0; i < request->species_count; i++) {
        *value = (double)i;
        if (strcasecmp(text, request->species_names[i]) == 0 ||
            sk_read_numeral(text, 0).value == *value)
            return SKEIN_OK;
        sk_guess_offer(&guess, request->species_names[i]);
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", i ? ", " : "",
                 request->species_names[i]);
    }
    sk_error_set(error, SKEIN_INVALID, "'%.40s' is none of %s%s", text, all, sk_guess_hint(&guess));
    return at_cell(reader, SK_SPECIES, error);
}

static skein_status note_mark(reader *reader, size_t role, sk_numeral numeral, const char *text,
                              skein_error *error) {
    size_t *first = numeral.mark == '.' ? &reader->first_point : &reader->first_comma;
    if (!*first) *first = reader->line;
    if (reader->first_point && reader->first_comma) {
        sk_error_set(error, SKEIN_INVALID,
                     "'%.40s' has one decimal mark, and line %zu the other; say which it is with "
                     "--decimal point or comma",
                     text, SK_MIN(reader->first_point, reader->first_comma));
        return at_cell(reader, role, error);
    }
    if (numeral.mark != ',') return SKEIN_OK;
    reader->commas_are_decimal |= !numeral.doubtful || reader->tracks.layout.delimiter == ';';
    if (!*reader->doubt)
        snprintf(reader->doubt, sizeof reader->doubt, "line %zu, column %zu: '%.40s'", reader->line,
                 reader->tracks.layout.sources[role].column, text);
    return SKEIN_OK;
}

static skein_status read_cell(reader *reader, size_t role, double *value, skein_error *error) {
    size_t column = reader->tracks.layout.sources[role].column;
    *value = NAN;
    if (!column) return SKEIN_OK;
    if (column > reader->cells.starts.count) {
        sk_error_set(error, SKEIN_INVALID, "the row has only %zu cells",
                     reader->cells.starts.count);
        return at_cell(reader, role, error);
    }
    const char *text = sk_cell_text(&reader->cells, column - 1);
    if (role == SK_SPECIES) return read_species(reader, text, value, error);
    sk_numeral numeral = sk_read_numeral(text, reader->tracks.request->desc.decimal);
    *value = numeral.value;
    if (numeral.kind == SK_WORDS)
        sk_error_set(error, SKEIN_INVALID, "'%.40s' is not a finite number%s", text,
                     strchr(text, '.') && strchr(text, ',')
                         ? "; if its digits are grouped, give --decimal point or comma"
                         : "");
    else if (role == SK_ID && numeral.kind == SK_NUMBER &&
             (*value < 0 || *value > SK_MOST_ID || *value != floor(*value)))
        sk_error_set(error, SKEIN_INVALID,
                     "'%.40s' is no id: ids are whole numbers from 0 to 2^53 - 1", text);
    else
        return numeral.mark ? note_mark(reader, role, numeral, text, error) : SKEIN_OK;
    return at_cell(reader, role, error);
}

static void note_frame(reader *reader, double frame) {
    reader->last_frame = reader->frame_count ? fmax(reader->last_frame, frame) : frame;
    size_t place = 0;
    while (place < reader->frame_count && reader->frames[place] < frame) place++;
    if (place == FRAMES_LISTED || (place < reader->frame_count && reader->frames[place] == frame))
        return;
    reader->frame_count = SK_MIN(reader->frame_count + 1, FRAMES_LISTED);
    memmove(reader->frames + place + 1, reader->frames + place,
            (reader->frame_count - 1 - place) * sizeof frame);
    reader->frames[place] = frame;
}

// Where a row of this frame goes; NULL if it is of no use.
static sk_agents *shelf_for(reader *reader, double frame) {
    sk_tracks *tracks = &reader->tracks;
    if (!tracks->layout.sources[SK_FRAME].column) return tracks->agents;
    tracks->skipped += isnan(frame);
    if (isnan(frame)) return NULL;
    note_frame(reader, frame);
    if (!reader->has_frame) tracks->frame = frame;
    reader->has_frame = true;
    if (frame == tracks->frame) return tracks->agents;
    size_t side = frame < tracks->frame;
    double distance = fabs(frame - tracks->frame),
           nearest = fabs(tracks->beside_frame[side] - tracks->frame);
    if (!tracks->derives || distance > nearest) return NULL;
    if (distance < nearest)
        tracks->beside[side].count = tracks->beside[side].total = tracks->beside[side].rows.count =
            0;
    tracks->beside_frame[side] = frame;
    return &tracks->beside[side];
}

static skein_status read_row(reader *reader, skein_error *error) {
    sk_tracks *tracks = &reader->tracks;
    const sk_layout *layout = &tracks->layout;
    size_t filled = sk_cells_filled(&reader->cells);
    if (!filled) return SKEIN_OK;
    if (reader->cells.starts.count > SK_MOST_CELLS)
        return sk_fail(error, SKEIN_LIMIT, "%s, line %zu: a row has at most %d cells",
                       reader->text.name, reader->line, SK_MOST_CELLS);
    // Between blanks an empty cell cannot be seen, so a short row may have shifted.
    if (layout->width &&
        (filled > layout->width || (layout->delimiter == ' ' && filled < layout->width)))
        return sk_fail(error, SKEIN_INVALID,
                       "%s, line %zu: the row has %zu cells, but the header on line %zu has %zu",
                       reader->text.name, reader->line, filled, layout->header_line, layout->width);
    double frame;
    SKEIN_TRY(read_cell(reader, SK_FRAME, &frame, error));
    sk_agents *shelf = shelf_for(reader, frame);
    if (!shelf) return SKEIN_OK;
    if (shelf->count == MOST_ROWS)
        return sk_fail(error, SKEIN_LIMIT, "%s has more than %d agents", reader->text.name,
                       MOST_ROWS);
    if (!sk_reserve(shelf->allocator, shelf->rows, shelf->rows.count + shelf->width))
        return sk_no_memory(error, "the table's agents");
    double *row = shelf->rows.items + shelf->rows.count;
    row[0] = (double)reader->line;
    bool complete = true;
    for (size_t role = 0; role < layout->role_count; role++) {
        if (!shelf->places[role]) continue;
        SKEIN_TRY(read_cell(reader, role, &row[shelf->places[role]], error));
        complete &=
            role > SK_Z || !layout->sources[role].column || !isnan(row[shelf->places[role]]);
    }
    tracks->skipped += !complete && shelf == tracks->agents;
    if (!complete) return SKEIN_OK;
    double *id = &row[shelf->places[SK_ID]];
    if (isnan(*id)) *id = (double)shelf->total; // the table has no ids
    shelf->total++;
    const skein_ranks *ranks = tracks->request->ranks;
    if (ranks && sk_mix((uint64_t)*id) % ranks->count != ranks->rank) return SKEIN_OK;
    shelf->count++;
    shelf->rows.count += shelf->width;
    return SKEIN_OK;
}

// A line with the header's shape may be a row whose label starts with '#', or a row that was put
// out of use. Only where that first cell is not read, and has no blank after its mark, is it a row.
static bool is_comment(reader *reader, const char *line) {
    sk_tracks *tracks = &reader->tracks;
    if (!sk_is_remark(line)) return false;
    if (!sk_cells_split(&reader->cells, line, tracks->layout.delimiter, true) ||
        reader->cells.starts.count != tracks->layout.width)
        return true;
    bool labelled = !strstr(line, "# ") && !strstr(line, "% ") && !strstr(line, "// ");
    for (size_t role = 0; role < tracks->layout.role_count; role++) {
        size_t column = tracks->layout.sources[role].column;
        labelled &= column != 1;
        if ((role == SK_X || role == SK_Y) && column > 1 &&
            (column > tracks->layout.width ||
             sk_read_numeral(sk_cell_text(&reader->cells, column - 1), 0).kind != SK_NUMBER))
            return true;
    }
    tracks->commented += !labelled;
    return !labelled;
}

static skein_status read_line(reader *reader, const char *line, size_t number, skein_error *error) {
    if (number < reader->tracks.layout.first_line ||
        (!reader->open_bytes && is_comment(reader, line)))
        return SKEIN_OK;
    if (!reader->open_bytes) reader->line = number;
    if (!sk_cells_split(&reader->cells, line, reader->tracks.layout.delimiter, false))
        return sk_no_memory(error, "a row");
    reader->open_bytes = reader->cells.whole ? 0 : reader->open_bytes + strlen(line) + 1;
    return reader->cells.whole ? read_row(reader, error) : SKEIN_OK;
}

static skein_status read_rows(reader *reader, skein_error *error) {
    const sk_bytes *sample = &reader->tracks.layout.sample;
    for (size_t at = 0, number = 1; at < sample->count; at += strlen(sample->items + at) + 1)
        SKEIN_TRY(read_line(reader, sample->items + at, number++, error));
    while (reader->open_bytes <= SK_LONGEST_LINE) {
        char *line;
        SKEIN_TRY(sk_text_read(&reader->text, &line, error));
        if (!line) break;
        SKEIN_TRY(read_line(reader, line, reader->text.number, error));
    }
    if (reader->open_bytes)
        return sk_fail(error, SKEIN_INVALID, "%s, line %zu: a quote is never closed",
                       reader->text.name, reader->line);
    if (*reader->doubt && !reader->commas_are_decimal && !reader->tracks.request->desc.decimal)
        return sk_fail(
            error, SKEIN_INVALID,
            "%s, %s may have a decimal comma or grouped thousands; give --decimal comma or point",
            reader->text.name, reader->doubt);
    return SKEIN_OK;
}

static skein_status check_frame(const reader *reader, skein_error *error) {
    const skein_table_desc *desc = &reader->tracks.request->desc;
    if (desc->has_frame ? reader->tracks.agents->total + reader->tracks.skipped
                        : reader->frame_count <= 1)
        return SKEIN_OK;
    char list[300] = "";
    for (size_t i = 0; i < reader->frame_count; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%.15g", i ? ", " : "",
                 reader->frames[i]);
    if (reader->frame_count && reader->last_frame > reader->frames[reader->frame_count - 1])
        snprintf(list + strlen(list), sizeof list - strlen(list), " ... %.15g", reader->last_frame);
    if (desc->has_frame)
        return sk_fail(error, SKEIN_INVALID, "%s has no frame %.15g; its frames are %s",
                       reader->text.name, desc->frame, list);
    return sk_fail(error, SKEIN_INVALID, "%s has the frames %s; choose one with --frame",
                   reader->text.name, list);
}

// Drops the columns that this model has no use for, and gives the others their places in a row.
static skein_status choose_roles(sk_tracks *tracks, skein_error *error) {
    const sk_table_request *request = tracks->request;
    sk_source *sources = tracks->layout.sources;
    sk_agents *agents = tracks->agents;
    if (request->desc.has_frame && !sources[SK_FRAME].column)
        return sk_fail(error, SKEIN_INVALID,
                       "%s has no column of frames; name it with --columns frame=NAME",
                       agents->name);
    if (request->dim == 3 && !sources[SK_Z].column)
        return sk_fail(error, SKEIN_INVALID,
                       "%s has no z column, which a model in 3D needs; or give --set dim=2",
                       agents->name);
    if (request->dim == 2 && sources[SK_Z].column)
        sk_remark(request, "%s: the model is in 2D, and ignores z", agents->name);
    size_t velocities = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        if (axis >= request->dim) sources[SK_X + axis].column = 0;
        if (axis >= request->dim || !request->wants_velocity) sources[SK_VX + axis].column = 0;
        velocities += sources[SK_VX + axis].column != 0;
    }
    for (size_t role = SK_VX; velocities && role < SK_VX + request->dim; role++)
        if (!sources[role].column)
            return sk_fail(error, SKEIN_INVALID, "%s has part of a velocity, but no column %s",
                           agents->name, sk_role_name(&tracks->layout, role));
    if (velocities || !request->wants_velocity || request->dim == 3) sources[SK_HEADING].column = 0;
    if (request->species_count < 2) sources[SK_SPECIES].column = 0;
    tracks->derives = request->wants_velocity && !velocities && !sources[SK_HEADING].column &&
                      sources[SK_ID].column && request->desc.has_frame;
    agents->width = 1;
    for (size_t role = 0; role < tracks->layout.role_count; role++) {
        bool made = role == SK_ID ||
                    (request->wants_velocity && role >= SK_VX && role < SK_VX + request->dim);
        if (made || (sources[role].column && role != SK_FRAME))
            agents->places[role] = agents->width++;
    }
    tracks->beside[0] = tracks->beside[1] = *agents;
    return SKEIN_OK;
}

static skein_status read_table(reader *reader, const skein_allocator *allocator,
                               skein_error *error) {
    sk_tracks *tracks = &reader->tracks;
    if (tracks->request->ranks && strcmp(tracks->request->desc.path, "-") == 0)
        return sk_fail(error, SKEIN_INVALID, "ranks cannot share standard input: name a file");
    SKEIN_TRY(sk_text_open(&reader->text, allocator, tracks->request->desc.path, error));
    tracks->agents->name = reader->text.name;
    SKEIN_TRY(sk_find_layout(&tracks->layout, &reader->text, &reader->cells,
                             tracks->request->desc.columns, error));
    SKEIN_TRY(choose_roles(tracks, error));
    SKEIN_TRY(read_rows(reader, error));
    SKEIN_TRY(check_frame(reader, error));
    return sk_tracks_finish(tracks, error);
}

skein_status sk_read_agents(sk_agents *agents, const skein_allocator *allocator,
                            const sk_table_request *request, skein_error *error) {
    *agents = (sk_agents){.allocator = allocator};
    reader *reader = sk_new(allocator, sizeof *reader);
    if (!reader) return sk_no_memory(error, "a table");
    reader->cells.allocator = allocator;
    reader->has_frame = request->desc.has_frame;
    reader->tracks = (sk_tracks){
        .request = request,
        .agents = agents,
        .frame = request->desc.frame,
        .beside_frame = {HUGE_VAL, -HUGE_VAL},
        .layout = {.own_names = request->own_names, .role_count = SK_OWN + request->own_count}};
    locale_t locale = sk_locale_enter();
    skein_status status = read_table(reader, allocator, error);
    sk_locale_leave(locale);
    sk_agents_release(&reader->tracks.beside[0]);
    sk_agents_release(&reader->tracks.beside[1]);
    sk_release(allocator, reader->tracks.layout.sample);
    sk_cells_release(&reader->cells);
    sk_text_close(&reader->text);
    sk_delete(allocator, reader, sizeof *reader);
    return status;
}

void sk_agents_release(sk_agents *agents) {
    sk_release(agents->allocator, agents->rows);
    sk_release(agents->allocator, agents->order);
}
