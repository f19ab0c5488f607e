// Values that cannot be moved bytewise, against an array of plain numbers.
#include "support/fixture.h"

#include <stdlib.h>

// It knows its own address, so any bytewise move shows.
typedef struct Anchored {
    const struct Anchored *self;
    int64_t number;
} Anchored;

enum { DEFAULT = 7, MOVED_FROM = -1, ABSENT = -2, SLOTS = 1500 };

static atomic_long living;

static void make(void *value, int64_t number) {
    *(Anchored *)value = (Anchored){value, number};
    living++;
}

static int64_t number_in(const void *value) {
    const Anchored *anchored = value;
    if (anchored->self != anchored) abort(); // it may be on a worker, which Criterion cannot fail
    return anchored->number;
}

static void construct(void *value, void *data) {
    (void)data;
    make(value, DEFAULT);
}

static void move(void *to, void *from, void *data) {
    (void)data;
    make(to, number_in(from));
    ((Anchored *)from)->number = MOVED_FROM;
}

static void destroy(void *value, void *data) {
    (void)data;
    number_in(value);
    ((Anchored *)value)->self = NULL;
    living--;
}

static bool copy(void *to, const void *from, void *data) {
    (void)data;
    make(to, number_in(from));
    return true;
}

static bool save(const void *value, skein_stream out, void *data) {
    (void)data;
    return out.transfer(&(int64_t){number_in(value)}, sizeof(int64_t), out.data);
}

static bool load(void *value, skein_stream in, void *data) {
    (void)data;
    int64_t number;
    if (!in.transfer(&number, sizeof number, in.data)) return false;
    make(value, number);
    return true;
}

static skein_component anchored, slot_number, flag;

static void register_all(bool sparse) {
    anchored = component(SKEIN_DESC(component, SKEIN_WHOLE(Anchored), .sparse = sparse,
                                    .construct = construct, .move = move, .destroy = destroy,
                                    .copy = copy, .save = save, .load = load));
    slot_number = number_component("Slot", false);
    flag = component(SKEIN_TAG("Flag"));
}

static skein_entity handles[SLOTS];
static int64_t numbers[SLOTS];

static void compare(void) {
    long expected = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        const void *value = skein_peek(world, handles[slot], anchored, 0);
        CHECK((value ? number_in(value) : ABSENT) == numbers[slot]);
        expected += value != NULL;
    }
    CHECK(living == expected);
}

static bool succeeded(skein_status status) {
    CHECK(status == SKEIN_OK || (status == SKEIN_NO_MEMORY && memory.fail_at));
    return status == SKEIN_OK;
}

static void change_one(uint64_t *dice) {
    int64_t slot = below(dice, SLOTS);
    int64_t number = below(dice, 1000);
    Anchored value;
    make(&value, number);
    const Anchored *given = below(dice, 4) ? &value : NULL;
    uint32_t choice = below(dice, 10);
    if (!below(dice, 4)) memory.fail_at = memory.calls + 1 + below(dice, 3);
    if (!skein_alive(world, handles[slot])) {
        if (succeeded(skein_create(world, SKEIN_VALUES({slot_number, &slot}, {anchored, given}),
                                   &handles[slot])))
            numbers[slot] = given ? number : DEFAULT;
    } else if (choice < 3) {
        if (succeeded(skein_set(world, handles[slot], anchored, given)))
            numbers[slot] = given ? number : numbers[slot] == ABSENT ? DEFAULT : numbers[slot];
    } else if (choice < 5) {
        succeeded(skein_set(world, handles[slot], flag, NULL));
    } else if (choice < 7) {
        succeeded(skein_remove(world, handles[slot], flag));
    } else if (choice < 8) {
        if (succeeded(skein_remove(world, handles[slot], anchored))) numbers[slot] = ABSENT;
    } else {
        OK(skein_destroy(world, handles[slot]));
        numbers[slot] = ABSENT;
    }
    memory.fail_at = 0;
    destroy(&value, NULL);
}

// Each row changes its own slot, so the model can follow from any thread.
static void give_commands(const skein_view *view) {
    const int64_t *slots = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        skein_entity entity = view->entities[row];
        uint64_t dice = (uint64_t)slots[row] << 20 | view->step;
        Anchored value;
        make(&value, below(&dice, 1000));
        int64_t number = value.number;
        uint32_t choice = below(&dice, 8);
        if (choice < 3) skein_defer_set(view, row, entity, flag, NULL);
        if (choice == 3) skein_defer_remove(view, row, entity, flag);
        if (choice == 4) skein_defer_destroy(view, row, entity);
        if (choice == 4 || choice == 5) skein_defer_set(view, row, entity, anchored, &value);
        if (choice == 6)
            skein_defer_destroy(view, row,
                                skein_defer_create(view, row, SKEIN_VALUES({anchored, &value})));
        if (choice == 7) skein_defer_destroy(view, row, skein_defer_clone(view, row, entity));
        if (choice == 4) numbers[slots[row]] = ABSENT;
        if (choice == 5) numbers[slots[row]] = number;
        destroy(&value, NULL);
    }
}

static void change_many(uint64_t *dice, skein_schedule *schedule, skein_query *all) {
    static char bytes[1 << 18];
    size_t size;
    skein_world *clone;
    switch (below(dice, 7)) {
    case 0: OK(skein_query_add(all, flag)); break;
    case 1: OK(skein_query_remove(all, flag)); break;
    case 2: OK(skein_query_sort(all, slot_number, 0)); break;
    case 3: OK(skein_world_trim(world)); break;
    case 4:
        OK(skein_snapshot_save(world, bytes, sizeof bytes, &size));
        CHECK(skein_snapshot_load(world, bytes, size / 2) == SKEIN_DAMAGED);
        OK(skein_snapshot_load(world, bytes, size));
        OK(skein_world_clone(world, &clone));
        CHECK(skein_world_hash(clone) == skein_world_hash(world));
        skein_world_destroy(clone);
        break;
    default: OK(skein_step(schedule, 0));
    }
}

TEST(hooks, values_that_know_their_address_survive_every_change) {
    EACH_THREAD_COUNT (threads) {
        CHECK(living == 0);
        register_all(threads == 3);
        memset(handles, 0, sizeof handles);
        for (int slot = 0; slot < SLOTS; slot++) numbers[slot] = ABSENT;
        skein_schedule *schedule = new_schedule(threads);
        OK(skein_system_add(schedule,
                            SKEIN_DESC(system, .name = "commands", .update = give_commands,
                                       .terms = {{slot_number}})));
        skein_query *all = query_for("Slot");
        uint64_t dice = threads;
        for (int round = 0; round < 60; round++) {
            for (int i = 0; i < 300; i++) change_one(&dice);
            compare();
            change_many(&dice, schedule, all);
            compare();
        }
    }
}

static void defer_and_fail(const skein_view *view) {
    Anchored value;
    make(&value, 1);
    skein_defer_create(view, 0, SKEIN_VALUES({anchored, &value}));
    skein_defer_create(view, 0, SKEIN_VALUES({anchored, &value}, {{999}}));
    destroy(&value, NULL);
}

TEST(hooks, batches_resources_and_dropped_commands_make_and_end_each_value_once) {
    register_all(false);
    Anchored value;
    make(&value, 3);
    OK(skein_resource_set(world, anchored, &value));
    CHECK(number_in(skein_resource(world, anchored)) == 3 && value.number == MOVED_FROM);
    OK(skein_resource_remove(world, anchored));
    CHECK(living == 1 && !skein_resource(world, anchored));
    value.number = 4;
    skein_entity prototype;
    OK(skein_create(world, SKEIN_VALUES({anchored, &value}), &prototype));
    destroy(&value, NULL);
    OK(skein_create_batch(world, SKEIN_DESC(batch, .count = 2000, .prototype = prototype)));
    OK(skein_create_batch(world, SKEIN_DESC(batch, .count = 2000, .components = {anchored})));
    OK(skein_create_batch(world, SKEIN_DESC(batch, .count = 10, .components = {anchored},
                                            .prototype = entity_with(slot_number, 1))));
    REFUSED(skein_query_each(query_for("Slot"), defer_and_fail, NULL), SKEIN_INVALID, "999");
    CHECK(living == 4011);
    OK(skein_world_reset(world));
    CHECK(living == 0);
    REFUSED(skein_component_register(world,
                                     SKEIN_DESC(component, .name = "Half", .value_size = 8,
                                                .alignment = 8, .move = move, .destroy = destroy),
                                     NULL),
            SKEIN_INVALID, "needs `construct`");
}
