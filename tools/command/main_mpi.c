// `skein-mpi`: the same command on each of mpirun's ranks.
#include "command.h"

#include <transport.h>

// Ranks that may run on the same CPUs share them out.
static unsigned default_threads(void) {
    skein_pool *pool;
    skein_pool_create(SKEIN_DESC(pool, .threads = 1), &pool, NULL);
    const skein_topology *machine =
        pool ? skein_pool_topology(pool) : &(skein_topology){&(skein_cpu){0}, 1};
    unsigned threads =
        machine->default_threads / sk_mpi_neighbours(machine->cpus, machine->cpu_count);
    skein_pool_destroy(pool);
    return threads ? threads : 1;
}

int main(int count, char **arguments) {
    skein_ranks *ranks = sk_mpi_open(&count, &arguments);
    int status = run_command(count, arguments, (launch){ranks, default_threads()});
    sk_mpi_close(ranks);
    return status;
}
