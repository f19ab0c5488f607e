// Deferred changes, from the host's iterations and from parallel systems.
#include "support/fixture.h"

enum { VERBS = 8 };
static const skein_component a = {1}, b = {2};
static skein_entity target;

// With a view it is deferred.
static void act(const skein_view *view, unsigned verb) {
    const int64_t value = verb, *given = verb == 1 || verb == 2 ? &value : NULL;
    skein_component which = verb < 4 ? a : verb < 6 ? b : (skein_component){0};
    if (verb == 7)
        view ? skein_defer_destroy(view, 0, target) : (void)skein_destroy(world, target);
    else if (verb == 3 || verb >= 5)
        view ? skein_defer_remove(view, 0, target, which)
             : (void)skein_remove(world, target, which);
    else
        view ? skein_defer_set(view, 0, target, which, given)
             : (void)skein_set(world, target, which, given);
}

static void act_all(const skein_view *view) {
    for (unsigned script = *(unsigned *)view->data; script > 1; script /= VERBS)
        act(view, script % VERBS);
}

TEST(commands, every_short_sequence_means_what_it_would_at_once) {
    number_component("A", false);
    number_component("B", true);
    skein_component anchor = number_component("Anchor", false);
    skein_query *once = query_for("Anchor");
    for (unsigned length = VERBS; length <= 4096; length *= VERBS)
        for (unsigned script = length; script < 2 * length; script++) {
            uint64_t hashes[2];
            for (int deferred = 0; deferred < 2; deferred++) {
                OK(skein_world_reset(world));
                entity_with(anchor, 0);
                target = entity_with(a, 99);
                if (deferred) OK(skein_query_each(once, act_all, &script));
                for (unsigned rest = script; !deferred && rest > 1; rest /= VERBS)
                    act(NULL, rest % VERBS);
                hashes[deferred] = skein_world_hash(world);
            }
            CHECK(hashes[0] == hashes[1]);
        }
}

static int destroyed;

static void count_destruction(void *value, void *data) {
    (void)data;
    destroyed += *(int64_t *)value == 42;
}

static void kill_target(const skein_view *view) {
    skein_defer_destroy(view, 0, target);
    if (!view->data) return;
    skein_defer_create(view, 0, SKEIN_VALUES({a, &(int64_t){5}}));
    skein_defer_set(view, 0, target, b, &(int64_t){42});
}

TEST(commands, those_aimed_at_the_dead_are_dropped_and_counted) {
    number_component("A", false);
    component(SKEIN_DESC(component, .name = "Owning", .value_size = 8, .alignment = 8,
                         .destroy = count_destruction));
    target = entity_with(a, 1);
    skein_schedule *schedule = new_schedule(2);
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "first", .update = kill_target)));
    OK(skein_system_add(
        schedule, SKEIN_DESC(system, .name = "second", .update = kill_target, .data = &target)));
    OK(skein_step(schedule, 0));
    CHECK(destroyed == 1 && skein_query_count(query_for("A and not Owning")) == 1 &&
          !skein_alive(world, target));
    CHECK(skein_system_describe(schedule, 0).dropped_commands == 0 &&
          skein_system_describe(schedule, 1).dropped_commands == 2);
}

static void set_target(const skein_view *view) {
    const int64_t *values = skein_column(view, 0, 0);
    for (size_t row = view->count; row-- > 0;)
        skein_defer_set(view, row, target, b, view->data ? view->data : &values[row]);
    nap((long)(clock_ns() % 100));
}

TEST(commands, the_last_in_serial_order_wins) {
    EACH_THREAD_COUNT (threads) {
        create_counted(number_component("A", false), 10000);
        target = entity_with(number_component("B", false), 0);
        skein_schedule *schedule = new_schedule(threads);
        OK(skein_system_add(
            schedule, SKEIN_DESC(system, .name = "index", .update = set_target, .terms = {{a}})));
        for (int i = 0; i < 5; i++) {
            OK(skein_step(schedule, 0));
            CHECK(value_of(target, b) == 9999);
        }
        OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "later", .update = set_target,
                                                 .terms = {{b}}, .data = &(int64_t){-1})));
        OK(skein_step(schedule, 0));
        CHECK(value_of(target, b) == -1);
    }
}

typedef struct {
    int64_t mark;
    skein_entity lamb;
} Sheep;

static void lamb(const skein_view *view) {
    const int64_t *marks = skein_column(view, 0, 0);
    skein_entity *lambs = skein_column(view, 0, 1);
    for (size_t row = 0; row < view->count; row++) {
        uint64_t dice = scramble((uint64_t)marks[row] + view->step) % 3;
        lambs[row] = dice == 0
                         ? skein_defer_create(
                               view, row,
                               SKEIN_VALUES({a, &(Sheep){(int64_t)(scramble((uint64_t)marks[row] ^
                                                                            view->step << 40) >>
                                                                   1)}}))
                         : (skein_entity){0};
        if (dice == 1) skein_defer_destroy(view, row, view->entities[row]);
    }
    dawdle();
}

static void check_lambs(const skein_view *view) {
    const int64_t *marks = skein_column(view, 0, 0);
    const skein_entity *lambs = skein_column(view, 0, 1);
    for (size_t row = 0; row < view->count; row++) {
        const uint64_t *mark = skein_peek(world, lambs[row], a, 0);
        CHECK(!lambs[row].bits ||
              (mark && *mark == scramble((uint64_t)marks[row] ^ (view->step - 1) << 40) >> 1));
        CHECK((uint32_t)view->entities[row].bits < 20000); // handles are recycled
        *(size_t *)view->data += mark != NULL;
    }
}

TEST(commands, newborn_have_the_same_handles_at_any_thread_count) {
    uint64_t hash = 0;
    EACH_THREAD_COUNT (threads) {
        create_counted(component(SKEIN_COMPONENT(Sheep, mark, lamb)), 10000);
        skein_schedule *schedule = new_schedule(threads);
        skein_query *flock;
        size_t links = 0;
        OK(skein_query_create(world, SKEIN_QUERY({a}), &flock));
        OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "lamb", .update = lamb,
                                                 .terms = {{a, SKEIN_WRITE}})));
        for (int step = 0; step < 50; step++) {
            OK(skein_step(schedule, 0));
            OK(skein_query_each(flock, check_lambs, &links));
        }
        CHECK(links > 100000 && (!hash || hash == skein_world_hash(world)));
        hash = skein_world_hash(world);
    }
}

static void grow_old(const skein_view *view) {
    int64_t *ages = skein_column(view, 0, 0);
    *(atomic_size_t *)view->data += view->count;
    for (size_t row = 0; row < view->count; row++) {
        if (++ages[row] < 2) continue;
        skein_defer_destroy(view, row, view->entities[row]);
        skein_defer_create(view, row, SKEIN_VALUES({a, &(int64_t){0}}));
    }
    if (skein_destroy(view->world, view->entities[0]) != SKEIN_BUSY)
        skein_fail(view, "it was let through");
}

TEST(commands, nothing_changes_under_an_iteration) {
    number_component("A", false);
    for (int i = 0; i < 1000; i++) target = entity_with(a, 0);
    atomic_size_t visits = 0;
    skein_schedule *schedule = new_schedule(3);
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "age", .update = grow_old,
                                             .data = &visits, .terms = {{a, SKEIN_WRITE}})));
    for (size_t step = 1; step <= 6; step++) {
        OK(skein_step(schedule, 0));
        CHECK(visits == 1000 * step && skein_alive(world, target) == (step < 2));
    }
}
