// The parallel sort behind the neighbour index, contests and shuffles.
//
// Each row gets a bucket and a key. Rows are counted and dealt into their buckets in parallel; each
// bucket, small enough for a cache, is then sorted by spreading its keys over as many bins as it
// has rows. Equal keys go by id. The order is total, so how the work was shared leaves no trace.
#ifndef SK_SORTER_H
#define SK_SORTER_H

#include "space/lottery.h"
#include "space/row_list.h"

typedef struct sk_entry {
    float key;
    uint32_t ref;
} sk_entry;

// As two integers, which gcc can store together; a float and an integer it stores one by one.
SKEIN_INLINE void sk_entry_put(sk_entry *entry, float key, uint32_t ref) {
    uint32_t bits;
    memcpy(&bits, &key, sizeof bits);
    memcpy(&entry->key, &bits, sizeof bits);
    entry->ref = ref;
}

typedef struct sk_bucket {
    uint32_t begin, end;    // in the sorter's entries
    float low, scale, last; // from a key to its bin
} sk_bucket;

typedef struct sk_sorter {
    sk_row_list roster;

    // What to sort by, set before each sort.
    size_t bucket_count;
    // Gives each row of a sheet its key, and in `ref` its bucket: `bucket_count` leaves it out.
    void (*classify)(const struct sk_sorter *sorter, size_t sheet, sk_entry *entries);
    void (*sorted)(const struct sk_sorter *sorter,
                   size_t bucket); // if not NULL, while it is in cache
    bool by_ticket;                // equal keys go by ticket instead
    sk_lottery lottery;
    void *data;

    // The result.
    SK_ARRAY(sk_entry) entries;
    SK_ARRAY(sk_bucket) buckets;
    SK_ARRAY(uint32_t) bins; // where each starts; bucket b's are from its begin + b on

    SK_ARRAY(sk_entry) dealt;
    // Each row's place among those counted with it, so that moving it waits for no other.
    SK_ARRAY(uint32_t) places;
    SK_ARRAY(uint32_t) cursors; // for each share of the sheets and each bucket
    size_t shares;
} sk_sorter;

// False when memory runs out.
bool sk_sorter_run(sk_sorter *sorter, const skein_allocator *allocator, sk_workers workers);

// Sorts the roster by ticket.
bool sk_shuffle(sk_sorter *sorter, const skein_view *view, uint64_t salt);

void sk_sorter_release(const skein_allocator *allocator, sk_sorter *sorter);

// Halving first keeps the difference of two finite keys finite.
static inline uint32_t sk_bin_of(const sk_bucket *bucket, float key) {
    float bin = (key / 2 - bucket->low) * bucket->scale;
    bin = bin > 0 ? bin : 0;
    return (uint32_t)(int32_t)(bin < bucket->last ? bin : bucket->last);
}

#endif
