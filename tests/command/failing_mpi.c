// For LD_PRELOAD: in this process, MPI_Alltoall fails from its 50th call on.
#include <mpi.h>

int MPI_Alltoall(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                 MPI_Datatype in_type, MPI_Comm communicator) {
    static int calls;
    calls++;
    if (calls >= 50) return MPI_ERR_INTERN;
    return PMPI_Alltoall(out, out_count, out_type, in, in_count, in_type, communicator);
}
