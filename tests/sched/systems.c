// What a step means, and what a system can ask for.
#include "support/fixture.h"

#include <pthread.h>

static const skein_component a = {1}, b = {2};
static text report;

#define ADD(schedule, ...) OK(skein_system_add(schedule, SKEIN_DESC(system, __VA_ARGS__)))

static void do_nothing(const skein_view *view) {
    (void)view;
}

static atomic_int inside, meetings;

// Waits a while for the other system to turn up.
static void linger(const skein_view *view) {
    (void)view;
    inside++;
    for (int i = 0; i < 20 && inside < 2; i++) nap(100);
    meetings += inside == 2;
    nap(100);
    inside--;
}

TEST(systems, are_in_flight_together_unless_they_conflict) {
    number_component("A", false);
    OK(skein_set(world, entity_with(number_component("B", false), 0), a, NULL));
    for (int conflict = 0; conflict < 2; conflict++) {
        skein_schedule *schedule = new_schedule(3);
        ADD(schedule, .name = "first", .update = linger, .terms = {{a, SKEIN_WRITE}},
            .serial = true);
        ADD(schedule, .name = "second", .update = linger, .terms = {{b, SKEIN_WRITE}},
            .others = {conflict ? a : b});
        meetings = 0;
        for (int step = 0; step < (conflict ? 50 : 5000) && !meetings; step++)
            OK(skein_step(schedule, 0));
        CHECK(conflict ? !meetings : meetings);
    }
}

TEST(systems, edges_follow_what_can_match) {
    for (int i = 0; i < 66; i++)
        number_component(i < 2 ? (char[]){(char)('A' + i), 0}
                               : (char[]){'c', (char)('a' + i / 26), (char)('a' + i % 26), 0},
                         false);
    skein_schedule *schedule = new_schedule(2);
    ADD(schedule, .name = "optional", .update = do_nothing,
        .terms = {{b, SKEIN_WRITE}, {a, SKEIN_OPTIONAL}});
    ADD(schedule, .name = "without", .update = do_nothing, .terms = {{b, SKEIN_WRITE}},
        .filter = "not A");
    ADD(schedule, .name = "with", .update = do_nothing, .terms = {{b, SKEIN_WRITE}}, .filter = "A");
    ADD(schedule, .name = "far", .update = do_nothing, .terms = {{{66}, SKEIN_WRITE}});
    ADD(schedule, .name = "pe\"ek", .update = do_nothing, .others = {b});
    OK(skein_schedule_report(schedule, SKEIN_REPORT_TEXT, into(&report)));
    CONTAINS(report.letters, "optional -> without: B, own rows (pipelined)");
    CONTAINS(report.letters, "with -> pe\"ek: B, other entities (barrier)");
    CHECK(!strstr(report.letters, "without -> with:") && !strstr(report.letters, "-> far"));
    OK(skein_schedule_report(schedule, SKEIN_REPORT_DOT, into(&report)));
    CONTAINS(report.letters, "pe\\\"ek");
}

static char diary[200];

static void sign(const skein_view *view) {
    sprintf(diary + strlen(diary), "%s", (const char *)view->data);
}

TEST(systems, a_chunk_passes_the_whole_chain_before_the_next) {
    create_counted(number_component("A", false), 2048);
    OK(skein_create(world, SKEIN_VALUES({a}, {number_component("B", false)}), NULL));
    skein_schedule *schedule = new_schedule(1);
    ADD(schedule, .name = "1", .update = sign, .data = "1", .terms = {{a, SKEIN_WRITE}});
    ADD(schedule, .name = "2", .update = sign, .data = "2", .terms = {{a, SKEIN_WRITE}, {b}});
    ADD(schedule, .name = "3", .update = sign, .data = "3", .terms = {{a}});
    OK(skein_step(schedule, 0));
    cr_assert_str_eq(diary, "1313123");
}

static bool on_odd_steps(const skein_view *view) {
    return view->step % 2;
}

TEST(systems, order_conditions_and_life_cycle) {
    skein_schedule *schedule = new_schedule(1);
    ADD(schedule, .name = "late", .update = sign, .data = ".", .phase = 1);
    ADD(schedule, .name = "a", .update = sign, .data = "a", .after = {"b"}, .initialize = sign,
        .finalize = sign);
    ADD(schedule, .name = "b", .update = sign, .data = "b", .every = 2);
    ADD(schedule, .name = "c", .update = sign, .data = "c", .before = {"b"},
        .condition = on_odd_steps);
    for (int step = 0; step < 4; step++) {
        OK(skein_system_enable(schedule, "a", step != 2));
        OK(skein_step(schedule, 0));
    }
    ADD(schedule, .name = "d", .update = sign, .after = {"a"}, .before = {"c"});
    REFUSED(skein_step(schedule, 0), SKEIN_INVALID, "'d'");
    start_over();
    cr_assert_str_eq(diary, "aba.ca.b.ca.a");
}

static void count_rows(const skein_view *view) {
    for (size_t row = 0; row < view->count; row++) ((int64_t *)skein_column(view, 0, 0))[row]++;
    if (view->data) *(atomic_size_t *)view->data += view->count;
    memset(skein_scratch(view, 5000), 0, 5000);
}

TEST(systems, each_row_is_visited_once_and_a_steady_step_allocates_nothing) {
    const size_t counts[] = {0, 1, 2, 3, 4, 7, 9, 1023, 1024, 1025, 50000};
    for (size_t i = 0; i < 11; i++)
        EACH_THREAD_COUNT (threads) {
            create_counted(number_component("A", false), counts[i]);
            atomic_size_t visits = 0;
            skein_schedule *schedule = new_schedule(threads);
            ADD(schedule, .name = "count", .update = count_rows, .data = &visits,
                .terms = {{a, SKEIN_WRITE}});
            OK(skein_step(schedule, 0));
            size_t calls = memory.calls;
            for (int step = 1; step < 100; step++) OK(skein_step(schedule, 0));
            // Only a worker's first use of scratch memory allocates.
            CHECK(visits == 100 * counts[i] && memory.calls - calls <= 2 * (threads - 1));
        }
}

static void toil(const skein_view *view) {
    *(atomic_uint *)view->data |= 1u << view->worker;
    nap(200 * (long)view->count);
}

TEST(systems, heavy_rows_of_one_chunk_are_shared) {
    create_counted(number_component("A", false), 64);
    atomic_uint workers = 0;
    skein_schedule *schedule = new_schedule(2);
    ADD(schedule, .name = "toil", .update = toil, .data = &workers, .terms = {{a}});
    for (int step = 0; step < 200 && workers != 3; step++) {
        workers = 0;
        OK(skein_step(schedule, 0));
    }
    CHECK(workers == 3);
}

TEST(systems, tiny_archetypes_share_tasks) {
    skein_value values[12] = {{number_component("A", false)}};
    for (int i = 0; i < 11; i++) component(SKEIN_TAG(((char[]){(char)('a' + i), 0})));
    for (unsigned tags = 0; tags < 6000; tags++) {
        size_t count = 1;
        for (uint32_t i = 0; i < 11; i++)
            if (tags / 3 >> i & 1) values[count++].component.id = i + 2;
        OK(skein_create(world, values, count, NULL));
    }
    skein_schedule *schedule;
    OK(skein_schedule_create(world, SKEIN_DESC(schedule, .pool = new_pool(2), .timed = true),
                             &schedule));
    ADD(schedule, .name = "tiny", .update = count_rows, .terms = {{a, SKEIN_WRITE}});
    for (int step = 0; step < 3; step++) OK(skein_step(schedule, 0));
    OK(skein_schedule_report(schedule, SKEIN_REPORT_TRACE, into(&report)));
    size_t tasks = 0;
    for (const char *at = report.letters; (at = strstr(at + 1, "\"tiny\""));) tasks++;
    CHECK(tasks >= 3 && tasks < 400);
    skein_schedule_destroy(schedule);
}

static void reduce_mixed(const skein_view *view) {
    const int64_t *values = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++)
        skein_reduce(view, b, values[row] % 3 ? (values[row] % 3 == 1 ? 1e200 : -1e200) : 0.5);
}

TEST(systems, reductions_are_exact) {
    EACH_THREAD_COUNT (threads) {
        create_counted(number_component("A", false), 300000);
        skein_schedule *schedule = new_schedule(threads);
        ADD(schedule, .name = "sum", .update = reduce_mixed, .terms = {{a}},
            .resources = {{component(SKEIN_TOTAL("Total")), SKEIN_REDUCE}});
        for (int step = 0; step < 3; step++) OK(skein_step(schedule, 0));
        const skein_total *total = skein_resource(world, b);
        CHECK(total->sum == 50000 && total->count == 300000 && total->min == -1e200 &&
              total->max == 1e200);
    }
}

static void give_up(const skein_view *view) {
    const int64_t *values = skein_column(view, 0, 0);
    skein_defer_destroy(view, 0, view->entities[0]);
    for (size_t row = 0; row < view->count; row++)
        if (values[row] % 7000 == 6999) skein_fail(view, "row %d", (int)values[row]);
}

static void step_again(const skein_view *view) {
    if (skein_step(view->data, 0) == SKEIN_BUSY) skein_fail(view, "refused");
}

TEST(systems, a_failure_names_the_first_and_drops_the_commands) {
    EACH_THREAD_COUNT (threads) {
        create_counted(number_component("A", false), 50000);
        skein_schedule *schedule = new_schedule(threads);
        ADD(schedule, .name = "quitter", .update = give_up, .terms = {{a}});
        for (int step = 0; step < 3; step++)
            REFUSED(skein_step(schedule, 0), SKEIN_FAILED, "'quitter' failed: row 6999");
        CHECK(skein_world_describe(world).entities == 50000 &&
              skein_world_describe(world).step == 0);
        OK(skein_system_enable(schedule, "quitter", false));
        ADD(schedule, .name = "nester", .update = step_again, .data = schedule, .exclusive = true);
        REFUSED(skein_step(schedule, 0), SKEIN_FAILED, "refused");
    }
}

static void pry(const skein_view *view) {
    skein_peek(view->world, view->entities[0], b, 0);
}

TEST(systems, checked_mode_names_the_system_and_the_component) {
    create_counted(number_component("A", false), 10);
    number_component("B", false);
    for (int reads = 0; reads < 2; reads++) {
        skein_schedule *schedule;
        OK(skein_schedule_create(world, SKEIN_DESC(schedule, .checked = true), &schedule));
        ADD(schedule, .name = "cheat", .update = reads ? pry : count_rows, .terms = {{a}});
        REFUSED(skein_step(schedule, 0), SKEIN_INVALID,
                reads ? "'cheat' failed: it used 'B'" : "'cheat' failed: it wrote component 'A'");
        skein_schedule_destroy(schedule);
    }
}

static void check_thread(const skein_view *view) {
    nap(100);
    if (!pthread_equal(pthread_self(), *(pthread_t *)view->data))
        skein_fail(view, "on another thread");
}

TEST(systems, time_does_not_drift_and_the_caller_keeps_its_systems) {
    pthread_t self = pthread_self();
    skein_schedule *schedule = new_schedule(3);
    ADD(schedule, .name = "sixth", .update = do_nothing, .every = 6);
    ADD(schedule, .name = "mine", .update = check_thread, .data = &self, .on_caller = true);
    OK(skein_world_set_clock(world, ((uint64_t)1 << 32) - 300, 1e6));
    for (int step = 0; step < 600; step++) OK(skein_step(schedule, 1.0 / 60));
    CHECK(skein_world_describe(world).time == 1e6 + 10 &&
          skein_system_describe(schedule, 0).runs == 100);
}

TEST(systems, schedules_can_be_replaced_without_end) {
    skein_pool *pool = new_pool(2);
    skein_schedule *old = NULL, *fresh;
    for (int i = 0; i < 5000; i++, old = fresh) {
        OK(skein_schedule_create(world, SKEIN_DESC(schedule, .pool = pool), &fresh));
        skein_schedule_destroy(old);
    }
    skein_schedule_destroy(old);
}
