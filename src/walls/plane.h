// Arithmetic on points of the plane, and on boxes with sides along the axes.
#ifndef SK_PLANE_H
#define SK_PLANE_H

#include "base/memory.h"

#include <skein/walls.h>

#include <float.h>

static inline skein_xy sk_xy_sub(skein_xy a, skein_xy b) {
    return (skein_xy){a.x - b.x, a.y - b.y};
}

static inline skein_xy sk_xy_scale(skein_xy a, double factor) {
    return (skein_xy){a.x * factor, a.y * factor};
}

// a + b * factor
static inline skein_xy sk_xy_add_scaled(skein_xy a, skein_xy b, double factor) {
    return (skein_xy){a.x + b.x * factor, a.y + b.y * factor};
}

static inline double sk_xy_dot(skein_xy a, skein_xy b) {
    return a.x * b.x + a.y * b.y;
}

// Positive if b points to the left of a.
static inline double sk_xy_cross(skein_xy a, skein_xy b) {
    return a.x * b.y - a.y * b.x;
}

static inline skein_xy sk_xy_left(skein_xy a) {
    return (skein_xy){-a.y, a.x};
}

static inline bool sk_xy_equal(skein_xy a, skein_xy b) {
    return a.x == b.x && a.y == b.y;
}

static inline bool sk_xy_is_finite(skein_xy a) {
    return isfinite(a.x) && isfinite(a.y);
}

static inline double sk_xy_largest(skein_xy a) {
    return SK_MAX(fabs(a.x), fabs(a.y));
}

// Not hypot, whose last bit differs between C libraries.
static inline double sk_xy_length(skein_xy a) {
    double square = sk_xy_dot(a, a);
    if (square > 1e-300 && square < 1e300) return sqrt(square);
    double largest = sk_xy_largest(a);
    if (largest == 0) return 0;
    skein_xy scaled = {a.x / largest, a.y / largest};
    return largest * sqrt(sk_xy_dot(scaled, scaled));
}

// Along x, if `a` is 0.
static inline skein_xy sk_xy_unit(skein_xy a) {
    double length = sk_xy_length(a);
    return length > 0 ? (skein_xy){a.x / length, a.y / length} : (skein_xy){1, 0};
}

// 1 if the point is left of the line from a to b, -1 if it is right of it, and 0 if it is on it or
// rounding could have changed the answer.
static inline int sk_side_of(skein_xy a, skein_xy b, skein_xy point) {
    double left = (b.x - a.x) * (point.y - a.y);
    double right = (b.y - a.y) * (point.x - a.x);
    double doubt = 2 * DBL_EPSILON * (fabs(left) + fabs(right));
    return (left - right > doubt) - (right - left > doubt);
}

typedef struct sk_rectangle {
    skein_xy low, high;
} sk_rectangle;

static inline sk_rectangle sk_rectangle_between(skein_xy a, skein_xy b) {
    return (sk_rectangle){{SK_MIN(a.x, b.x), SK_MIN(a.y, b.y)},
                          {SK_MAX(a.x, b.x), SK_MAX(a.y, b.y)}};
}

static inline sk_rectangle sk_rectangle_union(sk_rectangle a, sk_rectangle b) {
    return (sk_rectangle){sk_rectangle_between(a.low, b.low).low,
                          sk_rectangle_between(a.high, b.high).high};
}

static inline sk_rectangle sk_rectangle_widened(sk_rectangle a, double by) {
    return (sk_rectangle){{a.low.x - by, a.low.y - by}, {a.high.x + by, a.high.y + by}};
}

static inline bool sk_rectangles_touch(sk_rectangle a, sk_rectangle b) {
    return a.low.x <= b.high.x && b.low.x <= a.high.x && a.low.y <= b.high.y && b.low.y <= a.high.y;
}

// From the rectangle's nearest point to `point`, with both coordinates made positive.
static inline skein_xy sk_rectangle_gap(sk_rectangle a, skein_xy point) {
    double x = SK_MAX(a.low.x - point.x, point.x - a.high.x);
    double y = SK_MAX(a.low.y - point.y, point.y - a.high.y);
    return (skein_xy){SK_MAX(x, 0), SK_MAX(y, 0)};
}

#endif
