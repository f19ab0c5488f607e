// Escaping names, and telling equal ones apart.
#include "output/names.h"

#include <csv.h>
#include <string.h>

enum { MAX_SUFFIX = 12 };

sk_name sk_make_name(const char *prefix, const char *text) {
    sk_name name;
    snprintf(name.text, sizeof name.text - MAX_SUFFIX, "%s%s", prefix, text);
    return name;
}

static bool is_among(const sk_name *name, const sk_name *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name->text, names[i].text) == 0) return true;
    return false;
}

void sk_names_make_unique(sk_name *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_among(&names[i], names, i)) continue;
        sk_name renamed = names[i];
        char *end = renamed.text + strlen(renamed.text);
        for (unsigned suffix = 2; is_among(&renamed, names, count); suffix++)
            snprintf(end, MAX_SUFFIX, "_%u", suffix);
        names[i] = renamed;
    }
}

void sk_put_markup(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'\t\r\n", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
}

// Spreadsheets skip white space before they look for a formula.
const char *sk_formula_guard(const char *text) {
    char first = text[strspn(text, " \t\r\n")];
    return first && strchr("=+-@", first) ? "'" : "";
}

void sk_put_csv_text(FILE *stream, const char *text) {
    char guarded[600];
    snprintf(guarded, sizeof guarded, "%s%s", sk_formula_guard(text), text);
    if (strpbrk(guarded, ",\"\r\n"))
        csv_fwrite(stream, guarded, strlen(guarded));
    else
        fputs(guarded, stream);
}

void sk_put_csv_header(FILE *stream, sk_name *names, size_t count) {
    sk_names_make_unique(names, count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0) fputc(',', stream);
        sk_put_csv_text(stream, names[i].text);
    }
    fputc('\n', stream);
}
