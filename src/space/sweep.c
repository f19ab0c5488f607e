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

// Slots [begin, end) lie in one strip, and stand on the desk from `first` on. Lanes past the end
// hold the next agents, whose sums the next call overwrites.
static void meet_run(const sk_search *search, sk_desk *desk, const skein_kernels *kernels,
                     const surroundings *around, size_t begin, size_t end, size_t first) {
    const sk_geometry *geometry = &search->seekers.geometry;
    const sk_entry *entries = search->seekers.sorter.entries.items;
    double reach = sk_safe_reach(geometry, search->desc.radius);
    bool periodic = geometry->box.boundary == SKEIN_PERIODIC;
    for (size_t slot = begin; slot < end; slot += kernels->lanes) {
        double low = entries[slot].key, high = entries[SK_MIN(slot + kernels->lanes, end) - 1].key;
        low -= reach + sk_key_slack(geometry, low);
        high += reach + sk_key_slack(geometry, high);
        skein_span spans[2 * SK_COUNT(around->strips)], *last = spans;
        for (size_t i = 0; i < around->count; i++)
            last = sk_strip_spans(search->targets, around->strips[i], low, high,
                                  around->strips[i] == around->strip, last);
        bool wrap = periodic && (around->across_seam || low < 0 || high >= geometry->box.size[0]);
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
