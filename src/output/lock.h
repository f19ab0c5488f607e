// Advisory locks, by which writers of one file notice each other. A lock belongs to an open file
// and ends when that is closed, so it works between threads too, and a killed process leaves none.
#ifndef SK_LOCK_H
#define SK_LOCK_H

#include <stdbool.h>

// Locks for different purposes do not conflict.
typedef enum sk_lock_purpose {
    SK_LOCK_APPENDING, // held on a growing file by its one writer
    SK_LOCK_TEMPORARY, // held on a temporary file while its writer lives
    SK_LOCK_TURN,      // held briefly, by writers that take turns
} sk_lock_purpose;

typedef enum sk_lock_result {
    SK_LOCK_TAKEN,
    SK_LOCK_BUSY,
    SK_LOCK_UNSUPPORTED, // by the file system
} sk_lock_result;

// For these two, the file must be open for writing.
sk_lock_result sk_lock_try(int descriptor, sk_lock_purpose purpose);
void sk_lock_wait(int descriptor, sk_lock_purpose purpose);

// Asks without taking the lock, so it never gets in a writer's way.
bool sk_path_is_locked(const char *path, sk_lock_purpose purpose);

#endif
