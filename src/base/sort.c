// Lowest digit first, passing over the bits in which no two keys differ.
#include "base/sort.h"

#include <stdbool.h>
#include <string.h>

enum { WIDE_DIGIT = 11, NARROW_DIGIT = 8, FEW = 4096 };

sk_keyed *sk_sort(const sk_parallel *parallel, sk_keyed *items, sk_keyed *spare, size_t count) {
    (void)parallel;
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    uint64_t mask = (1 << (count < FEW ? NARROW_DIGIT : WIDE_DIGIT)) - 1;
    while (differing && !sorted) {
        int shift = __builtin_ctzll(differing);
        size_t starts[1 << WIDE_DIGIT];
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++) starts[items[i].key >> shift & mask]++;
        for (size_t digit = 0, start = 0; digit <= mask; digit++) {
            start += starts[digit];
            starts[digit] = start - starts[digit];
        }
        for (size_t i = 0; i < count; i++) spare[starts[items[i].key >> shift & mask]++] = items[i];
        sk_keyed *filled = spare;
        spare = items;
        items = filled;
        differing &= ~(mask << shift);
    }
    return items;
}
