// The radius search: agents that follow one another in a strip fill a vector's lanes, and meet the
// candidates that any of them might see.
#include "space/search.h"

// The strips beside one, in the order in which they are met.
typedef struct surroundings {
    size_t strip, count, strips[9];
    bool across_seam;
} surroundings;

static surroundings surroundings_of(const sk_geometry *geometry, size_t strip) {
    const sk_axis *axes = geometry->axes;
    uint32_t y = (uint32_t)(strip % axes[0].count), z = (uint32_t)(strip / axes[0].count);
    sk_ring ys = sk_ring_around(axes[0], y, 1), zs = sk_ring_around(axes[1], z, 1);
    surroundings around = {.strip = strip};
    for (uint32_t j = 0; j < zs.count; j++)
        for (uint32_t i = 0; i < ys.count; i++)
            around.strips[around.count++] = sk_ring_at(zs, j) * axes[0].count + sk_ring_at(ys, i);
    around.across_seam = geometry->folded || y == 0 || y == axes[0].count - 1 ||
                         (geometry->dim == 3 && (z == 0 || z == axes[1].count - 1));
    return around;
}

static size_t strip_of_slot(const sk_sorter *sorter, size_t slot) {
    size_t low = 0, high = sorter->bucket_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sorter->buckets.items[middle].end <= slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Cuts a span in three, so that only the agents' own slots are tested for being oneself.
static skein_span *set_apart(skein_span *span, uint32_t begin, uint32_t end) {
    span[2] = (skein_span){end, span->end, false};
    span[1] = (skein_span){begin, end, true};
    span[0] = (skein_span){span->begin, begin, false};
    return span + 3;
}

// The stretches of x that the blocks of a run must see, and the candidates in them.
typedef struct windows {
    size_t count;
    float edges[2 * SKEIN_BATCH];       // for each block, the low and the high
    uint32_t slots[9][2 * SKEIN_BATCH]; // for each strip, what those lead to
} windows;

// All blocks at once, so that finding the bins vectorises and their loads overlap.
static void look_up(const sk_sorter *targets, size_t strip, const float *edges, size_t count,
                    uint32_t *restrict slots) {
    const sk_bucket bucket = targets->buckets.items[strip];
    const uint32_t *bins = targets->bins.items + bucket.begin + strip;
    if (bucket.begin == bucket.end) {
        memset(slots, 0, 2 * count * sizeof *slots);
        return;
    }
    for (size_t i = 0; i < 2 * count; i++) slots[i] = sk_bin_of(&bucket, edges[i]);
    for (size_t i = 0; i < 2 * count; i += 2) {
        slots[i] = sk_bound_in_bin(targets, bins + slots[i], edges[i], true);
        slots[i + 1] = sk_bound_in_bin(targets, bins + slots[i + 1], edges[i + 1], false);
    }
}

// Slots [begin, end) lie in one strip, and stand on the desk from `first` on. Lanes past the end
// hold the next agents, whose sums the next call overwrites.
static void meet_run(const sk_search *search, sk_desk *desk, const skein_kernels *kernels,
                     const surroundings *around, size_t begin, size_t end, size_t first) {
    const sk_geometry *geometry = &search->seekers.geometry;
    const sk_strips *targets = search->targets;
    const sk_entry *entries = search->seekers.sorter.entries.items;
    const size_t lanes = kernels->lanes;
    // The slack covers the rounding of the keys, and of the sums below.
    double slack =
        sk_key_slack(geometry, fmaxf(fabsf(entries[begin].key), fabsf(entries[end - 1].key)));
    const float reach = (float)(sk_safe_reach(geometry, search->desc.radius) + slack),
                size = (float)geometry->box.size[0];
    const bool periodic = geometry->box.boundary == SKEIN_PERIODIC,
               own_targets = targets == &search->seekers;
    windows windows;
    windows.count = 0;
    for (size_t slot = begin; slot < end; slot += lanes, windows.count++) {
        windows.edges[2 * windows.count] = entries[slot].key - reach;
        windows.edges[2 * windows.count + 1] = entries[SK_MIN(slot + lanes, end) - 1].key + reach;
    }
    for (size_t i = 0; i < around->count; i++)
        look_up(&targets->sorter, around->strips[i], windows.edges, windows.count,
                windows.slots[i]);
    for (size_t slot = begin, edge = 0; slot < end; slot += lanes, edge += 2) {
        float low = windows.edges[edge], high = windows.edges[edge + 1];
        bool crosses = periodic && (low < 0 || high >= size),
             wrap = crosses || (periodic && around->across_seam);
        skein_span spans[2 * SK_COUNT(around->strips)], *last = spans;
        for (size_t i = 0; i < around->count; i++) {
            bool near = around->strips[i] == around->strip && (own_targets || targets->mapped);
            if (crosses)
                last = sk_strip_spans(targets, around->strips[i], low, high, near, last);
            else
                *last++ = (skein_span){windows.slots[i][edge], windows.slots[i][edge + 1], near};
            if (near && own_targets && !wrap)
                last = set_apart(last - 1, (uint32_t)slot, (uint32_t)SK_MIN(slot + lanes, end));
        }
        kernels->meet(&desk->batch, first + slot - begin, spans, (size_t)(last - spans), wrap);
    }
}

void sk_sweep(const skein_job *job) {
    const sk_search *search = job->data;
    const sk_sorter *seekers = &search->seekers.sorter;
    const skein_kernels *kernels = &search->desc.rule->kernels[search->view->simd];
    sk_desk *desk = sk_desk_of(search, job->worker);
    size_t strip = strip_of_slot(seekers, job->begin);
    for (size_t first = job->begin; first < job->end; first += SKEIN_BATCH) {
        size_t end = SK_MIN(first + SKEIN_BATCH, job->end);
        sk_desk_load(search, desk, seekers->entries.items + first, end - first);
        if (kernels->lanes == 1) sk_desk_clear(search, desk);
        for (size_t slot = first, stop; slot < end; slot = stop) {
            while (seekers->buckets.items[strip].end <= slot) strip++;
            stop = SK_MIN(end, seekers->buckets.items[strip].end);
            surroundings around = surroundings_of(&search->seekers.geometry, strip);
            meet_run(search, desk, kernels, &around, slot, stop, slot - first);
        }
        sk_desk_finish(search, desk, kernels);
    }
}
