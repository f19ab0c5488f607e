// See transport.h.
#include "mpi/transport.h"
#include "base/memory.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// MPI counts in ints, so large parcels go in pieces.
enum { EXCHANGE_TAG, POST_TAG, PIECE_SIZE = 1 << 30, KEPT_BYTES = 1 << 22, ALIGNMENT = 16 };

typedef struct transport {
    skein_ranks ranks;
    uint64_t *sizes; // out and then in; the lowest bit is the alarm
    char *received;
    size_t capacity;
} transport;

static void *allocate(size_t size) {
    void *block = malloc(size + 1);
    if (block) return block;
    fputs("skein: out of memory for a message between ranks\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static char *make_room(transport *transport, size_t size) {
    if (size > transport->capacity || (transport->capacity > KEPT_BYTES && size < KEPT_BYTES) ||
        !transport->received) {
        free(transport->received);
        transport->received = allocate(transport->capacity = size + size / 8);
    }
    return transport->received;
}

static void exchange(skein_ranks *ranks) {
    transport *transport = ranks->data;
    uint64_t *out = transport->sizes, *in = out + ranks->count;
    size_t total = 0, pieces = 0;
    for (unsigned i = 0; i < ranks->count; i++)
        out[i] = ranks->out[i].size << 1 | ranks->out[i].alarm;
    MPI_Alltoall(out, 1, MPI_UINT64_T, in, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    for (unsigned i = 0; i < ranks->count; i++) {
        total += sk_round_up(in[i] >> 1, ALIGNMENT);
        pieces += sk_divide_up(in[i] >> 1, PIECE_SIZE) + sk_divide_up(out[i] >> 1, PIECE_SIZE);
    }
    char *bytes = make_room(transport, total);
    MPI_Request *requests = allocate(pieces * sizeof(MPI_Request)), *next = requests;
    for (unsigned i = 0; i < ranks->count; bytes += sk_round_up(ranks->in[i++].size, ALIGNMENT)) {
        ranks->in[i] = (skein_parcel){bytes, in[i] >> 1, in[i] & 1};
        for (size_t at = 0, size = ranks->in[i].size; at < size; at += PIECE_SIZE)
            MPI_Irecv(bytes + at, (int)SK_MIN(size - at, PIECE_SIZE), MPI_BYTE, (int)i,
                      EXCHANGE_TAG, MPI_COMM_WORLD, next++);
        for (size_t at = 0, size = ranks->out[i].size; at < size; at += PIECE_SIZE)
            MPI_Isend((const char *)ranks->out[i].bytes + at, (int)SK_MIN(size - at, PIECE_SIZE),
                      MPI_BYTE, (int)i, EXCHANGE_TAG, MPI_COMM_WORLD, next++);
    }
    MPI_Waitall((int)pieces, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

static void post(skein_ranks *ranks, unsigned to, skein_parcel parcel) {
    (void)ranks;
    MPI_Send(parcel.bytes, (int)parcel.size, MPI_BYTE, (int)to, POST_TAG, MPI_COMM_WORLD);
}

// MPI would spin, on a CPU that a run could use.
static skein_parcel take(skein_ranks *ranks, unsigned *from) {
    MPI_Status status;
    int arrived = 0, size;
    for (int tries = 0; !arrived; tries++) {
        if (tries > 2) nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        MPI_Iprobe(MPI_ANY_SOURCE, POST_TAG, MPI_COMM_WORLD, &arrived, &status);
    }
    MPI_Get_count(&status, MPI_BYTE, &size);
    char *bytes = make_room(ranks->data, (size_t)size);
    MPI_Recv(bytes, size, MPI_BYTE, status.MPI_SOURCE, POST_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    *from = (unsigned)status.MPI_SOURCE;
    return (skein_parcel){bytes, (size_t)size, false};
}

skein_ranks *sk_mpi_open(int *count, char ***arguments) {
    int granted, rank, size;
    MPI_Init_thread(count, arguments, MPI_THREAD_SERIALIZED, &granted);
    if (granted < MPI_THREAD_SERIALIZED) {
        fputs("skein: this MPI library was built without support for threads\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    size_t parcels_size = 2 * (size_t)size * sizeof(skein_parcel);
    skein_parcel *parcels = memset(allocate(parcels_size), 0, parcels_size);
    transport *transport = allocate(sizeof *transport);
    *transport =
        (struct transport){.ranks = {sizeof(skein_ranks), (unsigned)rank, (unsigned)size, parcels,
                                     parcels + size, exchange, post, take, transport},
                           .sizes = allocate(2 * (size_t)size * sizeof(uint64_t))};
    return &transport->ranks;
}

void sk_mpi_close(skein_ranks *ranks) {
    transport *transport = ranks->data;
    MPI_Finalize();
    free(ranks->out);
    free(transport->sizes);
    free(transport->received);
    free(transport);
}

// Those on this machine whose first CPU is the same.
unsigned sk_mpi_neighbours(const skein_cpu *cpus, unsigned count) {
    MPI_Comm machine, same;
    int size;
    unsigned first = cpus[0].number;
    for (unsigned i = 1; i < count; i++) first = SK_MIN(first, cpus[i].number);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_split(machine, (int)first, 0, &same);
    MPI_Comm_size(same, &size);
    MPI_Comm_free(&same);
    MPI_Comm_free(&machine);
    return (unsigned)size;
}
