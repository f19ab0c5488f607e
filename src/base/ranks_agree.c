// Agreeing on a failure; ranks.h tells why that cannot hang.
#include "base/ranks.h"

skein_status skein_ranks_agree(skein_ranks *ranks, skein_status status, skein_error *error) {
    if (!ranks) return status;
    skein_error own = status && error ? *error : (skein_error){.message = "a rank failed"};
    own.status = status;
    for (unsigned i = 0; i < ranks->count; i++)
        ranks->out[i] = (skein_parcel){&own, status ? sizeof own : 0, status != SKEIN_OK};
    if (!sk_alltoall(ranks) && error) *error = ranks->failure;
    return ranks->failure.status;
}
