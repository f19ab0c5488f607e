// `skein-mpi`: the same command on each of the ranks that mpirun or srun has started.
#include "command.h"

#include <launch.h>
#include <transport.h>

static int run_on_ranks(int count, char **arguments, skein_ranks *ranks, sk_launcher launcher) {
    skein_error error;
    if (sk_launcher_check(launcher, ranks, &error) != SKEIN_OK) {
        fprintf(stderr, "skein: %s\n", error.message);
        return EXIT_USAGE;
    }
    sk_cpu_share own = sk_share_cpus(ranks);
    if (ranks->rank == 0 && own.cpus < launcher.slurm_cpus)
        fprintf(stderr,
                "skein: warning: the job has %u CPUs for each task, but srun gave this one %u: "
                "add --cpus-per-task=%u to srun\n",
                launcher.slurm_cpus, own.cpus, launcher.slurm_cpus);
    const launch launch = {.ranks = ranks,
                           .share = own.share,
                           .shares = own.shares,
                           .quota = own.quota,
                           .masks_overlap = own.masks_overlap};
    return run_command(count, arguments, launch);
}

int main(int count, char **arguments) {
    sk_launcher launcher = sk_launcher_read();
    skein_ranks *ranks = sk_mpi_open(&count, &arguments);
    int status = run_on_ranks(count, arguments, ranks, launcher);
    sk_mpi_close(ranks);
    return status;
}
