// See memory_check.h.
#include "sim/memory_check.h"
#include "base/platform.h"
#include "sim/sim.h"

#include <unistd.h>

enum { ENGINE_BYTES = 44 };

// Systems tend to promise memory that they do not have, and to kill the process that takes it.
skein_status sk_check_memory(const skein_sim *sim, double agents, skein_error *error) {
    double motion = (double)(2 * sim->model->dim * sim->model->real_size);
    double needed = agents * (ENGINE_BYTES + 2 * motion), quota = (double)sk_memory_quota("");
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (quota > 0 && quota < present) present = quota;
    if (present <= 0 || needed < present) return SKEIN_OK;
    return sk_fail(error, SKEIN_NO_MEMORY,
                   "not enough memory: %.0f agents need about %.1f GB, and there are %.1f GB",
                   agents, needed / 1e9, present / 1e9);
}
