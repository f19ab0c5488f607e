// Locks on open file descriptions, as in POSIX.1-2024. glibc declares them only for _GNU_SOURCE.
#define _GNU_SOURCE
#include "output/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// Each purpose locks one byte, far past the end of any file: over SMB, a lock keeps readers out.
static struct flock range_for(sk_lock_purpose purpose) {
    return (struct flock){
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = ((off_t)1 << 62) + purpose, .l_len = 1};
}

sk_lock_result sk_lock_try(int descriptor, sk_lock_purpose purpose) {
    struct flock range = range_for(purpose);
    if (fcntl(descriptor, F_OFD_SETLK, &range) == 0) return SK_LOCK_TAKEN;
    return errno == EAGAIN || errno == EACCES ? SK_LOCK_BUSY : SK_LOCK_UNSUPPORTED;
}

void sk_lock_wait(int descriptor, sk_lock_purpose purpose) {
    struct flock range = range_for(purpose);
    int result;
    do {
        result = fcntl(descriptor, F_OFD_SETLKW, &range);
    } while (result != 0 && errno == EINTR);
}

bool sk_path_is_locked(const char *path, sk_lock_purpose purpose) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return false;
    struct flock range = range_for(purpose);
    bool locked = fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}
