// Walls that hide neighbours. A block first meets all of them, as in open space. The few seekers
// from whom one was hidden then start again, one at a time, with only those that they see.
#include "space/search.h"

#define SLACK 1e-5 // of a radius, which the kernels may have measured in single precision

// Lists the candidates in the seeker's range that it sees, and tells whether any was hidden.
SKEIN_INLINE bool list_visible(sk_batch *batch, const sk_sight *sight, double reach, size_t count,
                               size_t real_size) {
    const void *xs = batch->shown.others[0];
    const void *ys = batch->shown.others[1];
    const uint32_t *candidates = batch->slots.items;
    uint32_t *slots = batch->visible.items;
    size_t in_range = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = candidates[i];
        skein_xy point = {sk_real_at(xs, real_size, slot), sk_real_at(ys, real_size, slot)};
        skein_xy offset = sk_xy_sub(point, sight->eye);
        slots[in_range] = slot;
        in_range += sk_xy_dot(offset, offset) <= reach * reach;
    }
    size_t seen = 0;
    for (size_t i = 0; i < in_range; i++) {
        const uint32_t slot = slots[i];
        skein_xy point = {sk_real_at(xs, real_size, slot), sk_real_at(ys, real_size, slot)};
        slots[seen] = slot;
        seen += !sk_sight_hides(sight, point);
    }
    batch->visible.count = seen;
    return seen < in_range;
}

SKEIN_INLINE void meet_again(sk_batch *batch, size_t row, size_t count, size_t real_size) {
    const sk_search *search = batch->search;
    const skein_xy eye = {sk_real_at(batch->columns, real_size, row),
                          sk_real_at(batch->columns, real_size, SKEIN_PITCH + row)};
    const double reach = sqrt(sk_real_at(batch->radius2, real_size, row)) * (1 + SLACK);
    sk_sight sight;
    sk_sight_from(search->desc.sight, &batch->screens, eye, reach, &sight);
    if (!sight.count || !list_visible(batch, &sight, reach, count, real_size)) return;
    const size_t seen = batch->visible.count;
    batch->visible.items[seen] = 0;
    search->rule.kernels[SKEIN_SIMD_SCALAR].meet_candidates(
        &batch->shown, row, &(skein_candidates){batch->visible.items, seen, 0, seen, false});
}

void sk_mind_sight(sk_batch *batch, const sk_region *region, size_t first, size_t seekers,
                   size_t candidates) {
    const sk_search *search = batch->search;
    const sk_rectangle box = {{region->low[0], region->low[1]}, {region->high[0], region->high[1]}};
    const sk_rectangle seen = sk_rectangle_widened(box, sqrt(region->radius2) * (1 + 2 * SLACK));
    if (!sk_screens_within(search->desc.sight, seen, sk_search_allocator(search), &batch->screens))
        batch->lacked_memory = true;
    if (!batch->screens.count || !sk_batch_reserve(batch, visible, candidates + 1)) return;
    for (size_t row = first; row < first + seekers; row++) {
        if (search->rule.real_size == sizeof(float))
            meet_again(batch, row, candidates, sizeof(float));
        else
            meet_again(batch, row, candidates, sizeof(double));
    }
}
