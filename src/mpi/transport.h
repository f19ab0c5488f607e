// MPI as Skein's ranks. Only skein-mpi links this.
#ifndef SK_TRANSPORT_H
#define SK_TRANSPORT_H

#include <skein/ranks.h>

// Starts MPI, or ends the job if that cannot be done.
skein_ranks *sk_mpi_open(int *count, char ***arguments);

// Ends MPI. If the transport has failed on this rank, the others may be waiting for it and cannot
// be told, so this prints the reason and aborts them all.
void sk_mpi_close(skein_ranks *ranks);

#endif
