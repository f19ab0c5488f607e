// Asking the public index.
#include "space/index.h"

enum { GRAIN = 256 };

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

// ---- All lists at once. Points are taken along the curve, so that the tree stays in cache ----

typedef struct list_job {
    skein_index *index;
    double radius2;
    size_t most;               // in a list
    atomic_bool lacked_memory; // relaxed, as it is read after the loop
} list_job;

static sk_walk walk_from(const list_job *job, size_t slot) {
    const sk_sorted *sorted = &job->index->sorted;
    double point[3] = {0};
    for (size_t i = 0; i < sorted->space.dim; i++) point[i] = sk_coordinate(sorted, slot, i);
    return (sk_walk){.region = sk_region_round(point, 3, job->radius2), .skipped = (uint32_t)slot};
}

// Leaves each list's length where the next list's start will be.
static void count_neighbors(const skein_job *range) {
    list_job *job = range->data;
    const sk_sorted *sorted = &job->index->sorted;
    const sk_neighbor_lists *lists = &job->index->lists;
    for (size_t slot = range->begin; slot < range->end; slot++) {
        sk_walk walk = walk_from(job, slot);
        walk.counts_all = true;
        size_t count =
            job->radius2 == HUGE_VAL ? sorted->count - 1 : sorted->routines->walk(sorted, &walk);
        lists->starts.items[lists->numbers.items[slot] + 1] = SK_MIN(count, job->most);
    }
}

static void list_neighbors(const skein_job *range) {
    list_job *job = range->data;
    const skein_allocator *allocator = &job->index->desc.allocator;
    const sk_sorted *sorted = &job->index->sorted;
    const sk_neighbor_lists *lists = &job->index->lists;
    SK_ARRAY(skein_neighbor) found = {0};
    for (size_t slot = range->begin; slot < range->end; slot++) {
        const size_t *start = &lists->starts.items[lists->numbers.items[slot]];
        sk_walk walk = walk_from(job, slot);
        walk.capacity = start[1] - start[0];
        if (!sk_reserve(allocator, found, walk.capacity)) {
            atomic_store_explicit(&job->lacked_memory, true, memory_order_relaxed);
            break;
        }
        walk.found = found.items;
        const size_t count = sorted->routines->walk(sorted, &walk);
        SK_ASSERT(count == walk.capacity);
        for (size_t i = 0; i < count; i++) {
            lists->neighbors.items[*start + i] = lists->numbers.items[found.items[i].entity.bits];
            lists->distances2.items[*start + i] = found.items[i].distance2;
        }
    }
    sk_release(allocator, found);
}

static bool number_points(skein_index *index, const sk_parallel *parallel) {
    const skein_allocator *allocator = &index->desc.allocator;
    sk_neighbor_lists *lists = &index->lists;
    const size_t count = index->sorted.count;
    if (!sk_reserve(allocator, lists->by_id, 2 * count + 1) ||
        !sk_reserve(allocator, lists->ids, count) ||
        !sk_reserve(allocator, lists->entities, count) ||
        !sk_reserve(allocator, lists->numbers, count) ||
        !sk_reserve(allocator, lists->starts, count + 1))
        return false;
    sk_keyed *items = lists->by_id.items;
    for (size_t slot = 0; slot < count; slot++)
        items[slot] = (sk_keyed){index->sorted.tree.ids.items[slot], .index = slot};
    items = sk_sort(parallel, items, items + count, count);
    for (size_t number = 0; number < count; number++) {
        lists->ids.items[number] = items[number].key;
        lists->entities.items[number] = sk_index_entity(index, items[number].index);
        lists->numbers.items[items[number].index] = (uint32_t)number;
    }
    return true;
}

static bool make_lists(list_job *job) {
    skein_index *index = job->index;
    const sk_workers workers = sk_workers_of_pool(index->desc.pool);
    const size_t count = index->sorted.count;
    sk_neighbor_lists *lists = &index->lists;
    if (!number_points(index, &workers.parallel)) return false;
    sk_loop(workers, "count", count, GRAIN, count_neighbors, job);
    size_t *starts = lists->starts.items;
    starts[0] = 0;
    for (size_t i = 0; i < count; i++) starts[i + 1] += starts[i];
    if (!sk_reserve(&index->desc.allocator, lists->neighbors, starts[count]) ||
        !sk_reserve(&index->desc.allocator, lists->distances2, starts[count]))
        return false;
    sk_loop(workers, "list", count, GRAIN, list_neighbors, job);
    return !job->lacked_memory;
}

skein_status skein_index_lists(skein_index *index, double radius, size_t nearest,
                               const skein_neighbor_lists **result, skein_error *error) {
    if (!(radius >= 0))
        return sk_fail(error, SKEIN_INVALID,
                       "the radius of neighbour lists is %g, and must be 0 or more", radius);
    list_job job = {
        .index = index, .radius2 = sk_square_of(radius), .most = nearest ? nearest : SIZE_MAX};
    if (!make_lists(&job)) return sk_no_memory(error, "neighbour lists");
    sk_neighbor_lists *lists = &index->lists;
    lists->public = (skein_neighbor_lists){.count = index->sorted.count,
                                           .ids = lists->ids.items,
                                           .entities = lists->entities.items,
                                           .starts = lists->starts.items,
                                           .neighbors = lists->neighbors.items,
                                           .distances2 = lists->distances2.items};
    *result = &lists->public;
    return SKEIN_OK;
}
