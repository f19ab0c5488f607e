// A query's condition, as a program in postfix order.
//
// It is evaluated for 64 cases at once, in three-valued logic. The same program thus serves an
// archetype, of which sparse components and changes are unknown, the rows of a chunk, and the
// scheduler's question whether two queries can ever meet.
#ifndef SK_FILTER_H
#define SK_FILTER_H

#include "ecs/world.h"

enum { SK_MAX_FILTER = 512 };

typedef enum sk_operator { SK_HAS, SK_CHANGED, SK_NOT, SK_AND, SK_OR } sk_operator;

typedef struct sk_operation {
    sk_operator kind;
    uint32_t id; // of a component or a plain interface
} sk_operation;

typedef SK_ARRAY(sk_operation) sk_filter;

// A bit for each case. What is sure is also possible.
typedef struct sk_truth {
    uint64_t sure, possible;
} sk_truth;

#define SK_NO ((sk_truth){0, 0})
#define SK_MAYBE ((sk_truth){0, UINT64_MAX})
#define SK_YES ((sk_truth){UINT64_MAX, UINT64_MAX})

// Asked about components only, never interfaces.
typedef sk_truth sk_oracle(const sk_component *component, bool changed, const void *data);

// Appends the conditions of the terms and of the text, joined by "and".
skein_status sk_filter_compile(skein_world *world, const skein_query_desc *desc, sk_filter *filter);

sk_truth sk_filter_evaluate(const skein_world *world, const sk_filter *filter, sk_oracle *ask,
                            const void *data);

// Adds the component itself to `mask`, or those that fulfil it if it is an interface.
void sk_mask_add_suppliers(const skein_world *world, sk_mask *mask, uint32_t id);

// False only if no entity with component `id` can ever pass both filters.
bool sk_filters_can_meet(const skein_world *world, const sk_filter *a, const sk_filter *b,
                         uint32_t id);

#endif
