// Lines of text from a file.
#include "text/lines.h"

#include <errno.h>

static int next_byte(sk_text *text) {
    if (text->used == text->filled) {
        text->used = 0;
        text->filled = fread(text->buffer, 1, sizeof text->buffer, text->stream);
    }
    return text->filled ? text->buffer[text->used++] : EOF;
}

static int next_unit(sk_text *text) {
    int first = next_byte(text),
        second = text->unit_size == 2 && first != EOF ? next_byte(text) : 0;
    if (first == EOF || second == EOF) return EOF;
    return text->big_endian ? first << 8 | second : second << 8 | first;
}

skein_status sk_text_open(sk_text *text, const skein_allocator *allocator, const char *path,
                          skein_error *error) {
    bool piped = strcmp(path, "-") == 0;
    *text =
        (sk_text){.allocator = allocator, .name = piped ? "standard input" : path, .unit_size = 1};
    text->stream = piped ? stdin : fopen(path, "re");
    if (text->stream) text->filled = fread(text->buffer, 1, sizeof text->buffer, text->stream);
    if (!text->stream || ferror(text->stream))
        return sk_fail(error, SKEIN_NOT_FOUND, "cannot read %s: %s", text->name, strerror(errno));
    const unsigned char *start = text->buffer;
    if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\x1f\x8b", 2) == 0)
        return sk_fail(error, SKEIN_INVALID,
                       "%s is a workbook or an archive: save or unpack it as text", text->name);
    bool little = memcmp(start, "\xff\xfe", 2) == 0, big = memcmp(start, "\xfe\xff", 2) == 0;
    text->used = little || big ? 2 : memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    // Without a mark, UTF-16 gives itself away by the zero half of its first letter.
    if (little || big || (text->filled >= 2 && !start[0] != !start[1])) text->unit_size = 2;
    text->big_endian = big || (text->unit_size == 2 && !start[0]);
    return SKEIN_OK;
}

void sk_text_close(sk_text *text) {
    if (text->stream && text->stream != stdin) fclose(text->stream);
    if (text->allocator) sk_release(text->allocator, text->line);
}

// The two halves of a surrogate pair are encoded apart. No number or known name holds one.
static void append(sk_text *text, int unit) {
    char *end = text->line.items + text->line.count;
    int extra = text->unit_size == 1 || unit < 0x80 ? 0 : unit < 0x800 ? 1 : 2;
    *end++ = (char)(extra ? (extra == 1 ? 0xC0 : 0xE0) | unit >> 6 * extra : unit);
    for (int i = extra; i-- > 0;) *end++ = (char)(0x80 | (unit >> 6 * i & 0x3F));
    text->line.count += (size_t)extra + 1;
}

skein_status sk_text_read(sk_text *text, char **line, skein_error *error) {
    *line = NULL;
    text->line.count = 0;
    text->number++;
    int unit = next_unit(text);
    if (unit == '\n' && text->after_return) unit = next_unit(text);
    for (;; unit = next_unit(text)) {
        if (!sk_reserve(text->allocator, text->line, text->line.count + 4))
            return sk_no_memory(error, "a line");
        if (unit == EOF || unit == '\n' || unit == '\r') break;
        if (!unit)
            return sk_fail(error, SKEIN_INVALID,
                           "%s, line %zu: a zero byte; this is not a text file", text->name,
                           text->number);
        if (text->line.count >= SK_LONGEST_LINE)
            return sk_fail(error, SKEIN_LIMIT, "%s, line %zu: a line has at most 1 MiB", text->name,
                           text->number);
        if (unit != 0x1A) append(text, unit); // with which DOS ended a file
    }
    if (unit == EOF && ferror(text->stream))
        return sk_fail(error, SKEIN_IO, "cannot read %s: %s", text->name, strerror(errno));
    text->after_return = unit == '\r';
    text->line.items[text->line.count] = 0;
    if (unit != EOF || text->line.count) *line = text->line.items;
    return SKEIN_OK;
}

char *sk_trim(char *text) {
    while (*text == ' ' || *text == '\t' || (text[0] == '\xc2' && text[1] == '\xa0'))
        text += *text == '\xc2' ? 2 : 1;
    char *end = text + strlen(text);
    while (end > text && (end[-1] == ' ' || end[-1] == '\t' ||
                          (end - text > 1 && end[-2] == '\xc2' && end[-1] == '\xa0')))
        end -= end[-1] == '\xa0' ? 2 : 1;
    *end = 0;
    return text;
}
