// For the test programs with a plain `main`: Criterion does not start under ThreadSanitizer, and is
// not at hand in a cross build.
#ifndef PLAIN_H
#define PLAIN_H

#include "support/chance.h"

#include <skein/skein.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                \
        }                                                                           \
    } while (0)

#define OK(call) CHECK((call) == SKEIN_OK)

#endif
