// Reading what `skein bench --json` wrote, perhaps on someone else's machine.
#include "bench.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

enum { MAX_BYTES = 16 << 20, MAX_FIGURES = 2000 };

// PowerShell saves redirected output as UTF-16.
static cJSON *parse_utf16(char *text, size_t size) {
    size_t capacity = 2 * size;
    char *utf8 = malloc(capacity);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool is_open = (intptr_t)converter != -1;
    char *end = utf8;
    bool converted = utf8 && is_open && iconv(converter, &text, &size, &end, &capacity) == 0;
    cJSON *parsed = converted ? cJSON_ParseWithLength(utf8, (size_t)(end - utf8)) : NULL;
    if (is_open) iconv_close(converter);
    free(utf8);
    return parsed;
}

static cJSON *parse(char *text, size_t size) {
    bool is_utf16 =
        size >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0);
    return is_utf16 ? parse_utf16(text, size) : cJSON_ParseWithLength(text, size);
}

// They could steer a terminal. cJSON limits the depth of this recursion.
static void blank_control_characters(cJSON *item) { // NOLINT(misc-no-recursion)
    for (char *letter = cJSON_GetStringValue(item); letter && *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == 0x7F) *letter = ' ';
    for (cJSON *child = item->child; child; child = child->next) blank_control_characters(child);
}

static skein_status check_results(const char *path, const cJSON *results, skein_error *error) {
    bool is_valid = cJSON_IsObject(results) && cJSON_IsArray(item_in(results, "figures"));
    EACH_IN (figure, results, "figures") is_valid &= cJSON_IsObject(figure);
    if (!is_valid)
        return refuse(
            error, "%.300s is not what `skein bench --json` writes: JSON with \"figures\"", path);
    if (cJSON_GetArraySize(item_in(results, "figures")) > MAX_FIGURES)
        return refuse(error, "%.300s has more than %d figures", path, MAX_FIGURES);
    return SKEIN_OK;
}

skein_status read_results(const char *path, cJSON **results, skein_error *error) {
    char *text = malloc(MAX_BYTES);
    if (!text) return out_of_memory(error, "saved results");
    FILE *stream = fopen(path, "r");
    size_t size = stream ? fread(text, 1, MAX_BYTES, stream) : 0;
    int fault = !stream || ferror(stream) ? errno : 0;
    if (stream) fclose(stream);
    *results = size < MAX_BYTES ? parse(text, size) : NULL;
    free(text);
    if (fault) return refuse(error, "cannot read %.300s: %s", path, strerror(fault));
    if (size == MAX_BYTES)
        return refuse(error, "%.300s is too large: results are below 16 MB", path);
    if (*results) blank_control_characters(*results);
    return check_results(path, *results, error);
}
