// What pictures and pages need to know of a frame.
#include "output/frame.h"
#include "base/memory.h"

sk_bounds sk_frame_bounds(const sk_frame *frame) {
    sk_bounds bounds = {
        {0}, {frame->box.size[0], frame->box.size[1], frame->dim == 3 ? frame->box.size[2] : 1}};
    if (frame->box.boundary != SKEIN_OPEN) return bounds;
    double middle[3] = {0}, side = 0;
    for (size_t axis = 0; axis < frame->dim; axis++) {
        double low = HUGE_VAL, high = -HUGE_VAL;
        SK_EACH_AGENT (at, frame) {
            double x = sk_frame_position(frame, at.agent, axis);
            low = isfinite(x) && x < low ? x : low;
            high = isfinite(x) && x > high ? x : high;
        }
        middle[axis] = low <= high ? (low + high) / 2 : 0;
        side = SK_MAX(side, 1.1 * (high - low));
    }
    for (size_t axis = 0; axis < frame->dim; axis++) {
        bounds.size[axis] = side > 0 ? side : 1;
        bounds.low[axis] = middle[axis] - bounds.size[axis] / 2;
    }
    return bounds;
}

void sk_frame_raster(const sk_frame *frame, size_t stride, uint8_t *cells) {
    size_t width = (size_t)frame->lattice.width, height = (size_t)frame->lattice.height,
           across = sk_divide_up(width, stride);
    uint8_t *next = cells;
    for (size_t y = 0; y < height; y += stride)
        for (size_t x = 0; x < width; x += stride)
            *next++ = frame->ground && frame->ground[y * width + x];
    for (size_t i = 0; i < frame->count; i++) {
        size_t x = (size_t)(int64_t)sk_frame_position(frame, i, 0),
               y = (size_t)(int64_t)sk_frame_position(frame, i, 1);
        if (x >= width || y >= height || x % stride || y % stride) continue;
        uint8_t *cell = &cells[y / stride * across + x / stride],
                kind = 2 + (frame->species ? frame->species[i] : 0);
        *cell = SK_MAX(*cell, kind);
    }
}
