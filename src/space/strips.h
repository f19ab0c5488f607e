// The neighbour index. Space is cut along y and z into strips at least one radius wide, and each
// strip's agents are sorted by x and then by id. An agent's neighbours then lie in one short run of
// each of 3 strips, or of 9 in three dimensions.
//
// Where there would be far more strips than agents, as in a huge or open space, strips are folded
// onto one another. Strangers in a folded strip cost a distance test and nothing else.
#ifndef SK_STRIPS_H
#define SK_STRIPS_H

#include "space/coordinates.h"
#include "space/sorter.h"

typedef struct sk_axis {
    double per_length;    // strips in a unit of length
    int32_t low, high;    // the first and the last strip before folding
    uint32_t count, mask; // after folding, and what folds
} sk_axis;

typedef struct sk_geometry {
    size_t dim, real_size;
    skein_box box;
    sk_axis axes[2]; // y and z
    bool folded;
} sk_geometry;

typedef struct sk_strips {
    sk_sorter sorter;
    sk_geometry geometry;
    size_t position; // the roster's column for x
    size_t carried;  // how many columns, from that one on, are copied into `records`
    sk_bytes records;
    SK_ARRAY(uint32_t) slots; // by entity index, if `mapped`
    bool mapped;
} sk_strips;

// A function of global quantities alone, as it decides the order in which neighbours are met.
sk_geometry sk_geometry_for(size_t dim, size_t real_size, skein_box box, double width,
                            size_t agents);

// A distance that no pair within `radius` exceeds along an axis, however its offset is rounded.
double sk_safe_reach(const sk_geometry *geometry, double radius);

// Sorts the sorter's roster. Rows with impossible positions are left out. False without memory.
bool sk_strips_build(sk_strips *strips, const skein_world *world, sk_workers workers);

// Fails the system with the agent of lowest id among those that were left out.
void sk_strips_report(const sk_strips *strips, const skein_view *view);

void sk_strips_release(const skein_allocator *allocator, sk_strips *strips);

static inline uint32_t sk_strip_along(sk_axis axis, double coordinate) {
    double place = coordinate * axis.per_length;
    place = place > axis.low ? place : axis.low;
    place = place < axis.high ? place : axis.high;
    return (uint32_t)(int32_t)(place - axis.low) & axis.mask;
}

// The strips within `steps` of one, each once: `count` of them, from `first` on and around.
typedef struct sk_ring {
    uint32_t first, count, size;
} sk_ring;

static inline sk_ring sk_ring_around(sk_axis axis, uint32_t strip, double steps) {
    if (2 * steps + 1 >= axis.count) return (sk_ring){0, axis.count, axis.count};
    uint32_t back = (uint32_t)steps;
    return (sk_ring){strip >= back ? strip - back : strip + axis.count - back, 2 * back + 1,
                     axis.count};
}

static inline uint32_t sk_ring_at(sk_ring ring, uint32_t i) {
    return ring.first + i < ring.size ? ring.first + i : ring.first + i - ring.size;
}

// The first slot of a bin whose key is above `key`, or, if `inclusive`, not below it.
uint32_t sk_bin_search(const sk_entry *entries, uint32_t begin, uint32_t end, float key,
                       bool inclusive);

// A slot before which all keys are below `key` (`lower`), or from which on all are above it.
static inline uint32_t sk_bound_in_bin(const sk_sorter *sorter, const uint32_t *bin, float key,
                                       bool lower) {
    return bin[1] - bin[0] > 8 ? sk_bin_search(sorter->entries.items, bin[0], bin[1], key, lower)
                               : bin[!lower];
}

static inline uint32_t sk_strip_bound(const sk_sorter *sorter, size_t strip, double key,
                                      bool lower) {
    const sk_bucket *bucket = &sorter->buckets.items[strip];
    return sk_bound_in_bin(
        sorter, sorter->bins.items + bucket->begin + strip + sk_bin_of(bucket, (float)key),
        (float)key, lower);
}

// Adds up to two spans, by ascending slot, that hold all of a strip's agents with x in [low, high],
// which may reach past a periodic box.
static inline skein_span *sk_strip_spans(const sk_strips *strips, size_t strip, double low,
                                         double high, bool near, skein_span *spans) {
    const sk_sorter *sorter = &strips->sorter;
    const sk_bucket *bucket = &sorter->buckets.items[strip];
    if (bucket->begin == bucket->end) return spans;
    double size = strips->geometry.box.size[0];
    if (strips->geometry.box.boundary != SKEIN_PERIODIC || (low >= 0 && high < size)) {
        *spans = (skein_span){sk_strip_bound(sorter, strip, low, true),
                              sk_strip_bound(sorter, strip, high, false), near};
        return spans + 1;
    }
    uint32_t head = sk_strip_bound(sorter, strip, low < 0 ? high : high - size, false);
    uint32_t tail = sk_strip_bound(sorter, strip, low < 0 ? low + size : low, true);
    spans[0] = (skein_span){bucket->begin, head, near};
    spans[1] = (skein_span){SK_MAX(head, tail), bucket->end, near};
    return spans + 2;
}

// Keys are floats, so a window in double precision must allow for their rounding.
static inline double sk_key_slack(const sk_geometry *geometry, double x) {
    return (geometry->box.boundary == SKEIN_PERIODIC ? geometry->box.size[0] : fabs(x)) * 2.5e-7;
}

// Copies the carried fields of slots [begin, end) from their rows into their records.
void sk_strips_carry(const sk_strips *strips, size_t begin, size_t end);

#endif
