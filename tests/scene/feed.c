// Frames that another thread reads while the world steps.
#include "support/fixture.h"

#include <pthread.h>

enum { STEPS = 1500 };

static skein_component age, bonus;

// At step s there are s entities, all of age s. Every other one has a bonus of 5, and not the
// default of 1.
static void grow(const skein_view *view) {
    int64_t *ages = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) ages[row]++;
}

static bool is_whole(const skein_view *frame) {
    const int64_t *ages = skein_column(frame, 0, 0);
    const int64_t *bonuses = skein_column(frame, 1, 0);
    int64_t sum = 0;
    for (size_t row = 0; row < frame->count; row++) {
        if (ages[row] != (int64_t)frame->step || !frame->entities[row].bits) return false;
        sum += bonuses[row];
    }
    return frame->count == frame->step && sum == (int64_t)(frame->count + frame->count / 2 * 4);
}

static void *read_frames(void *feed) {
    for (uint64_t last = 0; last < STEPS;) {
        const skein_view *frame = skein_feed_read(feed);
        dawdle();
        if (frame->step < last || !is_whole(frame)) return feed;
        last = frame->step;
    }
    return NULL;
}

TEST(feed, each_frame_is_of_one_step) {
    age = number_component("Age", false);
    bonus = component(SKEIN_DESC(component, .name = "Bonus", .value_size = 8, .alignment = 8,
                                 .sparse = true, .defaults = &(int64_t){1}));
    skein_feed *feed;
    REFUSED(skein_feed_create(world, SKEIN_QUERY({age, SKEIN_WRITE}), &feed), SKEIN_INVALID, "Age");
    OK(skein_feed_create(world, SKEIN_QUERY({age}, {bonus, SKEIN_OPTIONAL}), &feed));
    skein_schedule *schedule = new_schedule(2);
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "grow", .update = grow,
                                             .terms = {{age, SKEIN_WRITE}})));
    pthread_t reader;
    CHECK(!pthread_create(&reader, NULL, read_frames, feed));
    for (int64_t step = 0; step < STEPS; step++) {
        skein_entity entity = entity_with(age, step);
        if (step % 2) OK(skein_set(world, entity, bonus, &(int64_t){5}));
        OK(skein_step(schedule, 0));
        memory.fail_at = memory.calls + 1;
        if (skein_feed_publish(feed) == SKEIN_NO_MEMORY) OK(skein_feed_publish(feed));
        memory.fail_at = 0;
    }
    void *torn;
    CHECK(!pthread_join(reader, &torn) && !torn);
    skein_feed_destroy(feed);
}
