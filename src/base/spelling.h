// Finding the name that a user meant.
#ifndef SK_SPELLING_H
#define SK_SPELLING_H

#include <stddef.h>

// Starts as {.typed = ...}. Offer it each right name in turn.
typedef struct sk_guess {
    const char *typed;
    const char *nearest; // of the names so far; NULL if none came near
    size_t distance;     // of that one, in edits
    char hint[96];
} sk_guess;

void sk_guess_offer(sk_guess *guess, const char *name);

// "; did you mean 'name'?", or "" if no name came near.
const char *sk_guess_hint(sk_guess *guess);

#endif
