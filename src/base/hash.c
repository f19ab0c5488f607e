// XXH64, from its specification.
#include "base/hash.h"
#include "base/memory.h"

static const uint64_t prime1 = 0x9E3779B185EBCA87u, prime2 = 0xC2B2AE3D27D4EB4Fu,
                      prime3 = 0x165667B19E3779F9u, prime4 = 0x85EBCA77C2B2AE63u,
                      prime5 = 0x27D4EB2F165667C5u;

enum { STRIPE = 32 };

static uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static uint64_t read_word(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static uint64_t absorb(uint64_t lane, uint64_t word) {
    return rotate(lane + word * prime2, 31) * prime1;
}

static void absorb_stripe(uint64_t *restrict lanes, const unsigned char *stripe) {
    for (size_t i = 0; i < 4; i++) lanes[i] = absorb(lanes[i], read_word(stripe + 8 * i, 8));
}

sk_hasher sk_hasher_start(uint64_t seed) {
    return (sk_hasher){.lanes = {seed + prime1 + prime2, seed + prime2, seed, seed - prime1},
                       .seed = seed};
}

void sk_hasher_add(sk_hasher *hasher, const void *bytes, size_t size) {
    for (const unsigned char *next = bytes; size;) {
        size_t held = hasher->length % STRIPE, taken = SK_MIN(size, STRIPE - held);
        if (taken < STRIPE) memcpy(hasher->pending + held, next, taken);
        if (held + taken == STRIPE) absorb_stripe(hasher->lanes, held ? hasher->pending : next);
        hasher->length += taken;
        next += taken;
        size -= taken;
    }
}

uint64_t sk_hasher_finish(const sk_hasher *hasher) {
    const uint64_t *lanes = hasher->lanes;
    uint64_t hash = hasher->seed + prime5;
    if (hasher->length >= STRIPE) {
        hash =
            rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
        for (int i = 0; i < 4; i++) hash = (hash ^ absorb(0, lanes[i])) * prime1 + prime4;
    }
    hash += hasher->length;
    const unsigned char *next = hasher->pending, *end = next + hasher->length % STRIPE;
    for (; end - next >= 8; next += 8)
        hash = rotate(hash ^ absorb(0, read_word(next, 8)), 27) * prime1 + prime4;
    for (; end - next >= 4; next += 4)
        hash = rotate(hash ^ read_word(next, 4) * prime1, 23) * prime2 + prime3;
    for (; next < end; next++) hash = rotate(hash ^ *next * prime5, 11) * prime1;
    hash = (hash ^ hash >> 33) * prime2;
    hash = (hash ^ hash >> 29) * prime3;
    return hash ^ hash >> 32;
}

uint64_t sk_hash(const void *bytes, size_t size, uint64_t seed) {
    sk_hasher hasher = sk_hasher_start(seed);
    sk_hasher_add(&hasher, bytes, size);
    return sk_hasher_finish(&hasher);
}
