// Checking that a model's numbers are fine enough for its box.
#ifndef SK_PRECISION_CHECK_H
#define SK_PRECISION_CHECK_H

#include "sim/sim.h"

// Warns if rounding a position would lose much of an agent's step. The box must be settled.
void sk_warn_of_coarse_positions(skein_sim *sim);

#endif
