// The sequential update: one seeker at a time, each seeing what the earlier ones did.
//
// The targets are not sorted again as they move. Each one's copy is brought up to date in its slot.
// The tree's boxes follow it; among strips, later seekers look farther by the longest move so far.
#include "space/search.h"

typedef struct turns {
    const sk_search *search;
    sk_batch *batch;
    sk_sorted *targets;
    sk_word_list position_words;
    double drift; // the farthest that a target has moved along an axis
} turns;

static bool meet_within_radius(const turns *turns) {
    sk_batch *batch = turns->batch;
    const sk_search *search = turns->search;
    const sk_sorted *targets = turns->targets;
    const sk_strips *strips = &targets->strips;
    const size_t size = targets->space.real_size;
    double point[3] = {0};
    for (size_t i = 0; i < targets->space.dim; i++)
        point[i] = sk_real_at(batch->columns, size, i * SKEIN_PITCH);
    const sk_region region = sk_region_round(point, 3, sk_real_at(batch->radius2, size, 0));
    const double radius = search->desc.radii.id ? sqrt(region.radius2) : search->desc.radius;
    const double reach = sk_safe_reach(radius, strips->seam_error) + turns->drift;
    sk_ring rings[2];
    for (size_t i = 0; i < 2; i++) {
        const sk_axis axis = strips->axes[i];
        rings[i] =
            sk_ring_around(axis, sk_strip_along(axis, point[i + 1]), sk_steps_for(axis, reach));
    }
    const sk_window window =
        sk_window_for(strips, targets->space.period[0], point[0], point[0], radius + turns->drift);
    if (sk_list_spans(batch, rings, &window) == SIZE_MAX) return false;
    const bool wrap = sk_is_near_seam(targets, &region, radius);
    size_t count = targets->routines->sieve(targets, &region, wrap, batch->spans.items,
                                            batch->spans.count, batch->slots.items);
    sk_kernels_of(search)->meet_candidates(&batch->shown, 0, batch->slots.items, count, wrap);
    return true;
}

static bool meet_nearest(const turns *turns) {
    if (!sk_list_nearest(turns->batch)) return false;
    sk_batch_meet_lists(turns->batch);
    return true;
}

// Lets those whose turn is yet to come see what a target has done.
static void publish(turns *turns, uint32_t slot) {
    const sk_search *search = turns->search;
    sk_sorted *targets = turns->targets;
    const sk_space *space = &targets->space;
    double before[3];
    for (size_t i = 0; i < space->dim; i++) before[i] = sk_coordinate(targets, slot, i);
    char *coordinates = targets->coordinates.items + slot * space->real_size;
    sk_gather(&search->targets->rows, search->targets->refs + slot, 1, &turns->position_words,
              (sk_word_columns){coordinates, targets->pitch});
    sk_copy_others(search, slot, 1);
    if (search->source == SK_BY_NEAREST) {
        sk_tree_follow(targets, slot);
        return;
    }
    for (size_t i = 0; i < space->dim; i++) {
        double moved = fabs(sk_coordinate(targets, slot, i) - before[i]);
        if (moved > space->period[i] / 2) moved = fabs(moved - space->period[i]);
        if (moved > turns->drift) turns->drift = moved;
    }
}

bool sk_take_turns(sk_search *search) {
    const sk_row_list *rows = &search->seekers.rows;
    const sk_keyed *order = sk_shuffle(&search->tickets, rows, search->view, search->salt);
    if (!order) return false;
    turns turns = {.search = search,
                   .batch = sk_batch_of(search, 0),
                   .targets = sk_sorted_targets(search),
                   .position_words = sk_position_words(&search->space, search->targets->position)};
    for (size_t turn = 0; turn < rows->count; turn++) {
        sk_batch_load_one(turns.batch, (uint32_t)order[turn].index);
        bool ok =
            search->source == SK_BY_NEAREST ? meet_nearest(&turns) : meet_within_radius(&turns);
        if (!ok) return false;
        sk_batch_finish(turns.batch);
        if (turns.batch->own[0] != SK_NO_SLOT) publish(&turns, turns.batch->own[0]);
    }
    return true;
}
