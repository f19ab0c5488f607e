// The processes that share one simulation or one sweep, and how they reach one another. The host
// supplies the transport; src/mpi/transport.c is the one for MPI. See docs/clusters.md.
#ifndef SKEIN_RANKS_H
#define SKEIN_RANKS_H

#include "base.h"

typedef struct skein_parcel {
    const void *bytes; // aligned as malloc aligns, when it is received
    size_t size;
    bool alarm; // the engine's error flag, which travels with the parcel
} skein_parcel;

// With one of these in a descriptor, all ranks must make the same calls in the same order. An error
// on one rank then becomes the same error on all, and the ranks are of no further use.
typedef struct skein_ranks {
    size_t size;
    unsigned rank, count;
    skein_parcel *out, *in; // `count` each, all zero at first
    // All ranks call this together. It sends out[r] to rank r, this one included, and sets in[r] to
    // what r sent. What is received lasts until the next call.
    void (*exchange)(struct skein_ranks *ranks);
    // For sweeps: send one parcel; and wait for the next from any rank. They are called on any
    // thread, one at a time.
    void (*post)(struct skein_ranks *ranks, unsigned to, skein_parcel parcel);
    skein_parcel (*take)(struct skein_ranks *ranks, unsigned *from);
    void *data;
    // Starts as all zero. A callback that fails sets the status and the message here, and returns.
    // The engine then calls no callback again, and its call on this rank returns that error. It
    // cannot tell the other ranks: the transport must make their callbacks fail too, or end them.
    skein_error failure;
} skein_ranks;

// Gives every rank the failure of the lowest that has one. A rank on which the host's own work
// fails calls this, and the others learn of it in whichever call they make next. `ranks` may be
// NULL.
SKEIN_API skein_status skein_ranks_agree(skein_ranks *ranks, skein_status status,
                                         skein_error *error);

#endif
