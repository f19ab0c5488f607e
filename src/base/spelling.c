// Edit distance, in which swapping two neighbouring letters is one edit and case is free.
#include "base/spelling.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST = 48 }; // later letters are ignored

static bool alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t edits_between(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST);
    size_t columns = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1]; // from the first i letters of a to the first j of b
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                int replace = cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]);
                int insert_or_delete = SK_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = SK_MIN(replace, insert_or_delete);
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = SK_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[rows][columns];
}

void sk_guess_offer(sk_guess *guess, const char *name) {
    size_t distance = edits_between(guess->typed, name);
    size_t longer = SK_MAX(strlen(guess->typed), strlen(name));
    if (2 * distance > longer) return; // too unlike to be a misspelling
    if (guess->nearest && distance >= guess->distance) return;
    guess->nearest = name;
    guess->distance = distance;
}

const char *sk_guess_hint(sk_guess *guess) {
    if (!guess->nearest) return "";
    snprintf(guess->hint, sizeof guess->hint, "; did you mean '%.64s'?", guess->nearest);
    return guess->hint;
}
