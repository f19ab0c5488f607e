// A query's condition, as a program in postfix order.
//
// It is evaluated for 64 cases at once, in three-valued logic. The same program thus serves an
// archetype, of which sparse components and changes are unknown, the rows of a chunk, and the
// scheduler's question whether two queries can ever meet.
#ifndef SK_FILTER_H
#define SK_FILTER_H

#include "ecs/world.h"

enum { SK_MAX_FILTER = 512 };

typedef enum sk_operator {
    // Tests, which name a component. For a kind of link, SK_HAS holds for the sources.
    SK_HAS,
    SK_IS_TARGET,
    SK_CHANGED,
    SK_ADDED,
    SK_REMOVED,
    // Logic.
    SK_NOT,
    SK_AND,
    SK_OR
} sk_operator;

typedef struct sk_operation {
    sk_operator kind;
    uint32_t id; // of a component, a kind of link or a plain interface
} sk_operation;

typedef SK_ARRAY(sk_operation) sk_filter;

// A bit for each case. What is sure is also possible.
typedef struct sk_truth {
    uint64_t sure, possible;
} sk_truth;

#define SK_NO ((sk_truth){0, 0})
#define SK_MAYBE ((sk_truth){0, UINT64_MAX})
#define SK_YES ((sk_truth){UINT64_MAX, UINT64_MAX})

// Answers one test. It is never asked about an interface.
typedef sk_truth sk_test_fn(const sk_component *component, sk_operator test, const void *data);

// What follows for a test from whether an archetype has the component.
static inline sk_truth sk_truth_of_archetype(sk_operator test, bool has) {
    if (test == SK_REMOVED) return has ? SK_NO : SK_MAYBE;
    if (!has) return SK_NO;
    return test == SK_HAS ? SK_YES : SK_MAYBE;
}

// Appends the conditions of the terms and of the text, joined by "and".
skein_status sk_filter_compile(skein_world *world, const skein_query_desc *desc, sk_filter *filter);

sk_truth sk_filter_evaluate(const skein_world *world, const sk_filter *filter, sk_test_fn *ask,
                            const void *data);

// Adds the component itself to `mask`, or those that fulfil it if it is an interface.
void sk_mask_add_suppliers(const skein_world *world, sk_mask *mask, uint32_t id);

// False only if no entity with component `id` can ever pass both filters.
bool sk_filters_can_meet(const skein_world *world, const sk_filter *a, const sk_filter *b,
                         uint32_t id);

#endif
