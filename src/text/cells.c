// Cells, by way of libcsv, and the numbers in them.
#include "text/cells.h"
#include "text/number.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

static void end_cell(void *bytes, size_t size, void *data) {
    sk_cells *cells = data;
    size_t start = cells->text.count;
    if (cells->starts.count > SK_MOST_CELLS) return;
    if (!sk_append(cells->allocator, &cells->text, bytes, size) ||
        !sk_push(cells->allocator, cells->text, 0) ||
        !sk_push(cells->allocator, cells->starts,
                 (size_t)(sk_trim(cells->text.items + start) - cells->text.items)))
        cells->out_of_memory = true;
}

static void end_row(int ending, void *cells) {
    (void)ending;
    ((sk_cells *)cells)->whole = true;
}

// Turns each run of blanks between cells into one tab. A unit in brackets stays with its name.
static const char *squeeze(sk_cells *cells, const char *line) {
    if (!sk_reserve(cells->allocator, cells->squeezed, strlen(line) + 1)) return NULL;
    char *out = cells->squeezed.items;
    bool quoted = !cells->whole;
    for (line += quoted ? 0 : strspn(line, " \t"); *line; line++) {
        quoted ^= *line == '"';
        if (quoted || (*line != ' ' && *line != '\t'))
            *out++ = *line;
        else if (!strchr(" \t([", line[1]))
            *out++ = '\t';
    }
    *out = 0;
    return cells->squeezed.items;
}

bool sk_cells_split(sk_cells *cells, const char *line, char delimiter, bool alone) {
    if (!cells->ready) {
        csv_init(&cells->parser, CSV_REPALL_NL);
        cells->ready = cells->whole = true;
    }
    if (delimiter == ' ') line = squeeze(cells, line);
    if (!line) return false;
    if (cells->whole) cells->text.count = cells->starts.count = 0;
    cells->whole = false;
    csv_set_delim(&cells->parser, (unsigned char)(delimiter == ' ' ? '\t' : delimiter));
    size_t length = strlen(line);
    cells->out_of_memory |=
        csv_parse(&cells->parser, line, length, end_cell, end_row, cells) < length ||
        !csv_parse(&cells->parser, "\n", 1, end_cell, end_row, cells);
    if (alone && !cells->whole) csv_fini(&cells->parser, end_cell, end_row, cells);
    return !cells->out_of_memory;
}

void sk_cells_release(sk_cells *cells) {
    if (cells->ready) csv_free(&cells->parser);
    sk_release(cells->allocator, cells->text);
    sk_release(cells->allocator, cells->squeezed);
    sk_release(cells->allocator, cells->starts);
}

size_t sk_cells_filled(const sk_cells *cells) {
    size_t count = cells->starts.count;
    while (count && !*sk_cell_text(cells, count - 1)) count--;
    return count;
}

static size_t digits_at(const char *text) {
    size_t count = 0;
    while (isdigit((unsigned char)text[count])) count++;
    return count;
}

sk_numeral sk_read_numeral(const char *text, char decimal) {
    const sk_numeral words = {SK_WORDS, NAN, 0, false};
    if (!*text || strcasecmp(text + (*text == '-'), "nan") == 0)
        return (sk_numeral){SK_MISSING, NAN, 0, false};
    sk_numeral numeral = {SK_NUMBER, 0, 0, false};
    char plain[400], *out = plain;
    if (strlen(text) >= sizeof plain) return words;
    if (strncmp(text, "\xe2\x88\x92", 3) == 0) { // a typographer's minus
        *out++ = '-';
        text += 3;
    }
    for (const char *first_digit = text + (*text == '-' || *text == '+'); *text; text++) {
        bool is_mark = *text == '.' || *text == ',';
        bool could_group = is_mark && text > first_digit && *first_digit != '0' &&
                           digits_at(first_digit) <= 3 && digits_at(text + 1) == 3;
        if (is_mark && decimal && *text != decimal) {
            if (!could_group || numeral.mark) return words;
            continue;
        }
        if (*text == ',' && !isdigit((unsigned char)text[1])) return words;
        if (is_mark) numeral.mark = *text;
        if (is_mark) numeral.doubtful = could_group && !text[4];
        *out++ = (char)(is_mark ? '.' : *text);
    }
    *out = 0;
    return sk_parse_number(plain, &numeral.value) && isfinite(numeral.value) ? numeral : words;
}
