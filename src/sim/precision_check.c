// Floating-point numbers lie further apart the larger they are. In a box that is large enough, a
// step is rounded away, and the agent never moves.
#include "sim/precision_check.h"

#include <float.h>

// With fewer numbers than this along a step, rounding can bend it by several degrees.
enum { LEAST_NUMBERS_IN_A_STEP = 8 };

// A model with no parameter called `speed` is taken to move by its velocity, which starts at 1.
static double step_length(skein_sim *sim) {
    const sk_setting *speed = sk_setting_named(sim, "speed");
    const sk_setting *dt = sk_setting_named(sim, "dt");
    return (speed ? fabs(speed->value) : 1) * (dt ? fabs(dt->value) : 1);
}

// The distance between neighbouring numbers just below `size`.
static double spacing_below(double size, bool is_single) {
    int exponent;
    frexp(nextafter(size, 0), &exponent);
    return ldexp(1, exponent - (is_single ? FLT_MANT_DIG : DBL_MANT_DIG));
}

skein_status sk_check_precision(skein_sim *sim, skein_error *error) {
    const skein_parts *parts = &sim->parts;
    if (sim->model->lattice) return SKEIN_OK;
    double size = 0; // the largest coordinate
    for (size_t axis = 0; axis < sim->model->dim; axis++) {
        double low = parts->origin[axis];
        size = fmax(size, fmax(-low, low + parts->box.size[axis]));
    }
    bool is_single = sim->model->real_size == sizeof(float);
    double spacing = spacing_below(size, is_single);
    double step = step_length(sim);
    if (step == 0 || step >= LEAST_NUMBERS_IN_A_STEP * spacing) return SKEIN_OK;
    if (parts->walls && is_single)
        return sk_fail(error, SKEIN_INVALID,
                       "%s reaches %.10g, where single precision rounds positions to %.2g, too "
                       "coarse for a step of %g: give --set precision=double",
                       sim->plan.name, size, spacing, step);
    sk_notifier notifier = sk_notifier_of(&sim->desc);
    sk_remark(&notifier,
              "warning: in a box of %g, positions are rounded to as much as %.2g, so a step of %g "
              "is %s; %s",
              size, spacing, step, 2 * step <= spacing ? "lost for many agents" : "distorted",
              is_single ? "give --set precision=double, or a smaller size" : "give a smaller size");
    return SKEIN_OK;
}
