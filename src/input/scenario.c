// Scenario files. inih parses them, from lines that text.c has decoded and this has tidied.
#include "text/lines.h"

#include <skein/sim.h>

#include <ctype.h>
#include <ini.h>

enum { MOST_LINES = 100000, LONGEST_LINE = 8192 };

typedef struct scenario {
    sk_text text;
    skein_status (*entry)(const char *section, const char *key, const char *value, void *data,
                          skein_error *error);
    void *data;
    char *value; // the whole of the line's, which may be too long for inih
    skein_error error;
} scenario;

// inih gets a line up to its '=' or ':' alone. That spares it long paths, and indentation, which it
// would take for a continued value.
static char *next_line(char *buffer, int size, void *data) {
    scenario *scenario = data;
    char *line = NULL;
    if (scenario->error.status ||
        sk_text_read(&scenario->text, &line, &scenario->error) != SKEIN_OK || !line)
        return NULL;
    if (scenario->text.number > MOST_LINES || strlen(line) > LONGEST_LINE) {
        sk_error_set(&scenario->error, SKEIN_LIMIT,
                     "%s, line %zu: a scenario has at most %d lines of %d bytes",
                     scenario->text.name, scenario->text.number, MOST_LINES, LONGEST_LINE);
        return NULL;
    }
    line = sk_trim(line);
    size_t length = strcspn(line, "=:");
    length += line[length] != 0;
    scenario->value = line + length;
    snprintf(buffer, (size_t)size, "%.*s", (int)length, line);
    for (char *letter = buffer; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    return buffer;
}

// Takes off quotes, straight or curly, or else a comment at the end.
static char *bare(char *value) {
    static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}};
    value = sk_trim(value);
    for (size_t i = 0; i < SK_COUNT(quotes); i++) {
        size_t length = strlen(quotes[i][0]);
        char *end =
            strncmp(value, quotes[i][0], length) == 0 ? strstr(value + length, quotes[i][1]) : NULL;
        char *rest = end ? sk_trim(end + length) : NULL;
        if (!rest || (*rest && *rest != ';' && *rest != '#')) continue;
        *end = 0;
        return value + length;
    }
    for (char *at = value; *at; at++)
        if ((*at == ';' || *at == '#') && at > value && isspace((unsigned char)at[-1]))
            at[0] = at[1] = 0;
    return sk_trim(value);
}

static int take_entry(void *data, const char *section, const char *key, const char *cut_value) {
    (void)cut_value;
    scenario *scenario = data;
    char name[64];
    snprintf(name, sizeof name, "%s", section);
    skein_status status = scenario->entry(sk_trim(name), key, bare(scenario->value), scenario->data,
                                          &scenario->error);
    scenario->error.status = status;
    if (status != SKEIN_OK)
        sk_error_prefix(&scenario->error, "%s, line %zu: ", scenario->text.name,
                        scenario->text.number);
    return 1;
}

skein_status skein_scenario_read(const char *path,
                                 skein_status (*entry)(const char *section, const char *key,
                                                       const char *value, void *data,
                                                       skein_error *error),
                                 void *data, skein_error *error) {
    skein_allocator allocator = skein_default_allocator();
    scenario scenario = {.entry = entry, .data = data};
    if (sk_text_open(&scenario.text, &allocator, path, &scenario.error) == SKEIN_OK) {
        int bad_line = ini_parse_stream(next_line, &scenario, take_entry, &scenario);
        if (bad_line < 0)
            sk_error_set(&scenario.error, SKEIN_NO_MEMORY, "out of memory for a scenario");
        if (bad_line > 0)
            sk_error_set(
                &scenario.error, SKEIN_INVALID,
                "%s, line %d: expected 'key = value', '[section]', or a comment after # or ;", path,
                bad_line);
    }
    sk_text_close(&scenario.text);
    if (error && scenario.error.status) *error = scenario.error;
    return scenario.error.status;
}
