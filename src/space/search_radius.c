// The radius search. Seekers that are close together fill a vector's lanes, and make a *block*. The
// strips round them give spans of candidates, a sieve keeps those that are near the block's box,
// and the rule shows each of these to all lanes.
//
// Seekers that follow one another in a strip make a good block unless the strip is dense: their box
// is then a thin slice across it. There a *slab* of several blocks is put in the order of y first.
#include "space/search.h"

// Seekers of one strip that share their spans.
typedef struct slab {
    uint32_t strip;
    uint16_t first, count; // in the batch
    float low, high;       // their least and greatest key
    const skein_rule_kernels *kernels;
} slab;

typedef struct batch_plan {
    size_t first_slot;
    size_t slab_count;
    slab slabs[SKEIN_BATCH];
    bool is_reordered;
    uint32_t slots[SKEIN_BATCH]; // of the seekers, if it is
} batch_plan;

static size_t strip_of_slot(const sk_sorter *sorter, size_t slot) {
    size_t low = 0;
    size_t high = sorter->bucket_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sorter->buckets.items[middle].end <= slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// ---- Making blocks ----

// Roughly, by counting: any order gives the same results.
static void order_by_y(const sk_sorted *seekers, size_t first, size_t count, uint32_t *slots) {
    const size_t size = seekers->space.real_size;
    const char *ys = sk_coordinates_along(seekers, 1) + first * size;
    const sk_range range = sk_range_of(ys, size, count);
    const double scale = (double)(count - 1) / SK_MAX(range.high - range.low, 1e-30);
    uint8_t bins[SKEIN_BATCH];
    uint16_t starts[SKEIN_BATCH + 1];
    memset(starts, 0, (count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        bins[i] = (uint8_t)(int)((sk_real_at(ys, size, i) - range.low) * scale);
        starts[bins[i] + 1]++;
    }
    for (size_t bin = 1; bin < count; bin++) starts[bin] += starts[bin - 1];
    for (size_t i = 0; i < count; i++) slots[starts[bins[i]]++] = (uint32_t)(first + i);
}

// A longer block has more candidates, so the widest vectors pay only where they fill quickly.
static const skein_rule_kernels *kernels_for(const sk_search *search, double spacing) {
    const skein_rule_kernels *widest = sk_kernels_of(search);
    if (search->simd != SKEIN_SIMD_AVX512 || search->rule_1) return widest;
    bool is_dense = spacing * (double)widest->lanes < 2 * search->width;
    return is_dense ? widest : &search->rule.kernels[SKEIN_SIMD_AVX2];
}

// Cuts the seekers [begin, end) of one strip into slabs whose blocks are about square.
static void plan_strip(const sk_search *search, batch_plan *plan, size_t strip, size_t begin,
                       size_t end) {
    const sk_sorted *seekers = &search->seekers.sort->sorted;
    const sk_entry *entries = seekers->sorter.entries.items;
    const double spacing =
        (double)(entries[end - 1].key - entries[begin].key) / (double)(end - begin);
    const skein_rule_kernels *kernels = kernels_for(search, spacing);
    const double flatness =
        1 / (seekers->strips.axes[0].per_length * spacing * (double)kernels->lanes);
    size_t blocks = 1;
    if (flatness >= 4 && kernels->lanes > 1)
        blocks = (size_t)sqrt(SK_MIN(flatness, SKEIN_BATCH * SKEIN_BATCH));

    for (size_t slot = begin; slot < end;) {
        const size_t count = SK_MIN(blocks * kernels->lanes, end - slot);
        const size_t first = slot - plan->first_slot;
        plan->slabs[plan->slab_count++] = (slab){.strip = (uint32_t)strip,
                                                 .first = (uint16_t)first,
                                                 .count = (uint16_t)count,
                                                 .low = entries[slot].key,
                                                 .high = entries[slot + count - 1].key,
                                                 .kernels = kernels};
        if (count > kernels->lanes) {
            order_by_y(seekers, slot, count, plan->slots + first);
            plan->is_reordered = true;
        }
        slot += count;
    }
}

// ---- Meeting ----

size_t sk_list_spans(sk_batch *batch, const sk_ring *rings, const sk_window *window) {
    const sk_sorter *sorter = &sk_sorted_targets(batch->search)->sorter;
    // With their own radii, seekers' rings differ, and the order must not depend on the ring.
    const bool ascends = batch->search->desc.radii.id;
    if (!sk_batch_reserve(batch, spans,
                          (size_t)SK_SPANS_PER_STRIP * rings[0].count * rings[1].count))
        return SIZE_MAX;
    sk_span *end = batch->spans.items;
    for (uint32_t j = 0; j < rings[1].count; j++) {
        const size_t z = ascends ? sk_ring_ascending(rings[1], j) : sk_ring_at(rings[1], j);
        for (uint32_t i = 0; i < rings[0].count; i++) {
            const size_t y = ascends ? sk_ring_ascending(rings[0], i) : sk_ring_at(rings[0], i);
            end = sk_strip_spans(sorter, z * rings[0].size + y, window, end);
        }
    }
    batch->spans.count = (size_t)(end - batch->spans.items);
    size_t slots = 0;
    for (const sk_span *span = batch->spans.items; span < end; span++)
        slots += span->end - span->begin;
    return sk_batch_reserve(batch, slots, slots + SK_FAN) ? slots : SIZE_MAX;
}

bool sk_is_near_seam(const sk_sorted *targets, const sk_region *region, double radius) {
    const sk_space *space = &targets->space;
    if (space->period[0] == HUGE_VAL) return false;
    const double reach = sk_safe_reach(radius, targets->strips.seam_error);
    bool is_near = false;
    for (size_t i = 0; i < space->dim; i++)
        is_near |= (region->low[i] <= reach) | (region->high[i] + reach >= space->period[i]);
    return is_near;
}

static void rings_around(const sk_search *search, size_t strip, double radius, sk_ring *rings) {
    const sk_strips *strips = &sk_sorted_targets(search)->strips;
    const uint32_t places[2] = {(uint32_t)strip % strips->axes[0].count,
                                (uint32_t)strip / strips->axes[0].count};
    const double reach = sk_safe_reach(radius, strips->seam_error);
    for (size_t i = 0; i < 2; i++) {
        double steps = search->desc.radii.id ? sk_steps_for(strips->axes[i], reach) : 1;
        rings[i] = sk_ring_around(strips->axes[i], places[i], steps);
    }
}

// Lanes past the slab's end hold the next seekers, whose sums a later call overwrites.
static void meet_slab(sk_batch *batch, const slab *slab, const sk_ring *rings, double radius) {
    const sk_sorted *targets = sk_sorted_targets(batch->search);
    const sk_routines *routines = targets->routines;
    const sk_window window =
        sk_window_for(&targets->strips, targets->space.period[0], slab->low, slab->high, radius);
    if (sk_list_spans(batch, rings, &window) == SIZE_MAX) return;
    const size_t end = slab->first + slab->count;
    const size_t lanes = slab->kernels->lanes;
    for (size_t first = slab->first; first < end; first += lanes) {
        const sk_region region =
            routines->region_of(&batch->shown, first, SK_MIN(lanes, end - first));
        const bool wrap = sk_is_near_seam(targets, &region, radius);
        size_t count = routines->sieve(targets, &region, wrap, batch->spans.items,
                                       batch->spans.count, batch->slots.items);
        slab->kernels->meet_candidates(&batch->shown, first, batch->slots.items, count, wrap);
        if (batch->search->desc.sight)
            sk_mind_sight(batch, &region, first, SK_MIN(lanes, end - first), count);
    }
}

static void meet_slabs(sk_batch *batch, const batch_plan *plan) {
    const sk_search *search = batch->search;
    const sk_routines *routines = sk_sorted_targets(search)->routines;
    const bool has_radii = search->desc.radii.id;
    double radius = search->desc.radius;
    sk_ring rings[2];
    for (const slab *slab = plan->slabs; slab < plan->slabs + plan->slab_count; slab++) {
        if (has_radii)
            radius = sqrt(routines->region_of(&batch->shown, slab->first, slab->count).radius2);
        if (has_radii || slab == plan->slabs || slab->strip != slab[-1].strip)
            rings_around(search, slab->strip, radius, rings);
        meet_slab(batch, slab, rings, radius);
    }
}

void sk_meet_within_radius(const skein_job *job) {
    const sk_search *search = job->data;
    const sk_sorter *sorter = &search->seekers.sort->sorted.sorter;
    sk_batch *batch = sk_batch_of(search, job->worker);
    size_t strip = strip_of_slot(sorter, job->begin);
    batch_plan plan;
    for (size_t first = job->begin; first < job->end; first += SKEIN_BATCH) {
        const size_t end = SK_MIN(first + SKEIN_BATCH, job->end);
        plan.first_slot = first;
        plan.slab_count = 0;
        plan.is_reordered = false;
        for (uint32_t i = 0; i < SKEIN_BATCH; i++) plan.slots[i] = (uint32_t)first + i;
        for (size_t slot = first; slot < end;) {
            while (sorter->buckets.items[strip].end <= slot) strip++;
            const size_t stop = SK_MIN(end, sorter->buckets.items[strip].end);
            plan_strip(search, &plan, strip, slot, stop);
            slot = stop;
        }
        sk_batch_load(batch, plan.is_reordered ? plan.slots : NULL, first, end - first);
        meet_slabs(batch, &plan);
        sk_batch_finish(batch);
    }
}
