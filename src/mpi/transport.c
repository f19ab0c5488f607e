// The callbacks of a skein_ranks, on MPI_COMM_WORLD. If MPI itself fails, all ranks are aborted.
// Any other failure of one rank reaches the others as base/ranks.h describes.
#include "mpi/transport.h"
#include "base/error.h"
#include "base/memory.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { EXCHANGE_TAG, POST_TAG };

enum {
    MAX_MESSAGE = 1 << 30, // MPI counts in ints, so a larger parcel goes as several messages
    KEPT_BYTES = 1 << 22,  // a larger buffer is freed once it is no longer needed
    ALIGNMENT = 16,        // of received parcels
    EAGER_PROBES = 3,
    PROBE_PAUSE_NS = 200000
};

// What a rank is told of a parcel before it comes.
typedef struct envelope {
    uint64_t size;
    uint64_t alarm; // the parcel's error flag
} envelope;

typedef struct transport {
    skein_ranks ranks;
    envelope *sent;     // one for each rank
    envelope *received; // likewise
    char *buffer;       // for the parcels that come
    size_t capacity;
    MPI_Request *requests; // of the exchange under way
    int request_count;
    bool failed; // here, as opposed to a failure that another rank has reported
} transport;

// ---- Failures ----

static bool fail(transport *transport, skein_status status, const char *reason) {
    transport->failed = true;
    sk_error_set(&transport->ranks.failure, status, "rank %u cannot exchange messages: %s",
                 transport->ranks.rank, reason);
    return false;
}

// Takes the result of an MPI call.
static bool succeeded(transport *transport, int result) {
    if (result == MPI_SUCCESS) return true;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(result, reason, &length);
    return fail(transport, SKEIN_IO, reason);
}

static _Noreturn void abort_all(const char *message) {
    fprintf(stderr, "skein: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static bool reserve_buffer(transport *transport, size_t size) {
    bool wasteful = transport->capacity > KEPT_BYTES && size < KEPT_BYTES;
    if (size < transport->capacity && !wasteful) return true;
    free(transport->buffer);
    size_t capacity = size + size / 8 + 1;
    transport->buffer = malloc(capacity);
    transport->capacity = transport->buffer ? capacity : 0;
    return transport->buffer || fail(transport, SKEIN_NO_MEMORY, "out of memory");
}

// ---- All to all ----

static bool exchange_envelopes(transport *transport) {
    const skein_ranks *ranks = &transport->ranks;
    for (unsigned i = 0; i < ranks->count; i++)
        transport->sent[i] = (envelope){ranks->out[i].size, ranks->out[i].alarm};
    return succeeded(transport,
                     MPI_Alltoall(transport->sent, sizeof(envelope), MPI_BYTE, transport->received,
                                  sizeof(envelope), MPI_BYTE, MPI_COMM_WORLD));
}

// Makes room for the parcels that will come, and for a request for each message.
static bool prepare_messages(transport *transport) {
    size_t bytes = 0;
    size_t messages = 0;
    for (unsigned i = 0; i < transport->ranks.count; i++) {
        bytes += sk_round_up(transport->received[i].size, ALIGNMENT);
        messages += sk_divide_up(transport->received[i].size, MAX_MESSAGE);
        messages += sk_divide_up(transport->sent[i].size, MAX_MESSAGE);
    }
    free(transport->requests);
    transport->requests = malloc((messages + 1) * sizeof(MPI_Request));
    transport->request_count = 0;
    if (!transport->requests) return fail(transport, SKEIN_NO_MEMORY, "out of memory");
    return reserve_buffer(transport, bytes);
}

static bool start_receiving(transport *transport, unsigned from, char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += MAX_MESSAGE) {
        MPI_Request *request = &transport->requests[transport->request_count++];
        int result = MPI_Irecv(bytes + at, (int)SK_MIN(size - at, MAX_MESSAGE), MPI_BYTE, (int)from,
                               EXCHANGE_TAG, MPI_COMM_WORLD, request);
        if (!succeeded(transport, result)) return false;
    }
    return true;
}

static bool start_sending(transport *transport, unsigned to, const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += MAX_MESSAGE) {
        MPI_Request *request = &transport->requests[transport->request_count++];
        int result = MPI_Isend(bytes + at, (int)SK_MIN(size - at, MAX_MESSAGE), MPI_BYTE, (int)to,
                               EXCHANGE_TAG, MPI_COMM_WORLD, request);
        if (!succeeded(transport, result)) return false;
    }
    return true;
}

static void exchange(skein_ranks *ranks) {
    transport *transport = ranks->data;
    if (!exchange_envelopes(transport) || !prepare_messages(transport)) return;
    char *next = transport->buffer;
    for (unsigned i = 0; i < ranks->count; i++) {
        envelope coming = transport->received[i];
        ranks->in[i] = (skein_parcel){next, coming.size, coming.alarm != 0};
        if (!start_receiving(transport, i, next, coming.size)) return;
        if (!start_sending(transport, i, ranks->out[i].bytes, ranks->out[i].size)) return;
        next += sk_round_up(coming.size, ALIGNMENT);
    }
    SK_ASSERT(next < transport->buffer + transport->capacity);
    succeeded(transport,
              MPI_Waitall(transport->request_count, transport->requests, MPI_STATUSES_IGNORE));
}

// ---- One to one ----

static void post(skein_ranks *ranks, unsigned to, skein_parcel parcel) {
    SK_ASSERT(parcel.size <= MAX_MESSAGE);
    succeeded(ranks->data, MPI_Send(parcel.bytes, (int)parcel.size, MPI_BYTE, (int)to, POST_TAG,
                                    MPI_COMM_WORLD));
}

// It sleeps between probes, as MPI_Probe would spin on a CPU that a run could use.
static bool wait_for_post(transport *transport, MPI_Status *status) {
    for (uint64_t probes = 1;; probes++) {
        int arrived;
        int result = MPI_Iprobe(MPI_ANY_SOURCE, POST_TAG, MPI_COMM_WORLD, &arrived, status);
        if (!succeeded(transport, result)) return false;
        if (arrived) return true;
        if (probes >= EAGER_PROBES) nanosleep(&(struct timespec){.tv_nsec = PROBE_PAUSE_NS}, NULL);
    }
}

static skein_parcel take(skein_ranks *ranks, unsigned *from) {
    transport *transport = ranks->data;
    MPI_Status status;
    if (!wait_for_post(transport, &status)) return (skein_parcel){0};
    int size;
    MPI_Get_count(&status, MPI_BYTE, &size);
    if (!reserve_buffer(transport, (size_t)size)) return (skein_parcel){0};
    int result = MPI_Recv(transport->buffer, size, MPI_BYTE, status.MPI_SOURCE, POST_TAG,
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!succeeded(transport, result)) return (skein_parcel){0};
    *from = (unsigned)status.MPI_SOURCE;
    return (skein_parcel){transport->buffer, (size_t)size, false};
}

// ---- Starting and ending ----

static void *allocate_or_abort(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block) abort_all("out of memory for the list of ranks");
    return block;
}

skein_ranks *sk_mpi_open(int *count, char ***arguments) {
    int granted;
    MPI_Init_thread(count, arguments, MPI_THREAD_SERIALIZED, &granted);
    if (granted < MPI_THREAD_SERIALIZED)
        abort_all("this MPI library was built without support for threads");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int rank;
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    transport *transport = allocate_or_abort(1, sizeof *transport);
    transport->sent = allocate_or_abort((size_t)size, sizeof(envelope));
    transport->received = allocate_or_abort((size_t)size, sizeof(envelope));
    transport->ranks = (skein_ranks){.size = sizeof(skein_ranks),
                                     .rank = (unsigned)rank,
                                     .count = (unsigned)size,
                                     .out = allocate_or_abort((size_t)size, sizeof(skein_parcel)),
                                     .in = allocate_or_abort((size_t)size, sizeof(skein_parcel)),
                                     .exchange = exchange,
                                     .post = post,
                                     .take = take,
                                     .data = transport};
    return &transport->ranks;
}

void sk_mpi_close(skein_ranks *ranks) {
    transport *transport = ranks->data;
    if (transport->failed) abort_all(ranks->failure.message);
    MPI_Finalize();
    free(ranks->out);
    free(ranks->in);
    free(transport->sent);
    free(transport->received);
    free(transport->buffer);
    free(transport->requests);
    free(transport);
}
