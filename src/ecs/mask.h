// Sets of components, as bits.
#ifndef SK_MASK_H
#define SK_MASK_H

#include <skein/ecs.h>

enum { SK_MASK_WORDS = (SKEIN_MAX_COMPONENTS + 1) / 64 };

typedef struct sk_mask {
    uint64_t words[SK_MASK_WORDS];
} sk_mask;

static inline bool sk_mask_has(const sk_mask *mask, uint32_t id) {
    return mask->words[id / 64] >> id % 64 & 1;
}

static inline void sk_mask_add(sk_mask *mask, uint32_t id) {
    mask->words[id / 64] |= (uint64_t)1 << id % 64;
}

static inline void sk_mask_toggle(sk_mask *mask, uint32_t id) {
    mask->words[id / 64] ^= (uint64_t)1 << id % 64;
}

static inline void sk_mask_merge(sk_mask *into, const sk_mask *from) {
    for (int i = 0; i < SK_MASK_WORDS; i++) into->words[i] |= from->words[i];
}

// The lowest id above `after`, or 0 if there is none.
static inline uint32_t sk_mask_next(const sk_mask *mask, uint32_t after) {
    for (uint32_t id = after + 1; id <= SKEIN_MAX_COMPONENTS; id = (id | 63) + 1) {
        uint64_t rest = mask->words[id / 64] >> id % 64;
        if (rest) return id + (uint32_t)__builtin_ctzll(rest);
    }
    return 0;
}

#define SK_EACH_ID(id, mask) \
    for (uint32_t id = sk_mask_next(mask, 0); id; (id) = sk_mask_next(mask, id))

#endif
