// Checking outputs before any work is done: against the inputs, against each other, and against
// what the file system would allow.
#define _XOPEN_SOURCE 700
#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// The list holds paths and not inodes, as the inode of a deleted file is soon given to a new one.
skein_status sk_inputs_add(sk_inputs *inputs, const skein_allocator *allocator, sk_input input,
                           skein_error *error) {
    char absolute[SK_PATH_SIZE];
    if (!input.path) return SKEIN_OK;
    if (!sk_is_standard_stream(input.path)) {
        if (!realpath(input.path, absolute)) return SKEIN_OK;
        input.path = absolute;
    }
    input.path = sk_string_copy(allocator, input.path);
    if (input.path && sk_push(allocator, *inputs, input)) return SKEIN_OK;
    sk_string_delete(allocator, input.path);
    return sk_no_memory(error, "the list of inputs");
}

void sk_inputs_release(sk_inputs *inputs, const skein_allocator *allocator) {
    SK_EACH (const sk_input, input, *inputs) sk_string_delete(allocator, input->path);
    sk_release(allocator, *inputs);
}

static const char *shown_name(const sk_destination *destination) {
    return sk_is_standard_stream(destination->name) ? "standard output" : destination->name;
}

static bool is_open_as(int descriptor, const struct stat *file) {
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && sk_same_inode(&opened, file);
}

static bool is_input(const sk_input *input, const struct stat *file) {
    if (sk_is_standard_stream(input->path)) return is_open_as(STDIN_FILENO, file);
    struct stat named;
    return stat(input->path, &named) == 0 && sk_same_inode(&named, file);
}

// Only regular files need protection: one terminal may well be both input and output.
skein_status sk_protect_inputs(sk_output output, const sk_destination *destination,
                               const sk_inputs *inputs, skein_error *error) {
    if (!inputs || !destination->exists || !S_ISREG(destination->file.st_mode)) return SKEIN_OK;
    bool can_update = output.state != SK_NOT_STATE && destination->kind == SK_TO_FILE;
    SK_EACH (const sk_input, input, *inputs) {
        if (can_update && output.state == input->state) continue;
        if (!is_input(input, &destination->file)) continue;
        return sk_fail(error, SKEIN_INVALID,
                       "%.300s is the input (%s), and would be overwritten: name another file",
                       shown_name(destination), input->role);
    }
    return SKEIN_OK;
}

// As in `--metrics log > log`, where the file would have two writers with an offset each.
static skein_status protect_redirections(const sk_destination *destination, skein_error *error) {
    if (destination->kind != SK_TO_FILE || !destination->exists) return SKEIN_OK;
    bool is_stdout = is_open_as(STDOUT_FILENO, &destination->file);
    if (!is_stdout && !is_open_as(STDERR_FILENO, &destination->file)) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "%.300s is named for two outputs, as standard %s goes there too: name another "
                   "file, or - for standard output",
                   destination->name, is_stdout ? "output" : "error");
}

// Any number of outputs may go to /dev/null or to a terminal. Different descriptors lead to one
// place only if the caller arranged that, as with 2>&1.
static bool would_mix(const sk_destination *a, const sk_destination *b) {
    if (a->kind == SK_TO_DESCRIPTOR && b->kind == SK_TO_DESCRIPTOR)
        return a->descriptor == b->descriptor;
    return sk_destination_equals(a, b) && !S_ISCHR(a->file.st_mode);
}

static skein_status check_distinct(const sk_destination *destination, const sk_output *others,
                                   size_t count, skein_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!others[i].path) continue;
        sk_destination other;
        SKEIN_TRY(sk_destination_find(others[i].path, &other, error));
        if (!would_mix(destination, &other)) continue;
        if (strcmp(destination->name, other.name) == 0)
            return sk_fail(error, SKEIN_INVALID,
                           "%.300s is named for two outputs: give each a file of its own",
                           shown_name(destination));
        return sk_fail(error, SKEIN_INVALID,
                       "%.200s and %.200s are one file, named for two outputs: give each its own",
                       shown_name(&other), shown_name(destination));
    }
    return SKEIN_OK;
}

// Sets errno if the answer is no.
static bool is_permitted(const sk_destination *destination, sk_output_mode mode) {
    if (!destination->exists) {
        char folder[SK_PATH_SIZE];
        sk_destination_folder(destination, folder);
        return faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0;
    }
    bool is_folder = S_ISDIR(destination->file.st_mode);
    if (is_folder != (mode == SK_OUTPUT_FOLDER)) {
        errno = is_folder ? EISDIR : ENOTDIR;
        return false;
    }
    if (destination->kind != SK_TO_DESCRIPTOR)
        return faccessat(AT_FDCWD, destination->name, W_OK, AT_EACCESS) == 0;
    int flags = fcntl(destination->descriptor, F_GETFL);
    errno = EBADF;
    return (flags & O_ACCMODE) != O_RDONLY;
}

skein_status sk_check_permitted(const sk_destination *destination, sk_output_mode mode,
                                skein_error *error) {
    return is_permitted(destination, mode) ? SKEIN_OK : sk_cannot_write(destination->name, error);
}

static skein_status check_writable(const sk_destination *destination, sk_output_mode mode,
                                   skein_error *error) {
    SKEIN_TRY(sk_check_permitted(destination, mode, error));
    if (destination->kind != SK_TO_FILE || mode == SK_OUTPUT_FOLDER) return SKEIN_OK;
    SKEIN_TRY(sk_destination_check_idle(destination, error));
    return mode == SK_OUTPUT_REPLACED ? sk_replace_check(destination, error) : SKEIN_OK;
}

skein_status sk_outputs_check(const sk_output *outputs, size_t count, const sk_inputs *inputs,
                              skein_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!outputs[i].path) continue;
        sk_destination destination;
        SKEIN_TRY(sk_destination_find(outputs[i].path, &destination, error));
        SKEIN_TRY(sk_protect_inputs(outputs[i], &destination, inputs, error));
        SKEIN_TRY(protect_redirections(&destination, error));
        SKEIN_TRY(check_distinct(&destination, outputs, i, error));
        SKEIN_TRY(check_writable(&destination, outputs[i].mode, error));
    }
    return SKEIN_OK;
}
