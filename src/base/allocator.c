// The default allocator.
#include "base/memory.h"
#include "base/platform.h"

#include <stdlib.h>

static bool is_large(size_t size, size_t alignment) {
    return size >= SK_HUGE_PAGE && alignment <= SK_HUGE_PAGE;
}

static void *allocate(size_t size, size_t alignment, void *data) {
    (void)data;
    if (size > SIZE_MAX / 2) return NULL;
    if (is_large(size, alignment)) return sk_pages_allocate(sk_round_up(size, SK_HUGE_PAGE));
    if (alignment <= _Alignof(max_align_t)) return malloc(size);
    return aligned_alloc(alignment, sk_round_up(size, alignment));
}

static void release(void *block, size_t size, size_t alignment, void *data) {
    (void)data;
    if (is_large(size, alignment))
        sk_pages_release(block, sk_round_up(size, SK_HUGE_PAGE));
    else
        free(block);
}

skein_allocator skein_default_allocator(void) {
    return (skein_allocator){allocate, release, NULL};
}
