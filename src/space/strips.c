// Building the neighbour index.
#include "space/strips.h"

#include <float.h>

enum { MOST_STRIPS = 1 << 29, AGENTS_PER_STRIP = 8 };

double sk_safe_reach(const sk_geometry *geometry, double radius) {
    const double *size = geometry->box.size;
    double longest = SK_MAX(SK_MAX(size[0], size[1]), geometry->dim == 3 ? size[2] : 0);
    double epsilon = geometry->real_size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
    // The last term covers offsets whose squares underflow to zero.
    return radius * (1 + 1e-5) +
           (geometry->box.boundary == SKEIN_PERIODIC ? 2 * longest * epsilon : 0) + 1e-18;
}

static uint32_t power_of_two_from(double count) {
    uint32_t power = 1;
    while (power < count && power < MOST_STRIPS) power *= 2;
    return power;
}

static uint32_t strips_wanted(const sk_geometry *geometry, size_t axis, double width,
                              size_t agents) {
    if (axis >= geometry->dim) return 1;
    double fitting = geometry->box.size[axis] / width;
    if (geometry->box.boundary == SKEIN_PERIODIC)
        return (uint32_t)SK_MAX(SK_MIN(fitting, MOST_STRIPS), 1);
    if (geometry->box.boundary == SKEIN_WALLS) return power_of_two_from(fitting + 2);
    uint32_t side = 1; // of a square or a cube of the agents
    while ((double)side * side * (geometry->dim == 3 ? side : 1) < (double)agents) side *= 2;
    return side;
}

sk_geometry sk_geometry_for(size_t dim, size_t real_size, skein_box box, double width,
                            size_t agents) {
    sk_geometry geometry = {.dim = dim, .real_size = real_size, .box = box};
    width = sk_safe_reach(&geometry, width);
    uint32_t wanted[2], counts[2];
    for (size_t i = 0; i < 2; i++)
        counts[i] = wanted[i] = strips_wanted(&geometry, i + 1, width, agents);
    while ((uint64_t)counts[0] * counts[1] > SK_MAX(agents / AGENTS_PER_STRIP, 16)) {
        uint32_t *larger = &counts[counts[1] > counts[0]];
        *larger = power_of_two_from(*larger) / 2;
    }
    for (size_t i = 0; i < 2; i++) {
        sk_axis *axis = &geometry.axes[i];
        *axis = (sk_axis){1 / width, -MOST_STRIPS, MOST_STRIPS, counts[i], counts[i] - 1};
        if (box.boundary != SKEIN_PERIODIC) continue;
        // Only a multiple of the folded count keeps the last strip beside the first.
        uint32_t all = wanted[i] / counts[i] * counts[i];
        *axis = (sk_axis){i + 1 < dim ? all / box.size[i + 1] : 0, 0, (int32_t)all - 1, counts[i],
                          all > counts[i] ? counts[i] - 1 : UINT32_MAX};
        geometry.folded |= all > counts[i];
    }
    return geometry;
}

// The bounds on a coordinate, as [low, high). A key must be a finite float.
static double lowest(const sk_geometry *geometry) {
    return geometry->box.boundary == SKEIN_PERIODIC ? 0 : -FLT_MAX;
}

static double beyond(const sk_geometry *geometry, size_t axis) {
    return geometry->box.boundary == SKEIN_PERIODIC ? geometry->box.size[axis] : FLT_MAX;
}

SKEIN_INLINE void classify_as(const sk_strips *strips, size_t sheet, sk_entry *restrict entries,
                              size_t dim, size_t real_size) {
    const sk_geometry geometry = strips->geometry;
    char *const *columns = sk_columns_of(&strips->sorter.roster, sheet) + strips->position;
    const char *xs = columns[0], *ys = columns[1], *zs = columns[dim - 1];
    const double low = lowest(&geometry),
                 high[3] = {beyond(&geometry, 0), beyond(&geometry, 1), beyond(&geometry, dim - 1)};
    uint32_t none = (uint32_t)strips->sorter.bucket_count;
    for (size_t row = 0, count = strips->sorter.roster.sheets.items[sheet].count; row < count;
         row++) {
        double x = sk_real_at(xs, real_size, row), y = sk_real_at(ys, real_size, row),
               z = sk_real_at(zs, real_size, row);
        uint32_t strip = sk_strip_along(geometry.axes[0], y);
        if (dim == 3) strip += sk_strip_along(geometry.axes[1], z) * geometry.axes[0].count;
        bool valid =
            (x >= low) & (x < high[0]) & (y >= low) & (y < high[1]) & (z >= low) & (z < high[2]);
        sk_entry_put(&entries[row], (float)x, valid ? strip : none);
    }
}

SKEIN_INLINE void classify_any(const sk_sorter *sorter, size_t sheet, sk_entry *entries) {
    const sk_strips *strips = sorter->data;
    bool single = strips->geometry.real_size == sizeof(float), flat = strips->geometry.dim == 2;
    if (single && flat)
        classify_as(strips, sheet, entries, 2, sizeof(float));
    else if (single)
        classify_as(strips, sheet, entries, 3, sizeof(float));
    else if (flat)
        classify_as(strips, sheet, entries, 2, sizeof(double));
    else
        classify_as(strips, sheet, entries, 3, sizeof(double));
}

static void classify(const sk_sorter *sorter, size_t sheet, sk_entry *entries) {
    classify_any(sorter, sheet, entries);
}

SKEIN_FOR_AVX2 static void classify_avx2(const sk_sorter *sorter, size_t sheet, sk_entry *entries) {
    classify_any(sorter, sheet, entries);
}

SKEIN_INLINE void carry_as(const sk_strips *strips, size_t begin, size_t end, size_t real_size,
                           size_t words) {
    const sk_entry *entries = strips->sorter.entries.items;
    char *const *sheets = strips->sorter.roster.columns.items + strips->position;
    size_t width = strips->sorter.roster.width;
    char *restrict record = strips->records.items + begin * words * real_size;
    for (size_t slot = begin; slot < end; slot++, record += words * real_size) {
        char *const *columns = sheets + (entries[slot].ref >> SK_CHUNK_BITS) * width;
        size_t offset = entries[slot].ref % SK_CHUNK_ROWS * real_size;
        for (size_t i = 0; i < words; i++)
            memcpy(record + i * real_size, columns[i] + offset, real_size);
    }
}

void sk_strips_carry(const sk_strips *strips, size_t begin, size_t end) {
    bool single = strips->geometry.real_size == sizeof(float);
    if (single && strips->carried == 4)
        carry_as(strips, begin, end, sizeof(float), 4); // a position and a velocity
    else if (single)
        carry_as(strips, begin, end, sizeof(float), strips->carried);
    else
        carry_as(strips, begin, end, sizeof(double), strips->carried);
}

static void fill_strip(const sk_sorter *sorter, size_t strip) {
    const sk_strips *strips = sorter->data;
    sk_bucket bucket = sorter->buckets.items[strip];
    if (strips->carried && bucket.begin < bucket.end)
        sk_strips_carry(strips, bucket.begin, bucket.end);
    for (uint32_t slot = bucket.begin; strips->mapped && slot < bucket.end; slot++) {
        skein_entity entity = sk_row_list_entity(&sorter->roster, sorter->entries.items[slot].ref);
        if (entity.bits) strips->slots.items[sk_index_of(entity)] = slot; // or it is a ghost
    }
}

bool sk_strips_build(sk_strips *strips, const skein_world *world, sk_workers workers) {
    const skein_allocator *allocator = &world->allocator;
    sk_sorter *sorter = &strips->sorter;
    sorter->bucket_count = (size_t)strips->geometry.axes[0].count * strips->geometry.axes[1].count;
    sorter->classify = world->simd >= SKEIN_SIMD_AVX2 ? classify_avx2 : classify;
    sorter->sorted = fill_strip;
    sorter->by_ticket = false;
    sorter->data = strips;
    return sk_reserve(allocator, strips->records,
                      (sorter->roster.count + 1) * strips->carried * strips->geometry.real_size +
                          1) &&
           (!strips->mapped || sk_resize(allocator, strips->slots, world->store.records.count)) &&
           sk_sorter_run(sorter, allocator, workers);
}

void sk_strips_report(const sk_strips *strips, const skein_view *view) {
    const sk_geometry *geometry = &strips->geometry;
    const sk_row_list *roster = &strips->sorter.roster;
    skein_error fault = {0};
    uint64_t lowest_id = UINT64_MAX;
    for (uint32_t sheet = 0; sheet < roster->sheets.count; sheet++)
        for (uint32_t row = 0; row < roster->sheets.items[sheet].count; row++)
            for (size_t axis = geometry->dim; axis-- > 0;) {
                uint32_t ref = sheet << SK_CHUNK_BITS | row;
                double value = sk_real_at(sk_columns_of(roster, sheet)[strips->position + axis],
                                          geometry->real_size, row);
                if ((value >= lowest(geometry) && value < beyond(geometry, axis)) ||
                    sk_row_list_id(roster, ref) > lowest_id)
                    continue;
                lowest_id = sk_row_list_id(roster, ref);
                sk_error_set(&fault, SKEIN_INVALID,
                             "agent %llu (entity %#llx) has %c = %g, which is not in [%g, %g)",
                             (unsigned long long)lowest_id,
                             (unsigned long long)sk_row_list_entity(roster, ref).bits, "xyz"[axis],
                             value, lowest(geometry), beyond(geometry, axis));
            }
    sk_view_fail(view, SKEIN_FAILED, "%s", fault.message);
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

void sk_strips_release(const skein_allocator *allocator, sk_strips *strips) {
    sk_sorter_release(allocator, &strips->sorter);
    sk_release(allocator, strips->records);
    sk_release(allocator, strips->slots);
}
