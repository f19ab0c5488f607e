// Open addressing with linear probing, at most half full.
#include "base/map.h"

static sk_map_entry *entry_at(const sk_map *map, uint64_t place) {
    return &map->entries[place & (map->capacity - 1)];
}

void sk_map_put(sk_map *map, uint64_t hash, uint64_t value) {
    SK_ASSERT(value != 0 && 2 * (map->count + 1) <= map->capacity);
    uint64_t place = hash;
    while (entry_at(map, place)->value) place++;
    *entry_at(map, place) = (sk_map_entry){hash, value};
    map->count++;
}

bool sk_map_reserve(const skein_allocator *allocator, sk_map *map, size_t more) {
    if (2 * (map->count + more) <= map->capacity) return true;
    sk_map grown = {.capacity = 16};
    while (grown.capacity < 2 * (map->count + more)) grown.capacity *= 2;
    grown.entries = sk_new(allocator, grown.capacity * sizeof *grown.entries);
    if (!grown.entries) return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].value) sk_map_put(&grown, map->entries[i].hash, map->entries[i].value);
    sk_map_release(allocator, map);
    *map = grown;
    return true;
}

uint64_t sk_map_next(const sk_map *map, uint64_t hash, size_t *probe) {
    if (map->count == 0) return 0;
    for (;;) {
        const sk_map_entry *entry = entry_at(map, hash + *probe);
        (*probe)++;
        if (entry->value == 0 || entry->hash == hash) return entry->value;
    }
}

// How many probes lead from one place to another, round the end if need be.
static uint64_t probes_between(const sk_map *map, uint64_t from, uint64_t to) {
    return (to - from) & (map->capacity - 1);
}

void sk_map_remove(sk_map *map, uint64_t hash, uint64_t value) {
    size_t probe = 0;
    uint64_t found;
    do {
        found = sk_map_next(map, hash, &probe);
        if (found == 0) return;
    } while (found != value);
    // A search stops at an empty place. So each later entry whose search would pass the hole is
    // moved into it, and leaves a new hole.
    uint64_t hole = hash + probe - 1;
    for (uint64_t place = hole + 1; entry_at(map, place)->value; place++) {
        const sk_map_entry *entry = entry_at(map, place);
        if (probes_between(map, entry->hash, place) < probes_between(map, hole, place)) continue;
        *entry_at(map, hole) = *entry;
        hole = place;
    }
    entry_at(map, hole)->value = 0;
    map->count--;
}

void sk_map_release(const skein_allocator *allocator, sk_map *map) {
    sk_delete(allocator, map->entries, map->capacity * sizeof *map->entries);
    *map = (sk_map){0};
}
