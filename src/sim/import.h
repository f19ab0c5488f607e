// Starting a simulation from a file of agents.
#ifndef SK_IMPORT_H
#define SK_IMPORT_H

#include "sim/sim.h"

// import.c: reads the table, and fits the settings to it or it to them.
skein_status sk_import(skein_sim *sim, sk_agents *table, skein_error *error);

#endif
