// The loops over one row of a grid that diffusion is made of, for each instruction set.
#ifndef SK_STENCIL_H
#define SK_STENCIL_H

#include <skein/grid.h>

// One row of an explicit step.
typedef struct sk_stencil {
    float *result;
    size_t count;
    const float *old;         // has a ghost cell before its first and after its last
    const float *sides[2][2]; // the old rows below and above, along y and along z
    const float *upcoming;    // a row of the grid that will soon be copied
    const uint8_t *closed;    // NULL if the grid has no obstacles
    bool is_3d;
    float rates[3]; // the share of a difference that crosses a face, along each axis
    float kept;     // the share that does not decay
} sk_stencil;

typedef struct sk_row_kernels {
    void (*diffuse)(const sk_stencil *stencil);
    // Writes the sums of values and deposits, and sets the deposits to 0.
    void (*take_deposits)(float *sums, const float *values, int64_t *deposits, size_t count,
                          double quantum);
} sk_row_kernels;

sk_row_kernels sk_row_kernels_for(skein_simd simd);

#endif
