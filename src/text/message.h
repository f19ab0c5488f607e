// Composing remarks and warnings about input, and passing them to the host.
#ifndef SK_MESSAGE_H
#define SK_MESSAGE_H

#include "base/ranks.h"

#include <skein/sim.h>

// The host's callback for remarks. With a NULL `notify`, they are dropped.
typedef struct sk_notifier {
    void (*notify)(const char *message, void *data);
    void *data;
} sk_notifier;

// All ranks read the same input, so only the first passes remarks on.
static inline sk_notifier sk_notifier_of(const skein_sim_desc *desc) {
    return (sk_notifier){sk_is_root(desc->ranks) ? desc->notify : NULL, desc->data};
}

SKEIN_PRINTF(2, 3) void sk_remark(const sk_notifier *notifier, const char *format, ...);

// Items with commas between them, for a message. Starts as {0}. It ends in "..." once it is full.
typedef struct sk_listing {
    char text[280];
    bool is_full;
} sk_listing;

SKEIN_PRINTF(2, 3) void sk_listing_add(sk_listing *listing, const char *format, ...);

#endif
