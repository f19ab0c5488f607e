// A design: a table with a row for each point of a sweep, and a column for each parameter.
#include "base/spelling.h"
#include "sweep/sweep.h"
#include "text/delimited.h"
#include "text/title.h"

typedef struct design {
    sk_sweep *sweep;
    sk_delimited file;
    sk_cells given_titles;  // from `design_columns`
    const sk_cells *titles; // those, or else the file's header
    // The column of each of the sweep's factors, counted from 0. The design's are its first
    // factors.
    size_t columns[SKEIN_MAX_VARIED];
    size_t rows;
} design;

// Case, punctuation and a unit do not matter, as in a table of agents. NULL if there is none.
static const sk_setting *setting_titled(skein_sim *prototype, const char *title) {
    const sk_setting *exact = sk_setting_named(prototype, title);
    if (exact) return exact;
    sk_title wanted = sk_title_parse(title);
    for (size_t i = 0; i < prototype->setting_count; i++) {
        const char *name = prototype->settings[i].parameter.field.name;
        if (*wanted.key && strcmp(sk_title_parse(name).key, wanted.key) == 0)
            return &prototype->settings[i];
    }
    return NULL;
}

static const sk_setting *setting_of(const design *design, size_t factor) {
    return sk_setting_named(design->sweep->prototype, design->sweep->factors[factor].name);
}

static bool accepts(const sk_setting *setting, const char *text) {
    sk_setting copy = *setting;
    return sk_setting_read(&copy, text, NULL) == SKEIN_OK;
}

// The header names some parameter, and has no numbers.
static size_t rate_header(const sk_cells *cells, void *data) {
    const design *design = data;
    if (design->sweep->desc.design_columns || sk_cells_numbers(cells)) return 0;
    size_t known = 0;
    for (size_t i = 0; i < sk_cell_count(cells); i++)
        known += setting_titled(design->sweep->prototype, sk_cell_text(cells, i)) != NULL;
    return known ? SK_WEAK_HEADER + known : 0;
}

// A row of units has words or a dash where a number belongs, and no value that a parameter could
// take.
static bool take_subtitles(const sk_cells *cells, void *data) {
    const design *design = data;
    bool has_unit = false;
    for (size_t factor = 0; factor < design->sweep->factor_count; factor++) {
        const sk_setting *setting = setting_of(design, factor);
        const char *cell = sk_cell_text(cells, design->columns[factor]);
        bool is_wording = sk_is_wording(cell) || strcmp(cell, "-") == 0;
        if (accepts(setting, cell)) return false;
        if (!is_wording && sk_read_numeral(cell, 0).kind != SK_GAP) return false;
        if (is_wording && !setting->parameter.choices) has_unit = true;
    }
    return has_unit;
}

static skein_status explain_no_header(const design *design, skein_error *error) {
    const sk_delimited *file = &design->file;
    if (!file->header_text)
        return sk_fail(error, SKEIN_INVALID,
                       "%s has no header: name its parameters with --design-columns A,B",
                       file->text.name);
    size_t column = 0;
    while (!*sk_cell_text(&file->header, column)) column++;
    sk_setting *none;
    sk_setting_find(design->sweep->prototype, sk_cell_text(&file->header, column), &none, error);
    sk_error_prefix(error, "%s names no parameter in \"%.100s\": ", file->text.name,
                    file->header_text);
    return SKEIN_INVALID;
}

// Makes a factor of each column that is titled as a parameter. Each of `design_columns` must be
// one, or empty.
static skein_status add_factors(design *design, skein_error *error) {
    sk_sweep *sweep = design->sweep;
    for (size_t column = 0; column < sk_cell_count(design->titles); column++) {
        const char *title = sk_cell_text(design->titles, column);
        const sk_setting *setting = setting_titled(sweep->prototype, title);
        if (!*title || (!setting && !sweep->desc.design_columns)) continue;
        sk_factor *factor;
        const char *name = setting ? setting->parameter.field.name : title;
        SKEIN_TRY(sk_factor_add(sweep, name, &factor, error));
        factor->in_design = true;
        design->columns[sweep->factor_count - 1] = column;
        if (column == 0)
            design->file.first_column =
                setting_of(design, 0)->parameter.choices ? SK_FIRST_CHOICES : SK_FIRST_READ;
    }
    if (sweep->factor_count) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID, "--design-columns names no parameter");
}

// Blanks separate the titles only if nothing else does.
static void split_given_titles(design *design) {
    const char *text = design->sweep->desc.design_columns;
    const char *delimiter = strpbrk(text, "\t;,|");
    sk_cells_split(&design->given_titles, text, delimiter ? *delimiter : ' ');
}

static skein_status read_header(design *design, skein_error *error) {
    sk_delimited *file = &design->file;
    sk_header_rules rules = {
        .least_numbers = 1, .rate = rate_header, .take_subtitles = take_subtitles, .data = design};
    SKEIN_TRY(sk_delimited_find_header(file, rules, error));
    design->titles = &file->header;
    if (design->sweep->desc.design_columns) {
        split_given_titles(design);
        if (design->given_titles.out_of_memory) return sk_no_memory(error, "a design");
        design->titles = &design->given_titles;
    } else if (!file->header_line) {
        return explain_no_header(design, error);
    }
    skein_status status = add_factors(design, error);
    if (status != SKEIN_OK) sk_error_prefix(error, "%s: ", file->text.name);
    return status;
}

// Other columns, such as notes, are ignored. But one whose title is near a parameter's name, and
// whose value would suit that parameter, is taken for a typing error.
static skein_status check_other_columns(const design *design, sk_listing *unused,
                                        skein_error *error) {
    skein_sim *prototype = design->sweep->prototype;
    for (size_t column = 0; column < sk_cell_count(design->titles); column++) {
        const char *title = sk_cell_text(design->titles, column);
        if (!*title || setting_titled(prototype, title)) continue;
        sk_listing_add(unused, "'%.40s'", title);
        sk_guess guess = {.typed = title};
        for (size_t i = 0; i < prototype->setting_count; i++)
            sk_guess_offer(&guess, prototype->settings[i].parameter.field.name);
        const char *value = sk_cell_text(&design->file.row, column);
        if (guess.nearest && accepts(sk_setting_named(prototype, guess.nearest), value))
            return sk_fail(error, SKEIN_INVALID,
                           "%s: %s has no parameter '%.60s'%s If not, rename or delete the column",
                           design->file.text.name, prototype->model->name, title,
                           sk_guess_hint(&guess));
    }
    return SKEIN_OK;
}

static skein_status read_value(design *design, size_t factor, skein_error *error) {
    sk_sweep *sweep = design->sweep;
    const char *cell = sk_cell_text(&design->file.row, design->columns[factor]);
    skein_type type = setting_of(design, factor)->parameter.field.type;
    sk_numeral numeral = sk_read_numeral(cell, 0);
    // Semicolons between cells show that the comma in 1,500 is decimal, unless it is a count.
    char number[SK_NUMBER_SIZE];
    bool is_whole = type != SKEIN_F32 && type != SKEIN_F64;
    if (is_whole && numeral.doubtful && numeral.mark == '.' && design->file.delimiter == ';')
        return sk_fail(
            error, SKEIN_INVALID,
            "%s is '%.60s', where the point may stand between thousands: write it without one",
            sweep->factors[factor].name, cell);
    if (numeral.mark == ',' && design->file.delimiter == ';' && (!is_whole || sweep->desc.round)) {
        sk_put_shortest(number, numeral.value);
        cell = number;
    }
    return sk_factor_extend(sweep, &sweep->factors[factor], cell, error);
}

static skein_status read_values(design *design, skein_error *error) {
    size_t filled = sk_cells_filled(&design->file.row);
    size_t named = sk_cell_count(design->titles);
    if (filled > named)
        return sk_fail(error, SKEIN_INVALID, "the row has %zu values, but --design-columns has %zu",
                       filled, named);
    for (size_t factor = 0; factor < design->sweep->factor_count; factor++)
        SKEIN_TRY(read_value(design, factor, error));
    return SKEIN_OK;
}

static skein_status read_rows(design *design, sk_listing *unused, skein_error *error) {
    sk_delimited *file = &design->file;
    for (;;) {
        bool found;
        SKEIN_TRY(sk_delimited_next(file, &found, error));
        if (!found) return SKEIN_OK;
        SKEIN_TRY(sk_delimited_check_width(file, error));
        if (!design->rows) SKEIN_TRY(check_other_columns(design, unused, error));
        skein_status status = read_values(design, error);
        if (status != SKEIN_OK) {
            sk_error_prefix(error, "%s, line %zu: ", file->text.name, file->row_line);
            return status;
        }
        design->rows++;
    }
}

static skein_status read_design(design *design, skein_error *error) {
    sk_sweep *sweep = design->sweep;
    sk_delimited *file = &design->file;
    sk_listing unused = {0};
    SKEIN_TRY(sk_delimited_open(file, sweep->allocator, sweep->desc.design, error));
    SKEIN_TRY(read_header(design, error));
    SKEIN_TRY(read_rows(design, &unused, error));
    if (!design->rows)
        return sk_fail(error, SKEIN_INVALID, "%s needs a header of parameters, and rows below it",
                       file->text.name);
    sk_notifier notifier = sk_notifier_of(&sweep->base);
    if (*unused.text)
        sk_remark(&notifier, "warning: %s: columns that are no parameters of %s, and not used: %s",
                  file->text.name, sweep->prototype->model->name, unused.text);
    sk_delimited_report(file, &notifier);
    return SKEIN_OK;
}

skein_status sk_design_read(sk_sweep *sweep, skein_error *error) {
    SK_ASSERT(sweep->factor_count == 0);
    design *design = sk_new(sweep->allocator, sizeof *design);
    if (!design) return sk_no_memory(error, "a design");
    design->sweep = sweep;
    design->given_titles.allocator = sweep->allocator;
    skein_status status = read_design(design, error);
    sk_cells_release(&design->given_titles);
    sk_delimited_close(&design->file);
    sk_delete(sweep->allocator, design, sizeof *design);
    return status;
}
