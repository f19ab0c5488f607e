// A design: a table with a row for each point of a sweep, and a column for each parameter.
#include "sweep/sweep.h"
#include "text/cells.h"

typedef struct design {
    sk_sweep *sweep;
    sk_text text;
    sk_cells cells;
    char delimiter;
    size_t width;
    // By column. NULL for one with no name, as pandas writes.
    sk_factor *factors[SKEIN_MAX_VARIED + 1];
    skein_error nearest; // why the likeliest line so far is no header
    size_t most_known;
} design;

// The first of these that cuts the line in two.
static bool split(design *design, const char *line) {
    for (const char *delimiter = "\t;, "; *delimiter; delimiter++) {
        design->delimiter = *delimiter;
        if (!sk_cells_split(&design->cells, line, *delimiter, true)) return false;
        if (design->cells.starts.count > 1) break;
    }
    return true;
}

static skein_status take_header(design *design, skein_error *error) {
    design->width = sk_cells_filled(&design->cells);
    if (design->width > SKEIN_MAX_VARIED)
        return sk_fail(error, SKEIN_LIMIT, "at most %d parameters can vary", SKEIN_MAX_VARIED);
    for (size_t i = 0; i < design->width; i++) {
        if (!*sk_cell_text(&design->cells, i)) continue;
        SKEIN_TRY(sk_factor_add(design->sweep, sk_cell_text(&design->cells, i), &design->factors[i],
                                error));
        design->factors[i]->in_design = true;
    }
    return SKEIN_OK;
}

// The header is the first line that names parameters and nothing else. numpy puts a '#' before it.
static skein_status seek_header(design *design, const char *line, skein_error *error) {
    if (!split(design, line + strspn(line, "# "))) return sk_no_memory(error, "a design");
    size_t known = 0, unknown = 0, numbers = 0;
    skein_error reason = {0};
    for (size_t i = 0; i < design->cells.starts.count; i++) {
        const char *cell = sk_cell_text(&design->cells, i);
        sk_setting *setting;
        numbers += sk_read_numeral(cell, 0).kind == SK_NUMBER;
        if (*cell)
            ++*(sk_setting_find(design->sweep->probe, cell, &setting, &reason) ? &unknown : &known);
    }
    if (known && !unknown) return take_header(design, error);
    if (numbers && (numbers == unknown || design->most_known) && !known && *line != '#')
        return design->nearest.status
                   ? sk_fail(error, SKEIN_INVALID, "the numbers have no header of parameters: %s",
                             design->nearest.message)
                   : sk_fail(error, SKEIN_INVALID,
                             "the numbers have no header: name their parameters with "
                             "--design-columns A,B");
    if (unknown && known >= design->most_known)
        design->nearest = reason, design->most_known = known;
    return SKEIN_OK;
}

static skein_status take_row(design *design, const char *line, skein_error *error) {
    if (!(design->delimiter ? sk_cells_split(&design->cells, line, design->delimiter, true)
                            : split(design, line)))
        return sk_no_memory(error, "a design");
    size_t filled = sk_cells_filled(&design->cells);
    if (filled && filled != design->width)
        return sk_fail(error, SKEIN_INVALID, "the row has %zu values for %zu columns", filled,
                       design->width);
    for (size_t i = 0; i < filled; i++) {
        char number[SK_NUMBER_SIZE];
        const char *cell = sk_cell_text(&design->cells, i);
        sk_numeral numeral = sk_read_numeral(cell, 0);
        bool decimal_comma = numeral.mark == ',' && design->delimiter == ';';
        if (decimal_comma) sk_put_shortest(number, numeral.value);
        if (design->factors[i])
            SKEIN_TRY(sk_factor_extend(design->sweep, design->factors[i],
                                       decimal_comma ? number : cell, error));
    }
    return SKEIN_OK;
}

static skein_status read_design(design *design, skein_error *error) {
    const skein_sweep_desc *desc = &design->sweep->desc;
    if (desc->design_columns)
        SKEIN_TRY(split(design, desc->design_columns) ? take_header(design, error)
                                                      : sk_no_memory(error, "a design"));
    design->delimiter = 0;
    SKEIN_TRY(sk_text_open(&design->text, design->sweep->allocator, desc->design, error));
    for (;;) {
        char *line;
        SKEIN_TRY(sk_text_read(&design->text, &line, error));
        if (!line) break;
        if (design->width && sk_is_remark(line)) continue;
        skein_status status =
            design->width ? take_row(design, line, error) : seek_header(design, line, error);
        if (status != SKEIN_OK)
            sk_error_prefix(error, "%s, line %zu: ", design->text.name, design->text.number);
        SKEIN_TRY(status);
    }
    return design->sweep->factors->values.count
               ? SKEIN_OK
               : sk_fail(error, SKEIN_INVALID, "%s needs a header of parameters, and rows below it",
                         design->text.name);
}

skein_status sk_design_read(sk_sweep *sweep, skein_error *error) {
    design design = {.sweep = sweep,
                     .cells = {.allocator = sweep->allocator},
                     .text = {.allocator = sweep->allocator}};
    skein_status status = read_design(&design, error);
    sk_cells_release(&design.cells);
    sk_text_close(&design.text);
    return status;
}
