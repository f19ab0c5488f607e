// See ranks.h.
#include "base/ranks.h"
#include "base/memory.h"

bool sk_alltoall(skein_ranks *ranks) {
    if (!ranks->failure.status) ranks->exchange(ranks);
    for (unsigned i = 0; i < ranks->count; i++) {
        if (!ranks->failure.status && ranks->in[i].alarm)
            memcpy(&ranks->failure, ranks->in[i].bytes, sizeof ranks->failure);
        ranks->out[i] = (skein_parcel){0};
    }
    return !ranks->failure.status;
}

void sk_lay_parcels(skein_ranks *ranks, const void *bytes) {
    for (size_t i = 0, at = 0; bytes && i < ranks->count; at += ranks->out[i++].size)
        ranks->out[i].bytes = (const char *)bytes + at;
}

bool sk_allgather(skein_ranks *ranks, const void *bytes, size_t size) {
    for (unsigned i = 0; i < ranks->count; i++) ranks->out[i] = (skein_parcel){bytes, size, false};
    return sk_alltoall(ranks);
}

bool sk_broadcast(skein_ranks *ranks, void *bytes, size_t size) {
    if (ranks && !sk_allgather(ranks, bytes, sk_is_root(ranks) ? size : 0)) return false;
    if (!sk_is_root(ranks)) memcpy(bytes, ranks->in[0].bytes, size);
    return true;
}

uint64_t sk_allreduce_sum(skein_ranks *ranks, uint64_t value) {
    if (!ranks || !sk_allgather(ranks, &value, sizeof value)) return value;
    uint64_t sum = 0;
    for (unsigned i = 0; i < ranks->count; i++) sum += *(const uint64_t *)ranks->in[i].bytes;
    return sum;
}

void sk_allreduce_tally(skein_ranks *ranks, skein_tally *tally) {
    if (!ranks || !sk_allgather(ranks, tally, sizeof *tally)) return;
    for (unsigned i = 0; i < ranks->count; i++)
        if (i != ranks->rank) skein_tally_merge(tally, ranks->in[i].bytes);
}

void sk_allreduce_range(skein_ranks *ranks, double *low, double *high) {
    const double own[] = {*low, *high};
    if (!ranks || !sk_allgather(ranks, own, sizeof own)) return;
    for (unsigned i = 0; i < ranks->count; i++) {
        const double *theirs = ranks->in[i].bytes;
        *low = SK_MIN(*low, theirs[0]);
        *high = SK_MAX(*high, theirs[1]);
    }
}

bool sk_all_equal(skein_ranks *ranks, const void *bytes, size_t size) {
    if (!ranks || !size || !sk_allgather(ranks, bytes, size)) return true;
    for (unsigned i = 0; i < ranks->count; i++)
        if (memcmp(ranks->in[i].bytes, bytes, size) != 0) return false;
    return true;
}
