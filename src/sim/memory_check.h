// Refusing a simulation that cannot fit in memory, before the system kills the process for it.
#ifndef SK_MEMORY_CHECK_H
#define SK_MEMORY_CHECK_H

#include <skein/sim.h>

skein_status sk_check_memory(const skein_sim *sim, double agents, skein_error *error);

#endif
