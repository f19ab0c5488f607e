// How this process was started, and which of its machine's CPUs fall to it. Nothing here calls MPI.
#ifndef SK_LAUNCH_H
#define SK_LAUNCH_H

#include <skein/jobs.h>
#include <skein/ranks.h>

// What mpirun or srun has left in the environment.
typedef struct sk_launcher {
    const char *variable; // the one that gave `processes`; NULL if no launcher is known
    unsigned processes;   // that it started together
    unsigned slurm_cpus;  // that the job asked for each of srun's tasks; 0 if unknown
} sk_launcher;

// Call it before MPI starts, which may set these variables itself.
sk_launcher sk_launcher_read(void);

// Fails if the launcher started several processes but MPI has joined none of them. Each would do
// the whole run, and write the same files.
skein_status sk_launcher_check(sk_launcher launcher, const skein_ranks *ranks, skein_error *error);

typedef struct sk_cpu_share {
    unsigned cpus;          // in this rank's affinity mask
    unsigned share, shares; // for skein_pool_desc
    double quota;           // likewise
    bool masks_overlap;     // some ranks have CPUs in common but unequal masks
} sk_cpu_share;

// Divides CPUs among the ranks that have the same ones, and each CPU quota among the ranks that are
// under it. All ranks call it together.
sk_cpu_share sk_share_cpus(skein_ranks *ranks);

#endif
