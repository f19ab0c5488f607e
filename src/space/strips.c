// Choosing the strips.
#include "space/strips.h"

#include <float.h>

enum { MOST_STRIPS = 1 << 29, AGENTS_PER_STRIP = 8 };

static double seam_error_of(const sk_space *space, skein_box box) {
    if (box.boundary != SKEIN_PERIODIC) return 0;
    double longest = SK_MAX(SK_MAX(box.size[0], box.size[1]), space->dim == 3 ? box.size[2] : 0);
    return 2 * longest * (space->real_size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON);
}

static uint32_t power_of_two_from(double count) {
    uint32_t power = 1;
    while (power < count && power < MOST_STRIPS) power *= 2;
    return power;
}

static uint32_t strips_wanted(size_t dim, skein_box box, size_t axis, double width, size_t agents) {
    if (axis >= dim) return 1;
    double fitting = box.size[axis] / width;
    if (box.boundary == SKEIN_PERIODIC) return (uint32_t)SK_MAX(SK_MIN(fitting, MOST_STRIPS), 1);
    if (box.boundary == SKEIN_WALLS) return power_of_two_from(fitting + 2);
    uint32_t side = 1; // of a square or a cube of the agents
    while ((double)side * side * (dim == 3 ? side : 1) < (double)agents) side *= 2;
    return side;
}

sk_strips sk_strips_for(const sk_space *space, skein_box box, double width, size_t agents) {
    sk_strips strips = {.seam_error = seam_error_of(space, box)};
    width = sk_safe_reach(width, strips.seam_error);
    uint32_t wanted[2];
    uint32_t counts[2];
    for (size_t i = 0; i < 2; i++) {
        wanted[i] = strips_wanted(space->dim, box, i + 1, width, agents);
        counts[i] = wanted[i];
    }
    while ((uint64_t)counts[0] * counts[1] > SK_MAX(agents / AGENTS_PER_STRIP, 16)) {
        uint32_t *larger = &counts[counts[1] > counts[0]];
        *larger = power_of_two_from(*larger) / 2;
    }
    for (size_t i = 0; i < 2; i++) {
        sk_axis *axis = &strips.axes[i];
        *axis = (sk_axis){1 / width, -MOST_STRIPS, MOST_STRIPS, counts[i], counts[i] - 1};
        if (box.boundary != SKEIN_PERIODIC) continue;
        // Only a multiple of the folded count keeps the last strip beside the first.
        uint32_t all = wanted[i] / counts[i] * counts[i];
        *axis = (sk_axis){.per_length = i + 1 < space->dim ? all / box.size[i + 1] : 0,
                          .high = (int32_t)all - 1,
                          .count = counts[i],
                          .mask = all > counts[i] ? counts[i] - 1 : UINT32_MAX};
    }
    return strips;
}

bool sk_strips_equal(const sk_strips *a, const sk_strips *b) {
    for (size_t i = 0; i < 2; i++) {
        const sk_axis *left = &a->axes[i];
        const sk_axis *right = &b->axes[i];
        if (left->per_length != right->per_length || left->high != right->high ||
            left->count != right->count)
            return false;
    }
    return true;
}

uint32_t sk_bin_search(const sk_entry *entries, uint32_t begin, uint32_t end, float key,
                       bool inclusive) {
    while (begin < end) {
        uint32_t middle = begin + (end - begin) / 2;
        if (inclusive ? entries[middle].key < key : entries[middle].key <= key)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}
