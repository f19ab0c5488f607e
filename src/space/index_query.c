// Asking the public index about one point or box.
#include "space/index.h"

// A box that starts within the period, and keeps its size. False if nothing can lie in it.
static bool region_of(const skein_index *index, const double *low, const double *high,
                      sk_region *region) {
    const sk_space *space = &index->sorted.space;
    for (size_t i = 0; i < space->dim; i++) {
        if (!(low[i] <= high[i])) return false;
        const bool is_all = high[i] - low[i] >= space->period[i] && space->period[i] < HUGE_VAL;
        region->low[i] = is_all ? 0 : sk_wrapped(low[i], space->period[i]);
        region->high[i] = region->low[i] == low[i] ? high[i] : region->low[i] + (high[i] - low[i]);
        if (is_all) region->high[i] = space->period[i];
        if (isnan(region->low[i])) return false;
    }
    return true;
}

static size_t ask(const skein_index *index, const double *low, const double *high, double radius,
                  bool counts_all, skein_neighbor *found, size_t capacity) {
    sk_walk walk = {.region.radius2 = sk_square_of(radius),
                    .skipped = SK_NO_SLOT,
                    .counts_all = counts_all,
                    .found = found,
                    .capacity = capacity};
    if (!region_of(index, low, high, &walk.region)) return 0;
    const size_t count = index->sorted.routines->walk(&index->sorted, &walk);
    for (size_t i = 0; i < SK_MIN(count, capacity); i++)
        found[i].entity =
            index->query ? sk_index_entity(index, found[i].entity.bits) : (skein_entity){0};
    return count;
}

size_t skein_index_within(const skein_index *index, const double *point, double radius,
                          skein_neighbor *found, size_t capacity) {
    return ask(index, point, point, radius, true, found, capacity);
}

size_t skein_index_nearest(const skein_index *index, const double *point, skein_neighbor *found,
                           size_t count) {
    return ask(index, point, point, HUGE_VAL, false, found, count);
}

size_t skein_index_in_box(const skein_index *index, const double *low, const double *high,
                          skein_neighbor *found, size_t capacity) {
    return ask(index, low, high, 0, true, found, capacity);
}
