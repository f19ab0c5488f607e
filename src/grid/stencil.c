// The loops of diffusion. One text is compiled for each instruction set, and as each cell's
// arithmetic has one order, all give the same bits.
#include "grid/stencil.h"
#include "base/memory.h"

// Smaller values become 0, before decay takes them to the subnormals, on which CPUs are slow.
#define SMALLEST_VALUE 1e-30f

// What flows into a cell along one axis, for a rate of 1.
SKEIN_INLINE float inflow(float own, float lower, float upper, uint32_t closed, int axis) {
    return skein_select(closed & skein_grid_face(axis, 0), 0, lower - own) +
           skein_select(closed & skein_grid_face(axis, 1), 0, upper - own);
}

// The last two arguments are constants wherever this is inlined.
SKEIN_INLINE void diffuse_cells(sk_stencil row, size_t first, size_t count, bool is_3d,
                                bool has_obstacles) {
    SKEIN_INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        const ptrdiff_t x = (ptrdiff_t)(first + i);
        uint32_t closed = has_obstacles ? row.closed[x] : 0;
        float own = row.old[x];
        float change = row.rates[0] * inflow(own, row.old[x - 1], row.old[x + 1], closed, 0);
        change += row.rates[1] * inflow(own, row.sides[0][0][x], row.sides[0][1][x], closed, 1);
        if (is_3d)
            change += row.rates[2] * inflow(own, row.sides[1][0][x], row.sides[1][1][x], closed, 2);
        float value = (own + change) * row.kept;
        row.result[x] = skein_select(fabsf(value) < SMALLEST_VALUE, 0, value);
    }
}

// All that this reads is in the cache, so memory is meanwhile kept busy with the upcoming row.
SKEIN_INLINE void diffuse_row(sk_stencil row, bool is_3d, bool has_obstacles) {
    enum { LINE = SK_LINE / sizeof(float), PIECE = 4 * LINE };
    size_t first = 0;
    for (; first + PIECE <= row.count; first += PIECE) {
        for (size_t i = 0; i < PIECE; i += LINE) __builtin_prefetch(row.upcoming + first + i);
        diffuse_cells(row, first, PIECE, is_3d, has_obstacles);
    }
    diffuse_cells(row, first, row.count - first, is_3d, has_obstacles);
}

SKEIN_INLINE void diffuse(const sk_stencil *row) {
    if (row->is_3d && row->closed)
        diffuse_row(*row, true, true);
    else if (row->is_3d)
        diffuse_row(*row, true, false);
    else if (row->closed)
        diffuse_row(*row, false, true);
    else
        diffuse_row(*row, false, false);
}

SKEIN_INLINE void take_deposits(float *sums, const float *values, int64_t *deposits, size_t count,
                                double quantum) {
    SKEIN_INDEPENDENT
    for (size_t x = 0; x < count; x++) {
        // The conversion to double, for up to SKEIN_MAX_QUANTA: AVX2 has no instruction for it.
        uint64_t shifted = skein_bits_of(SKEIN_ROUNDER) + (uint64_t)deposits[x];
        double quanta = skein_double_of(shifted) - SKEIN_ROUNDER;
        sums[x] = values[x] + (float)(quanta * quantum);
        deposits[x] = 0;
    }
}

#define KERNELS(level, target)                                                                    \
    target static void diffuse_##level(const sk_stencil *row) {                                   \
        diffuse(row);                                                                             \
    }                                                                                             \
    target static void take_deposits_##level(float *sums, const float *values, int64_t *deposits, \
                                             size_t count, double quantum) {                      \
        take_deposits(sums, values, deposits, count, quantum);                                    \
    }

KERNELS(plain, )
KERNELS(avx2, SKEIN_FOR_AVX2)
KERNELS(avx512, SKEIN_FOR_AVX512)

sk_row_kernels sk_row_kernels_for(skein_simd simd) {
    if (simd == SKEIN_SIMD_AVX512) return (sk_row_kernels){diffuse_avx512, take_deposits_avx512};
    if (simd == SKEIN_SIMD_AVX2) return (sk_row_kernels){diffuse_avx2, take_deposits_avx2};
    return (sk_row_kernels){diffuse_plain, take_deposits_plain};
}
