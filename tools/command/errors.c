// Messages and warnings.
#include "command.h"

#include <stdarg.h>

void say(const request *request, const char *format, ...) {
    if (!speaks(request)) return;
    va_list arguments;
    va_start(arguments, format);
    fputs("skein: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

skein_status refuse(skein_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = SKEIN_INVALID;
    return SKEIN_INVALID;
}

skein_status out_of_memory(skein_error *error, const char *what) {
    refuse(error, "out of memory for %s", what);
    error->status = SKEIN_NO_MEMORY;
    return SKEIN_NO_MEMORY;
}

skein_status refuse_name(skein_error *error, const char *kind, const char *typed,
                         const char *const *names, size_t count) {
    const char *nearest = skein_nearest_name(typed, names, count);
    if (nearest)
        return refuse(error, "there is no %s '%.100s'; did you mean '%s'?", kind, typed, nearest);
    return refuse(error, "there is no %s '%.100s'; see skein --help", kind, typed);
}
