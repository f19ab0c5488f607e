// Output files: those that are replaced whole, and those that grow during a run.
#ifndef SK_FILE_H
#define SK_FILE_H

#include "base/error.h"

#include <skein/ecs.h>

#include <stdio.h>

enum { SK_PATH_SIZE = 4096 };

// Case does not matter.
bool sk_has_ending(const char *path, const char *ending);

// Fails with the system's reason, which is in errno.
skein_status sk_cannot_write(const char *path, skein_error *error);

// Has `write` fill a file beside `path`, which then takes its place. A crash at any moment leaves
// the old file or the new. `write` need not check its writes to the stream.
typedef skein_status sk_write_fn(FILE *stream, void *data, skein_error *error);
skein_status sk_file_replace(const char *path, sk_write_fn *write, void *data, skein_error *error);

// Whether that would be allowed. Changes nothing.
skein_status sk_file_check(const char *path, skein_error *error);

skein_stream sk_stream_to(FILE *stream);

// Writes text so that it stays text in XML and HTML.
void sk_put_markup(FILE *stream, const char *text);

// How far a growing file had come, and a hash of its last bytes by which to know it again.
typedef struct sk_mark {
    uint64_t size, hash;
} sk_mark;

// Whether the file is the one that had reached `mark`.
bool sk_file_has_mark(const char *path, sk_mark mark);

// Opens a file to go on from `size` bytes, and cuts off the rest.
skein_status sk_file_continue(const char *path, uint64_t size, FILE **stream, skein_error *error);

// Gets all that was written onto the disk, and marks the place.
skein_status sk_file_mark(FILE *stream, const char *path, sk_mark *mark, skein_error *error);

#endif
