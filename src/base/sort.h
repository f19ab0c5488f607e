// A stable sort by 64-bit keys.
#ifndef SK_SORT_H
#define SK_SORT_H

#include "base/parallel.h"

#include <stddef.h>
#include <stdint.h>

typedef struct sk_keyed {
    uint64_t key;
    union {
        size_t index;
        void *pointer;
    };
} sk_keyed;

// `spare` is as long as `items`. Returns whichever of the two then holds the result.
sk_keyed *sk_sort(const sk_parallel *parallel, sk_keyed *items, sk_keyed *spare, size_t count);

#endif
