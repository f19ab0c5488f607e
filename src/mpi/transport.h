// MPI as Skein's ranks. Only skein-mpi links this.
#ifndef SK_TRANSPORT_H
#define SK_TRANSPORT_H

#include <skein/jobs.h>
#include <skein/ranks.h>

// Starts MPI. A failure of MPI itself, or of the memory for a parcel, ends all ranks.
skein_ranks *sk_mpi_open(int *count, char ***arguments);
void sk_mpi_close(skein_ranks *ranks);

// The ranks that may run on the same CPUs as this one, which counts too.
unsigned sk_mpi_neighbours(const skein_cpu *cpus, unsigned count);

#endif
