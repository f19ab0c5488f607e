// A hash table from 64-bit hashes to non-zero values. Several values may share a hash, so the
// caller checks each one that it finds.
#ifndef SK_MAP_H
#define SK_MAP_H

#include "base/memory.h"

typedef struct sk_map_entry {
    uint64_t hash;
    uint64_t value; // 0 in an empty place
} sk_map_entry;

typedef struct sk_map {
    sk_map_entry *entries;
    size_t count;
    size_t capacity; // a power of two, or 0
} sk_map;

// Makes room for `more` entries, after which sk_map_put cannot fail.
bool sk_map_reserve(const skein_allocator *allocator, sk_map *map, size_t more);
void sk_map_put(sk_map *map, uint64_t hash, uint64_t value);
void sk_map_remove(sk_map *map, uint64_t hash, uint64_t value);
void sk_map_release(const skein_allocator *allocator, sk_map *map);

// The next value under `hash`, or 0 when there is no more. `*probe` starts as 0.
uint64_t sk_map_next(const sk_map *map, uint64_t hash, size_t *probe);

#endif
