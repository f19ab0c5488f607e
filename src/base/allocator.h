// What the default allocator can do beyond a skein_allocator's two calls.
#ifndef SK_ALLOCATOR_H
#define SK_ALLOCATOR_H

#include <skein/base.h>

// Makes a block longer, at any address, and keeps its contents without copying them. That works
// only for a large block of the default allocator. Otherwise it gives NULL, and the block stays as
// it is.
void *sk_enlarge(const skein_allocator *allocator, void *block, size_t size, size_t new_size,
                 size_t alignment);

#endif
