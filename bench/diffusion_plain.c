// See diffusion_plain.h. It is compiled for this machine, and its inner loop is vectorised.
#include "diffusion_plain.h"

#include <stddef.h>

void diffuse_plainly(float *to, const float *from, int side, float rate, float kept, int threads) {
    const float own = kept * (1 - 4 * rate);
    const float each = kept * rate;
    const int last = side - 1;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < side; y++) {
        const float *row = from + (size_t)y * side;
        const float *below = from + (size_t)(y ? y - 1 : last) * side;
        const float *above = from + (size_t)(y < last ? y + 1 : 0) * side;
        float *result = to + (size_t)y * side;
        result[0] = own * row[0] + each * (row[last] + row[1] + below[0] + above[0]);
#pragma omp simd
        for (int x = 1; x < last; x++)
            result[x] = own * row[x] + each * (row[x - 1] + row[x + 1] + below[x] + above[x]);
        result[last] =
            own * row[last] + each * (row[last - 1] + row[0] + below[last] + above[last]);
    }
}
