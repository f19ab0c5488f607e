// The inside of the public index: copies of the points as they were given, and their tree.
#ifndef SK_INDEX_H
#define SK_INDEX_H

#include "space/routines.h"

// The memory of skein_index_lists.
typedef struct sk_neighbor_lists {
    skein_neighbor_lists public;
    SK_ARRAY(uint64_t) ids;
    SK_ARRAY(skein_entity) entities;
    SK_ARRAY(size_t) starts;
    SK_ARRAY(uint32_t) neighbors;
    SK_ARRAY(double) distances2;
    SK_ARRAY(sk_keyed) keys;    // for sorting
    SK_ARRAY(uint32_t) numbers; // by slot
    bool is_numbered;           // `ids`, `entities` and `numbers` are of the present points
} sk_neighbor_lists;

struct skein_index {
    skein_index_desc desc;
    skein_query *query; // of the position, and the id if there is one
    sk_row_list entity_rows;

    SK_ARRAY(uint64_t) given; // columns: the handles, the coordinates, the ids
    sk_row_list rows;         // of those
    sk_sorted sorted;
    sk_neighbor_lists lists;
};

static inline skein_entity sk_index_entity(const skein_index *index, size_t slot) {
    return sk_row_list_entity(&index->rows, index->sorted.sorter.refs.items[slot]);
}

// In [0, period), if that is finite.
static inline double sk_wrapped(double x, double period) {
    if (period == HUGE_VAL || (x >= 0 && x < period)) return x;
    x = fmod(x, period);
    if (x < 0) x += period;
    return x == period ? 0 : x;
}

// The square of a radius. Nothing lies within one that is negative or NaN.
static inline double sk_square_of(double radius) {
    return radius >= 0 ? radius * radius : -1;
}

#endif
