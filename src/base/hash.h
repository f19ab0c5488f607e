// Checksums (Yann Collet's XXH64) and the mixing of single words.
#ifndef SK_HASH_H
#define SK_HASH_H

#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Skein's hashes and files are defined for little-endian machines"
#endif

// A checksum of bytes that arrive in pieces.
typedef struct sk_hasher {
    uint64_t accumulators[4];
    uint64_t seed;
    uint64_t length;           // of all bytes so far
    unsigned char pending[32]; // the last of them, which do not fill a stripe yet
} sk_hasher;

sk_hasher sk_hasher_start(uint64_t seed);
void sk_hasher_add(sk_hasher *hasher, const void *bytes, size_t size);
uint64_t sk_hasher_finish(const sk_hasher *hasher);

uint64_t sk_hash(const void *bytes, size_t size, uint64_t seed);

// Of a string without its zero byte. NULL has a hash too, which is not that of "".
uint64_t sk_hash_text(const char *text, uint64_t seed);

// A bijection in which each bit of the input affects each bit of the output: SplitMix64's
// finaliser.
static inline uint64_t sk_mix(uint64_t word) {
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9u;
    word = (word ^ word >> 27) * 0x94D049BB133111EBu;
    return word ^ word >> 31;
}

#endif
