// Finding out what the name of an output stands for. Only the files of src/output use this.
#ifndef SK_DESTINATION_H
#define SK_DESTINATION_H

#include "output/file.h"

#include <sys/stat.h>

typedef enum sk_destination_kind {
    SK_TO_FILE,       // a regular file or a folder, or a name that does not exist yet
    SK_TO_DEVICE,     // a device or a named pipe, which can be neither replaced nor truncated
    SK_TO_DESCRIPTOR, // something that the process has open: "-", /dev/stdout or /dev/fd/3
} sk_destination_kind;

typedef struct sk_destination {
    const char *name; // as the user gave it, for messages
    sk_destination_kind kind;
    int descriptor;          // for SK_TO_DESCRIPTOR
    char path[SK_PATH_SIZE]; // with symbolic links followed, even if the last one dangles
    size_t folder_length;    // of the part of `path` before the file's own name
    bool exists;
    struct stat file;   // if it exists
    struct stat folder; // for SK_TO_FILE
} sk_destination;

skein_status sk_destination_find(const char *name, sk_destination *destination, skein_error *error);

// Whether both are one file, or will be once it is created.
bool sk_destination_equals(const sk_destination *a, const sk_destination *b);

// The folder's path, which ends in a slash.
void sk_destination_folder(const sk_destination *destination, char folder[SK_PATH_SIZE]);

// Opens a device, or duplicates a descriptor so that its offset and its append mode are shared.
// Returns -1 and sets errno on failure.
int sk_destination_open_stream(const sk_destination *destination);

// Fails if a run, in this process or in another, is appending to the file.
skein_status sk_destination_check_idle(const sk_destination *destination, skein_error *error);

static inline bool sk_same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// check.c: fails if writing the output would overwrite one of the inputs, which may be NULL.
skein_status sk_protect_inputs(sk_output output, const sk_destination *destination,
                               const sk_inputs *inputs, skein_error *error);

// check.c: fails if the destination is read-only, or is a folder where a file should be.
skein_status sk_check_permitted(const sk_destination *destination, sk_output_mode mode,
                                skein_error *error);

// replace.c: fails unless a temporary file can be written and renamed to the destination. It also
// removes the temporary files that killed writers have left there.
skein_status sk_replace_check(const sk_destination *destination, skein_error *error);

#endif
