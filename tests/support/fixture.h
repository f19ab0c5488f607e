// What the Criterion tests share. Each test gets a new world whose allocator keeps a ledger, and
// fails if anything is left in that: Criterion itself lets a leaking test pass.
#ifndef FIXTURE_H
#define FIXTURE_H

#include "support/chance.h"

#include <criterion/criterion.h>
#include <skein/skein.h>

#include <stdatomic.h>
#include <stdio.h>

typedef struct ledger {
    atomic_size_t bytes, calls, mismatches;
    size_t fail_at; // the call to refuse, counted from 1; 0 for none
} ledger;

extern ledger memory;
extern skein_world *world;
extern const unsigned thread_counts[4];

skein_allocator counting(void);
skein_world *new_world(void);

// These last until the test ends or calls `start_over`, which also replaces the world.
skein_pool *new_pool(unsigned threads);
skein_schedule *new_schedule(unsigned threads);
void start_over(void);
void finish_test(void);

skein_component component(const skein_component_desc *desc);
skein_component number_component(const char *name, bool sparse); // one int64_t
skein_query *query_for(const char *filter);
skein_entity entity_with(skein_component component, int64_t value);
int64_t value_of(skein_entity entity, skein_component component);

// Creates entities with one number_component, which counts from 0.
void create_counted(skein_component component, size_t count);

// A stream that appends to `text`.
typedef struct text {
    char letters[1 << 16];
    size_t length;
} text;
skein_stream into(text *text);

#define TEST(suite, name)                   \
    static void suite##_##name##_run(void); \
    Test(suite, name) {                     \
        start_over();                       \
        suite##_##name##_run();             \
        finish_test();                      \
    }                                       \
    static void suite##_##name##_run(void)

// Criterion reports each assertion to its runner, which is too slow for inner loops.
#define CHECK(condition)                                    \
    do {                                                    \
        if (!(condition)) cr_assert_fail("%s", #condition); \
    } while (0)

// Runs the world's validator: after every call while the world is small, and for a large one after
// every so many, so that the checks take linear time in all. It also runs when a test ends.
void validate_world(void);

#define OK(call)                                                                \
    do {                                                                        \
        if ((call) != SKEIN_OK)                                                 \
            cr_assert_fail("%s: %s", #call, skein_world_error(world)->message); \
        validate_world();                                                       \
    } while (0)

#define CONTAINS(text, part) cr_assert(strstr(text, part), "'%s' lacks '%s'", text, part)

#define REFUSED(call, status, words)                        \
    do {                                                    \
        CHECK((call) == (status));                          \
        CONTAINS(skein_world_error(world)->message, words); \
        validate_world();                                   \
    } while (0)

#define EACH_THREAD_COUNT(threads)                                         \
    for (unsigned turn = 0, threads = 1; turn < 4 && (start_over(), true); \
         threads = thread_counts[++turn % 4])

#endif
