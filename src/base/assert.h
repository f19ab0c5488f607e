// Checks of Skein's own invariants. A caller's mistake is never asserted: it gets a status.
//
// They are compiled in only with -Dassertions=true, which the tests and the sanitizer builds set.
// In a release the condition is type-checked and not evaluated, so it must have no effect.
#ifndef SK_ASSERT_H
#define SK_ASSERT_H

#ifdef SK_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define SK_ASSERT(condition) assert(condition)
#else
#define SK_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif
