// A file that grows during a run. It has one writer at a time, and stays readable if that is
// killed.
//
// The caller prints a record, such as a frame or a row of metrics, to `stream`, which is in memory.
// sk_growing_file_commit then adds it to the file.
#ifndef SK_GROWING_FILE_H
#define SK_GROWING_FILE_H

#include "output/file.h"

// How far a growing file had come, and a hash of its last bytes by which to recognise it.
typedef struct sk_mark {
    uint64_t size;
    uint64_t hash;
} sk_mark;

// All zero is a closed file.
typedef struct sk_growing_file {
    const char *path;
    const char *trailer; // text that must end the file; each record overwrites the last one's
    const skein_allocator *allocator;
    FILE *stream; // NULL until the file is started
    char *buffer; // what `stream` prints to
    int descriptor;
    bool is_open;       // whether there is a descriptor
    bool is_regular;    // if not, it is a stream, which cannot be locked, read back or truncated
    uint64_t size;      // the bytes written, without the trailer
    uint64_t committed; // of those, the ones in whole records
} sk_growing_file;

// Locks the file if it exists, and changes nothing. Fails if it has another writer. The strings
// must outlive the file, which must be closed even if this fails.
skein_status sk_growing_file_claim(sk_growing_file *file, const char *path, const char *trailer,
                                   const skein_allocator *allocator, skein_error *error);

// What a claimed file holds: anything at all, and the same bytes as when `mark` was taken.
bool sk_growing_file_has_content(const sk_growing_file *file);
bool sk_growing_file_has_mark(const sk_growing_file *file, sk_mark mark);

// Creates the file if need be, and keeps only its first `size` bytes.
skein_status sk_growing_file_start(sk_growing_file *file, uint64_t size, skein_error *error);

// To be called between the lines of a record that may be longer than a few megabytes.
skein_status sk_growing_file_make_room(sk_growing_file *file, skein_error *error);

// If this or the above fails, the file is cut back to its last whole record.
skein_status sk_growing_file_commit(sk_growing_file *file, skein_error *error);

// Gets all committed records onto the disk, and marks their end. A stream's mark is zero.
skein_status sk_growing_file_mark(sk_growing_file *file, sk_mark *mark, skein_error *error);

skein_status sk_growing_file_close(sk_growing_file *file, skein_error *error);

#endif
