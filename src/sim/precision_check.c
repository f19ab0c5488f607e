// Floating-point numbers lie further apart the larger they are. In a box that is large enough, a
// step is rounded away, and the agent never moves.
#include "sim/precision_check.h"

#include <float.h>

// With fewer numbers than this along a step, rounding can bend it by several degrees.
enum { LEAST_NUMBERS_IN_A_STEP = 8 };

// A model with no parameter called `speed` is taken to move by its velocity, which starts at 1.
static double step_length(skein_sim *sim) {
    const sk_setting *speed = sk_setting_named(sim, "speed");
    return speed ? fabs(speed->value) : 1;
}

// The distance between neighbouring numbers just below `size`.
static double spacing_below(double size, bool is_single) {
    int exponent;
    frexp(nextafter(size, 0), &exponent);
    return ldexp(1, exponent - (is_single ? FLT_MANT_DIG : DBL_MANT_DIG));
}

void sk_warn_of_coarse_positions(skein_sim *sim) {
    if (sim->model->lattice) return;
    double size = 0;
    for (size_t axis = 0; axis < sim->model->dim; axis++)
        size = fmax(size, sim->parts.box.size[axis]);
    bool is_single = sim->model->real_size == sizeof(float);
    double spacing = spacing_below(size, is_single);
    double step = step_length(sim);
    if (step == 0 || step >= LEAST_NUMBERS_IN_A_STEP * spacing) return;
    sk_notifier notifier = sk_notifier_of(&sim->desc);
    sk_remark(&notifier,
              "warning: in a box of %g, positions are rounded to as much as %.2g, so a step of %g "
              "is %s; %s",
              size, spacing, step, 2 * step <= spacing ? "lost for many agents" : "distorted",
              is_single ? "give --set precision=double, or a smaller size" : "give a smaller size");
}
