// Reading a text file line by line, however it was saved: UTF-8 or UTF-16, with or without a
// byte-order mark, and with any line end.
#ifndef SK_TEXT_H
#define SK_TEXT_H

#include "base/error.h"
#include "base/memory.h"

#include <stdio.h>

enum { SK_LONGEST_LINE = 1 << 20 };

typedef struct sk_text {
    const skein_allocator *allocator;
    const char *name; // for messages
    FILE *stream;
    size_t number; // of the last line read, from 1
    sk_bytes line; // that line, in UTF-8 and ending in a zero byte
    int unit_size; // 1, or 2 for UTF-16
    bool big_endian, after_return;
    size_t used, filled;
    unsigned char buffer[1 << 14];
} sk_text;

// "-" is standard input. Close it even if this fails.
skein_status sk_text_open(sk_text *text, const skein_allocator *allocator, const char *path,
                          skein_error *error);
void sk_text_close(sk_text *text);

// Sets *line to NULL at the end.
skein_status sk_text_read(sk_text *text, char **line, skein_error *error);

// Cuts off blanks, also no-break spaces, at both ends.
char *sk_trim(char *text);

#endif
