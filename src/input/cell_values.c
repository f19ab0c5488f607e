// Reading one cell of a table of agents as a number, an id or a species.
#include "base/spelling.h"
#include "input/agent_reader.h"

#include <strings.h>

// Puts the cell's place before the message in `error`.
static skein_status fail_at_cell(const sk_agent_reader *reader, size_t role, skein_error *error) {
    const sk_source *source = &reader->columns.sources[role];
    sk_error_prefix(error, "%s, line %zu, column %zu (%s): ", reader->file.text.name,
                    reader->file.row_line, source->column,
                    *source->title ? source->title : sk_role_name(&reader->columns, role));
    return SKEIN_INVALID;
}

// A species is given by its name, or by its index.
static skein_status read_species(const sk_agent_reader *reader, const char *text, double *value,
                                 skein_error *error) {
    const sk_table_request *request = reader->request;
    for (size_t i = 0; i < request->species_count; i++) {
        *value = (double)i;
        if (strcasecmp(text, request->species_names[i]) == 0) return SKEIN_OK;
        if (sk_read_numeral(text, 0).value == *value) return SKEIN_OK;
    }
    sk_guess guess = {.typed = text};
    sk_listing all = {0};
    for (size_t i = 0; i < request->species_count; i++) {
        sk_guess_offer(&guess, request->species_names[i]);
        sk_listing_add(&all, "%s", request->species_names[i]);
    }
    sk_error_set(error, SKEIN_INVALID, "'%.40s' is none of %s%s", text, all.text,
                 sk_guess_hint(&guess));
    return fail_at_cell(reader, SK_SPECIES, error);
}

static skein_status read_id_name(sk_agent_reader *reader, const char *text, double *value,
                                 skein_error *error) {
    size_t index;
    if (!sk_id_names_add(&reader->names, text, &index))
        return sk_no_memory(error, "the agents' names");
    *value = -1 - (double)index;
    return SKEIN_OK;
}

static skein_status refuse_words(const sk_agent_reader *reader, size_t role, const char *text,
                                 skein_error *error) {
    size_t marks = 0;
    for (const char *at = text; *at; at++) marks += *at == '.' || *at == ',';
    const char *advice = "correct it, or leave the cell empty";
    if (role == SK_FRAME) advice = "correct it, or give --columns frame=NAME or frame=none";
    if (marks > 1) advice = "if its digits are grouped, give --decimal point or comma";
    sk_error_set(error, SKEIN_INVALID, "'%.40s' is not a finite number; %s", text, advice);
    return fail_at_cell(reader, role, error);
}

static void note_decimal_mark(sk_agent_reader *reader, size_t role, sk_numeral numeral,
                              const char *text) {
    sk_decimal_marks *marks = &reader->marks;
    char *first = numeral.mark == '.' ? marks->first_point : marks->first_comma;
    if (!*first)
        snprintf(first, SK_PLACE_SIZE, "line %zu, column %zu: '%.30s'", reader->file.row_line,
                 reader->columns.sources[role].column, text);
    // Semicolons between cells come from places where the comma is decimal.
    if (numeral.mark == ',' && (!numeral.doubtful || reader->file.delimiter == ';'))
        marks->comma_is_decimal = true;
}

skein_status sk_read_cell(sk_agent_reader *reader, size_t role, double *value, skein_error *error) {
    sk_delimited *file = &reader->file;
    size_t column = reader->columns.sources[role].column;
    *value = NAN;
    if (!column) return SKEIN_OK;
    if (column > sk_delimited_cell_count(file)) {
        sk_error_set(error, SKEIN_INVALID, "the row has only %zu cell(s); complete it or delete it",
                     sk_delimited_cell_count(file));
        return fail_at_cell(reader, role, error);
    }
    size_t cell = column - 1;
    if (role == SK_SPECIES)
        return read_species(reader, sk_delimited_text(file, cell), value, error);
    sk_numeral numeral = sk_delimited_numeral(file, cell, reader->request->desc.decimal);
    if (numeral.kind == SK_GAP) return SKEIN_OK;
    if (numeral.kind == SK_WORDS) {
        const char *text = sk_delimited_text(file, cell);
        bool is_name = role == SK_ID && !sk_is_spreadsheet_error(text);
        return is_name ? read_id_name(reader, text, value, error)
                       : refuse_words(reader, role, text, error);
    }
    *value = numeral.value;
    if (role == SK_ID && (*value < 0 || *value > SK_MOST_ID || *value != floor(*value))) {
        sk_error_set(error, SKEIN_INVALID,
                     "'%.40s' is no id: ids are names, or whole numbers from 0 to 2^53 - 1; "
                     "--columns id=none numbers the rows instead",
                     sk_delimited_text(file, cell));
        return fail_at_cell(reader, role, error);
    }
    if (numeral.mark) note_decimal_mark(reader, role, numeral, sk_delimited_text(file, cell));
    return SKEIN_OK;
}

skein_status sk_check_decimal_marks(const sk_agent_reader *reader, skein_error *error) {
    const sk_decimal_marks *marks = &reader->marks;
    if (!*marks->first_comma || reader->request->desc.decimal) return SKEIN_OK;
    if (*marks->first_point)
        return sk_fail(
            error, SKEIN_INVALID,
            "%s has both decimal marks (%s; %s); say which it is with --decimal point or "
            "comma",
            reader->file.text.name, marks->first_point, marks->first_comma);
    if (marks->comma_is_decimal) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "%s, %s may have a decimal comma or grouped thousands; give --decimal comma or "
                   "point",
                   reader->file.text.name, marks->first_comma);
}
