// XXH64, from its specification.
#include "base/hash.h"
#include "base/memory.h"

static const uint64_t prime1 = 0x9E3779B185EBCA87u;
static const uint64_t prime2 = 0xC2B2AE3D27D4EB4Fu;
static const uint64_t prime3 = 0x165667B19E3779F9u;
static const uint64_t prime4 = 0x85EBCA77C2B2AE63u;
static const uint64_t prime5 = 0x27D4EB2F165667C5u;

// Input is consumed in stripes: a word of 8 bytes for each of four accumulators.
enum { STRIPE = 32 };

static uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static uint64_t read_word(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static uint64_t absorb(uint64_t accumulator, uint64_t word) {
    return rotate(accumulator + word * prime2, 31) * prime1;
}

static void absorb_stripe(uint64_t *restrict accumulators, const unsigned char *stripe) {
    for (size_t i = 0; i < 4; i++)
        accumulators[i] = absorb(accumulators[i], read_word(stripe + 8 * i, 8));
}

sk_hasher sk_hasher_start(uint64_t seed) {
    return (sk_hasher){.accumulators = {seed + prime1 + prime2, seed + prime2, seed, seed - prime1},
                       .seed = seed};
}

void sk_hasher_add(sk_hasher *hasher, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    while (size > 0) {
        size_t held = hasher->length % STRIPE;
        size_t taken = SK_MIN(size, STRIPE - held);
        if (taken < STRIPE) memcpy(hasher->pending + held, next, taken);
        if (held + taken == STRIPE)
            absorb_stripe(hasher->accumulators, held ? hasher->pending : next);
        hasher->length += taken;
        next += taken;
        size -= taken;
    }
}

uint64_t sk_hasher_finish(const sk_hasher *hasher) {
    const uint64_t *accumulators = hasher->accumulators;
    uint64_t hash = hasher->seed + prime5;
    if (hasher->length >= STRIPE) {
        hash = rotate(accumulators[0], 1) + rotate(accumulators[1], 7) +
               rotate(accumulators[2], 12) + rotate(accumulators[3], 18);
        for (int i = 0; i < 4; i++) hash = (hash ^ absorb(0, accumulators[i])) * prime1 + prime4;
    }
    hash += hasher->length;
    const unsigned char *next = hasher->pending;
    const unsigned char *end = next + hasher->length % STRIPE;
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

uint64_t sk_hash_text(const char *text, uint64_t seed) {
    return text ? sk_hash(text, strlen(text), seed) : sk_mix(seed);
}
