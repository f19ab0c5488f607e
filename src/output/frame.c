// What pictures and pages need to know of a frame: its bounds, and its lattice as a raster.
#include "output/frame.h"

static const double OPEN_SPACE_MARGIN = 1.1;

sk_bounds sk_frame_bounds(const sk_frame *frame) {
    const double *size = frame->box.size;
    sk_bounds bounds = {.size = {size[0], size[1], frame->dim == 3 ? size[2] : 1}};
    if (frame->box.boundary != SKEIN_OPEN) return bounds;
    double middle[3] = {0};
    double side = 0;
    for (size_t axis = 0; axis < frame->dim; axis++) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        SK_EACH_AGENT (at, frame) {
            double x = sk_frame_position(frame, at.row, axis);
            if (!isfinite(x)) continue;
            low = SK_MIN(x, low);
            high = SK_MAX(x, high);
        }
        middle[axis] = low <= high ? (low + high) / 2 : 0;
        side = SK_MAX(side, OPEN_SPACE_MARGIN * (high - low));
    }
    for (size_t axis = 0; axis < frame->dim; axis++) {
        bounds.size[axis] = side > 0 ? side : 1;
        bounds.low[axis] = middle[axis] - bounds.size[axis] / 2;
    }
    return bounds;
}

void sk_frame_raster(const sk_frame *frame, size_t stride, uint8_t *cells) {
    size_t width = (size_t)frame->lattice.width;
    size_t height = (size_t)frame->lattice.height;
    size_t raster_width = sk_divide_up(width, stride);
    uint8_t *next = cells;
    for (size_t y = 0; y < height; y += stride) {
        for (size_t x = 0; x < width; x += stride) {
            bool is_green = frame->ground && frame->ground[y * width + x];
            *next++ = is_green ? SK_CELL_GREEN : SK_CELL_BARE;
        }
    }
    for (size_t row = 0; row < frame->count; row++) {
        size_t x = (size_t)(int64_t)sk_frame_position(frame, row, 0);
        size_t y = (size_t)(int64_t)sk_frame_position(frame, row, 1);
        if (x >= width || y >= height || x % stride || y % stride) continue;
        uint8_t *cell = &cells[y / stride * raster_width + x / stride];
        uint8_t shown = SK_CELL_AGENT + sk_frame_species(frame, row);
        *cell = SK_MAX(*cell, shown);
    }
}
