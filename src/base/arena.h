// Memory that is handed out in order, never moves, and is taken back all at once.
#ifndef SK_ARENA_H
#define SK_ARENA_H

#include "base/memory.h"

typedef struct sk_block {
    char *bytes;
    size_t size;
} sk_block;

typedef struct sk_arena {
    SK_ARRAY(sk_block) blocks;
    size_t current; // the block in use
    size_t used;    // bytes of that block
} sk_arena;

// Bytes that are not initialised, or NULL when memory runs out.
void *sk_arena_take(const skein_allocator *allocator, sk_arena *arena, size_t size,
                    size_t alignment);

// Copies of bytes (zeroes, if there are none) and of a string (or NULL). They clear `*ok` when
// memory runs out, so that a run of them needs one check.
void *sk_arena_copy(const skein_allocator *allocator, sk_arena *arena, const void *bytes,
                    size_t size, bool *ok);
const char *sk_arena_text(const skein_allocator *allocator, sk_arena *arena, const char *text,
                          bool *ok);

void sk_arena_release(const skein_allocator *allocator, sk_arena *arena);

// Keeps the blocks for the next round.
static inline void sk_arena_rewind(sk_arena *arena) {
    arena->current = 0;
    arena->used = 0;
}

#endif
