// Comparing demands with limits on CPU time or memory.
#include "base/quota.h"
#include "base/ranks.h"

static bool has_limit(const sk_limits *limits, uint64_t id) {
    for (size_t i = 0; i < limits->count; i++)
        if (limits->items[i].id == id) return true;
    return false;
}

void sk_limits_add(sk_limits *limits, sk_limit limit) {
    if (limits->count == SK_MAX_LIMITS || has_limit(limits, limit.id)) return;
    limits->items[limits->count++] = limit;
}

double sk_limits_least_total(const sk_limits *limits) {
    double least = 0;
    for (size_t i = 0; i < limits->count; i++)
        if (i == 0 || limits->items[i].total < least) least = limits->items[i].total;
    return least;
}

bool sk_limits_have_room(const sk_limits *limits, double amount) {
    for (size_t i = 0; i < limits->count; i++)
        if (amount > limits->items[i].free) return false;
    return true;
}

typedef struct demand {
    double amount;
    sk_limits limits;
} demand;

void sk_limits_sum_over_ranks(skein_ranks *ranks, const sk_limits *limits, double amount,
                              double sums[SK_MAX_LIMITS]) {
    for (size_t i = 0; i < limits->count; i++) sums[i] = amount;
    const demand own = {amount, *limits};
    if (!ranks || !sk_allgather(ranks, &own, sizeof own)) return;
    for (unsigned rank = 0; rank < ranks->count; rank++) {
        if (rank == ranks->rank) continue;
        const demand *other = ranks->in[rank].bytes;
        for (size_t i = 0; i < limits->count; i++)
            if (has_limit(&other->limits, limits->items[i].id)) sums[i] += other->amount;
    }
}
