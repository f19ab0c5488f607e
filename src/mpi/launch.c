// Reading the launcher's variables, and dividing a machine's CPUs among its ranks.
#include "mpi/launch.h"
#include "base/memory.h"
#include "base/platform.h"
#include "base/ranks.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

// ---- The launcher ----

// 0 if the variable is not set, or is no count.
static unsigned read_count(const char *variable) {
    const char *text = getenv(variable);
    if (!text) return 0;
    char *end;
    long count = strtol(text, &end, 10);
    return *end == 0 && count > 0 && count <= INT_MAX ? (unsigned)count : 0;
}

sk_launcher sk_launcher_read(void) {
    // Open MPI's mpirun and MPICH's come first, as either may run inside a step of Slurm's.
    // SLURM_NTASKS would not do: a batch script has it too, though it is one process.
    const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < SK_COUNT(variables); i++) {
        sk_launcher launcher = {.variable = variables[i], .processes = read_count(variables[i])};
        if (launcher.processes == 0) continue;
        bool is_srun = i == SK_COUNT(variables) - 1;
        if (is_srun) launcher.slurm_cpus = read_count("SLURM_CPUS_PER_TASK");
        return launcher;
    }
    return (sk_launcher){0};
}

skein_status sk_launcher_check(sk_launcher launcher, const skein_ranks *ranks, skein_error *error) {
    if (ranks->count > 1 || launcher.processes <= 1) return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "%s is %u, but MPI has not joined those processes, so each would do the whole "
                   "run and write the same files. Start it with srun --mpi=pmix (see srun "
                   "--mpi=list), or with the mpirun of the MPI that it was built with; for "
                   "separate runs, use skein",
                   launcher.variable, launcher.processes);
}

// ---- CPUs ----

enum { MAX_CPUS = 8192 }; // the most that Linux can be built for

// Where a rank may run.
typedef struct affinity {
    uint64_t machine;
    uint8_t mask[MAX_CPUS / 8];
} affinity;

static bool has_cpu(const affinity *affinity, unsigned cpu) {
    return affinity->mask[cpu / 8] >> cpu % 8 & 1;
}

// The mask stays empty if memory runs out, and the run's own pool will then report that.
static affinity own_affinity(unsigned *cpus) {
    affinity own = {.machine = sk_machine_id()};
    skein_pool *pool;
    if (skein_pool_create(SKEIN_DESC(pool, .threads = 1), &pool, NULL) != SKEIN_OK) return own;
    const skein_topology *topology = skein_pool_topology(pool);
    *cpus = topology->cpu_count;
    for (unsigned i = 0; i < topology->cpu_count; i++) {
        unsigned cpu = topology->cpus[i].number % MAX_CPUS;
        own.mask[cpu / 8] |= (uint8_t)(1u << cpu % 8);
    }
    skein_pool_destroy(pool);
    return own;
}

// Counts the ranks with this rank's mask. If others overlap it, the CPUs cannot be divided, and the
// quota becomes the time that is left to this rank when each CPU is shared evenly.
static void compare_affinities(const skein_ranks *ranks, const affinity *own, sk_cpu_share *share) {
    unsigned users[MAX_CPUS] = {0}; // the ranks that may run on each CPU
    for (unsigned rank = 0; rank < ranks->count; rank++) {
        const affinity *other = ranks->in[rank].bytes;
        if (other->machine != own->machine) continue;
        for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) users[cpu] += has_cpu(other, cpu);
        if (memcmp(other->mask, own->mask, sizeof own->mask) != 0) continue;
        if (rank < ranks->rank) share->share++;
        share->shares++;
    }
    double cpu_time = 0;
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!has_cpu(own, cpu)) continue;
        cpu_time += 1.0 / users[cpu];
        if (users[cpu] > share->shares) share->masks_overlap = true;
    }
    if (share->masks_overlap) share->quota = fmax(round(cpu_time), 1);
}

static void divide_quotas(skein_ranks *ranks, sk_cpu_share *share) {
    sk_limits quotas = sk_cpu_limits("");
    double sharers[SK_MAX_LIMITS];
    sk_limits_sum_over_ranks(ranks, &quotas, 1, sharers);
    for (size_t i = 0; i < quotas.count; i++) {
        if (sharers[i] == 1) continue; // the pool finds this one itself
        // Rounded down: a rank that is throttled holds all others up.
        double own = fmax(floor(quotas.items[i].total / sharers[i]), 1);
        if (share->quota == 0 || own < share->quota) share->quota = own;
    }
}

sk_cpu_share sk_share_cpus(skein_ranks *ranks) {
    sk_cpu_share share = {0};
    affinity own = own_affinity(&share.cpus);
    if (sk_allgather(ranks, &own, sizeof own)) compare_affinities(ranks, &own, &share);
    divide_quotas(ranks, &share);
    share.masks_overlap = sk_allreduce_sum(ranks, share.masks_overlap) > 0;
    return share;
}
