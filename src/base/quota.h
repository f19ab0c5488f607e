// Limits on CPU time or memory, which the machine and control groups set and processes may share.
#ifndef SK_QUOTA_H
#define SK_QUOTA_H

#include <skein/ranks.h>

enum { SK_MAX_LIMITS = 16 };

typedef struct sk_limit {
    uint64_t id;  // the same in all processes that are under this limit, and in no others
    double total; // CPUs or bytes
    double free;  // what those processes have left of it
} sk_limit;

typedef struct sk_limits {
    size_t count;
    sk_limit items[SK_MAX_LIMITS];
} sk_limits;

// Does nothing if the list has that id already, or is full.
void sk_limits_add(sk_limits *limits, sk_limit limit);

// The least total, or 0 if there is no limit.
double sk_limits_least_total(const sk_limits *limits);

bool sk_limits_have_room(const sk_limits *limits, double amount);

// Sets sums[i] to the sum of `amount` over the ranks that are under this rank's ith limit. All
// ranks call it together; `ranks` may be NULL.
void sk_limits_sum_over_ranks(skein_ranks *ranks, const sk_limits *limits, double amount,
                              double sums[SK_MAX_LIMITS]);

#endif
