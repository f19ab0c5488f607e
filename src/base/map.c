// Open addressing with linear probing, at most half full.
#include "base/map.h"

static sk_map_entry *entry_at(const sk_map *map, uint64_t place) {
    return &map->entries[place & (map->capacity - 1)];
}

void sk_map_put(sk_map *map, uint64_t hash, uint64_t value) {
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
    while (map->count) {
        const sk_map_entry *entry = entry_at(map, hash + (*probe)++);
        if (!entry->value || entry->hash == hash) return entry->value;
    }
    return 0;
}

void sk_map_remove(sk_map *map, uint64_t hash, uint64_t value) {
    size_t probe = 0;
    for (uint64_t found; (found = sk_map_next(map, hash, &probe)) != value;)
        if (!found) return;
    // Close the hole with later entries of the run, unless that would put one before its home.
    uint64_t hole = hash + probe - 1, mask = map->capacity - 1;
    for (uint64_t place = hole + 1; entry_at(map, place)->value; place++)
        if (((place - entry_at(map, place)->hash) & mask) >= ((place - hole) & mask)) {
            *entry_at(map, hole) = *entry_at(map, place);
            hole = place;
        }
    entry_at(map, hole)->value = 0;
    map->count--;
}

void sk_map_release(const skein_allocator *allocator, sk_map *map) {
    sk_delete(allocator, map->entries, map->capacity * sizeof *map->entries);
    *map = (sk_map){0};
}
