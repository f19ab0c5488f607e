// A parallel loop that a caller lends to code that knows of no thread pool.
#ifndef SK_PARALLEL_H
#define SK_PARALLEL_H

#include <stddef.h>

// Does the items in [begin, end).
typedef void sk_range_fn(void *data, size_t begin, size_t end);

typedef struct sk_parallel {
    // Calls `body` on ranges of at least `grain` items that cover [0, count) once, and returns when
    // all are done. `label` names the loop in a trace.
    void (*run)(const struct sk_parallel *parallel, const char *label, size_t count, size_t grain,
                sk_range_fn *body, void *data);
    unsigned threads;
} sk_parallel;

// With NULL for `parallel`, the calling thread does all the items.
static inline void sk_parallel_for(const sk_parallel *parallel, const char *label, size_t count,
                                   size_t grain, sk_range_fn *body, void *data) {
    if (parallel && count > grain)
        parallel->run(parallel, label, count, grain, body, data);
    else if (count)
        body(data, 0, count);
}

#endif
