// Systems at several rates, and removing systems and resources.
#include "support/fixture.h"

typedef struct runs {
    uint64_t steps[64];
    double elapsed[64];
    size_t count;
} runs;

static void note_run(const skein_view *view) {
    runs *runs = view->data;
    runs->steps[runs->count] = view->step;
    runs->elapsed[runs->count++] = view->elapsed;
}

static bool on_even_steps(const skein_view *view) {
    return view->step % 2 == 0;
}

TEST(rates, elapsed_is_the_sum_of_the_steps_since_the_last_run_also_after_a_rollback) {
    static char bytes[1 << 12];
    size_t size;
    runs all[3] = {0};
    skein_component number = number_component("Number", false);
    entity_with(number, 0);
    skein_schedule *schedule = new_schedule(2);
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "each", .update = note_run,
                                             .data = &all[0], .terms = {{number, SKEIN_WRITE}})));
    OK(skein_system_add(schedule,
                        SKEIN_DESC(system, .name = "fifth", .update = note_run, .data = &all[1],
                                   .terms = {{number, SKEIN_WRITE}}, .every = 5, .offset = 2)));
    OK(skein_system_add(schedule,
                        SKEIN_DESC(system, .name = "sixth", .update = note_run, .data = &all[2],
                                   .every = 3, .condition = on_even_steps)));
    for (int step = 0; step < 30; step++) {
        OK(skein_snapshot_save(world, bytes, sizeof bytes, &size));
        size_t counts[] = {all[0].count, all[1].count, all[2].count};
        OK(skein_step(schedule, 100));
        OK(skein_snapshot_load(world, bytes, size));
        for (int i = 0; i < 3; i++) all[i].count = counts[i];
        OK(skein_step(schedule, 1 + floor(step / 4.0)));
    }
    CHECK(all[0].count == 30 && all[1].count == 6 && all[1].steps[1] == 7 && all[2].count == 5);
    for (const runs *runs = all; runs < all + 3; runs++) {
        uint64_t step = 0;
        for (size_t i = 0; i < runs->count; i++) {
            uint64_t sum = 0;
            for (; step <= runs->steps[i]; step++) sum += 1 + step / 4;
            CHECK(runs->elapsed[i] == (double)sum);
        }
    }
    REFUSED(skein_system_add(schedule, SKEIN_DESC(system, .name = "never", .update = note_run,
                                                  .every = 5, .offset = 5)),
            SKEIN_INVALID, "below its `every`");
}

TEST(rates, equal_steps_give_an_exact_multiple_at_any_time) {
    runs runs = {0};
    skein_schedule *schedule = new_schedule(1);
    OK(skein_world_set_clock(world, 0, 1e9));
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "slow", .update = note_run,
                                             .data = &runs, .every = 100, .offset = 99)));
    for (int step = 0; step < 300; step++) OK(skein_step(schedule, 0.001));
    CHECK(runs.count == 3 && runs.elapsed[0] == 100 * 0.001 && runs.elapsed[2] == 100 * 0.001);
}

static void note_end(const skein_view *view) {
    ((runs *)view->data)->count += 10;
}

TEST(removal, a_system_goes_with_its_hold_on_resources_and_its_trace) {
    static text trace;
    runs all[2] = {0};
    skein_component fuel = number_component("Fuel", false);
    skein_schedule *schedule;
    OK(skein_schedule_create(world, SKEIN_DESC(schedule, .pool = new_pool(2), .timed = true),
                             &schedule));
    const skein_system_desc *burn =
        SKEIN_DESC(system, .name = "burn", .update = note_run, .finalize = note_end,
                   .data = &all[0], .resources = {{fuel, SKEIN_WRITE}});
    OK(skein_system_add(schedule, burn));
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "smoke", .update = note_run,
                                             .data = &all[1], .after = {"burn"})));
    OK(skein_step(schedule, 0));
    REFUSED(skein_resource_remove(world, fuel), SKEIN_BUSY, "'Fuel' is in use");
    REFUSED(skein_system_remove(schedule, "burn"), SKEIN_INVALID, "'smoke'");
    OK(skein_system_remove(schedule, "smoke"));
    OK(skein_step(schedule, 0));
    OK(skein_system_remove(schedule, "burn"));
    REFUSED(skein_system_remove(schedule, "burn"), SKEIN_NOT_FOUND, "'burn'");
    OK(skein_resource_remove(world, fuel));
    OK(skein_step(schedule, 0));
    CHECK(all[0].count == 12 && all[1].count == 1 && !skein_resource(world, fuel));
    OK(skein_schedule_report(schedule, SKEIN_REPORT_TRACE, into(&trace)));
    CHECK(!strstr(trace.letters, "burn"));
    OK(skein_system_add(schedule, burn));
    OK(skein_step(schedule, 0));
    CHECK(all[0].count == 13 && all[0].elapsed[12] == 1);
    skein_schedule_destroy(schedule);
}
