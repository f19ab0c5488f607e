// Writing files so that a failure or a crash harms nothing that was there.
#define _XOPEN_SOURCE 700
#include "output/file.h"
#include "base/hash.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MARKED_BYTES = 4096 };

bool sk_has_ending(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) &&
           strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

skein_status sk_cannot_write(const char *path, skein_error *error) {
    return sk_fail(error, SKEIN_IO, "cannot write %s: %s", path, strerror(errno));
}

typedef struct target {
    char path[SK_PATH_SIZE], part[SK_PATH_SIZE + 16]; // with links followed, and the file beside it
    struct stat old;
    bool exists;
} target;

static bool find_target(const char *path, target *target) {
    if (!realpath(path, target->path)) snprintf(target->path, sizeof target->path, "%s", path);
    snprintf(target->part, sizeof target->part, "%s.skein-part", target->path);
    target->exists = stat(target->path, &target->old) == 0;
    if (!target->exists) return true;
    errno = EISDIR;
    return !S_ISDIR(target->old.st_mode) && access(target->path, W_OK) == 0;
}

// A device or a pipe cannot be replaced, so it is written to as it is.
static bool is_special(const target *target) {
    return target->exists && !S_ISREG(target->old.st_mode);
}

skein_status sk_file_check(const char *path, skein_error *error) {
    target target;
    if (!find_target(path, &target)) return sk_cannot_write(path, error);
    if (is_special(&target)) return SKEIN_OK;
    int file = open(target.part, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file < 0) return sk_cannot_write(path, error);
    skein_status status =
        write(file, "", 1) == 1 ? SKEIN_OK : sk_cannot_write(path, error); // the disk may be full
    close(file);
    unlink(target.part);
    return status;
}

// EINVAL says that the file is of a kind that has no disk.
static bool reach_disk(FILE *stream) {
    return fflush(stream) == 0 && !ferror(stream) &&
           (fsync(fileno(stream)) == 0 || errno == EINVAL);
}

static void sync_folder_of(char *path) {
    int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

skein_status sk_file_replace(const char *path, sk_write_fn *write, void *data, skein_error *error) {
    target target;
    if (!find_target(path, &target)) return sk_cannot_write(path, error);
    bool direct = is_special(&target);
    if (!direct) unlink(target.part);
    FILE *stream = direct ? fopen(target.path, "we") : fopen(target.part, "wxe");
    if (!stream) return sk_cannot_write(path, error);
    if (target.exists && !direct) fchmod(fileno(stream), target.old.st_mode & 0777);
    skein_status status = write(stream, data, error);
    if (ferror(stream) || (status == SKEIN_OK && !reach_disk(stream)))
        status = sk_cannot_write(path, error);
    if (fclose(stream) != 0 && status == SKEIN_OK) status = sk_cannot_write(path, error);
    if (direct) return status;
    if (status == SKEIN_OK && rename(target.part, target.path) != 0)
        status = sk_cannot_write(path, error);
    if (status == SKEIN_OK)
        sync_folder_of(target.path);
    else
        unlink(target.part);
    return status;
}

static bool write_bytes(void *bytes, size_t size, void *stream) {
    return fwrite(bytes, 1, size, stream) == size;
}

skein_stream sk_stream_to(FILE *stream) {
    return (skein_stream){write_bytes, stream};
}

void sk_put_markup(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'\t\r\n", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
}

static uint64_t hash_before(const char *path, uint64_t end) {
    char bytes[MARKED_BYTES];
    size_t size = SK_MIN(end, sizeof bytes);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return 0;
    ssize_t got = pread(file, bytes, size, (off_t)(end - size));
    close(file);
    return got == (ssize_t)size ? sk_hash(bytes, size, 0) : 0;
}

bool sk_file_has_mark(const char *path, sk_mark mark) {
    return mark.size && mark.hash && hash_before(path, mark.size) == mark.hash;
}

skein_status sk_file_continue(const char *path, uint64_t size, FILE **stream, skein_error *error) {
    if (size && truncate(path, (off_t)size) != 0) return sk_cannot_write(path, error);
    *stream = fopen(path, size ? "ae" : "we");
    return *stream ? SKEIN_OK : sk_cannot_write(path, error);
}

skein_status sk_file_mark(FILE *stream, const char *path, sk_mark *mark, skein_error *error) {
    struct stat status;
    if (!reach_disk(stream) || fstat(fileno(stream), &status) != 0)
        return sk_cannot_write(path, error);
    mark->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    mark->hash = mark->size ? hash_before(path, mark->size) : 0;
    return SKEIN_OK;
}
