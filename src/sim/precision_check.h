// Checking that a model's numbers are fine enough for its box.
#ifndef SK_PRECISION_CHECK_H
#define SK_PRECISION_CHECK_H

#include "sim/sim.h"

// Warns if rounding a position would lose much of an agent's step. In a plan, whose coordinates the
// user cannot well change, it asks for double precision instead. The box must be settled.
skein_status sk_check_precision(skein_sim *sim, skein_error *error);

#endif
