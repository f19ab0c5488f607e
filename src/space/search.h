// The inside of a neighbour search.
#ifndef SK_SEARCH_H
#define SK_SEARCH_H

#include "space/strips.h"

// What one thread works on: a batch of agents, copied out of their rows.
typedef struct sk_desk {
    skein_batch batch;
    uint32_t refs[SKEIN_BATCH];
    _Alignas(SK_LINE) uint32_t neighbors[SKEIN_PITCH], own[SKEIN_PITCH];

    double guess; // of the distance to the last of the nearest
    uint64_t pairs;
    uint32_t fewest, most;
    _Alignas(SK_LINE) char columns[]; // `self`, and then `sums`
} sk_desk;

struct sk_stretch {
    int64_t first, last; // bins
};

typedef struct sk_search {
    skein_search_desc desc;
    const skein_view *view; // of the run under way
    uint64_t salt;
    size_t self_words;
    bool mirrored;    // the seekers' own records hold all of `self`
    uint32_t written; // a bit for each of those

    // The seekers' roster starts with `self`. Unless `among` is given, it has `other` too, and the
    // seekers are their own targets.
    skein_query *seeker_query, *target_query, *sort_query;
    sk_strips seekers, separate_targets, *targets;
    sk_sorter turns;
    double slack; // the farthest that a target has moved along an axis since the index was built

    char *desks;
    size_t desk_count, desk_size;

    // Among ranks.
    skein_ranks *ranks;
    size_t own_sheets, own_seekers;        // of the seekers' roster; ghosts follow
    SK_ARRAY(struct sk_stretch) stretches; // of the seekers' sheets, and then of separate targets'
    SK_ARRAY(uint64_t) ghosts;
    sk_bytes outgoing;
} sk_search;

// desk.c
bool sk_desks_prepare(sk_search *search, const skein_view *view);
sk_desk *sk_desk_of(const sk_search *search, unsigned worker);
void sk_desk_load(const sk_search *search, sk_desk *desk, const sk_entry *entries, size_t count);
void sk_desk_clear(const sk_search *search, sk_desk *desk);
void sk_desk_finish(const sk_search *search, sk_desk *desk, const skein_kernels *kernels);
skein_total sk_desks_total(const sk_search *search);

// sweep.c: a loop over the seekers' slots.
skein_job_fn sk_sweep;

// single.c: the same for the nearest, and the whole of a sequential update.
skein_job_fn sk_sweep_nearest;
bool sk_take_turns(sk_search *search);

// halo.c. Adding the ghosts counts the agents of all ranks; a failure fails the system.
bool sk_halo_add(sk_search *search, size_t *agents);
void sk_halo_total(skein_ranks *ranks, skein_total *total);

// resort.c: the system that sorts the seekers' rows.
skein_view_fn sk_resort;

// search.c
sk_geometry sk_search_geometry(const sk_search *search, size_t agents);

#endif
