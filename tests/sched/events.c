// Events, against the lists that serial loops give.
#include "support/fixture.h"

typedef struct Ping {
    int64_t number;
    skein_entity young;
} Ping;

enum { ROWS = 5000, STEPS = 12, READERS = 4, MOST = ROWS * STEPS };

static skein_component number, ping, chime;

static uint32_t pings_of(int64_t row, uint64_t step, uint64_t sender) {
    uint64_t dice = (uint64_t)row << 20 | step << 1 | sender;
    return below(&dice, 8) ? 0 : 1 + below(&dice, 2);
}

static int64_t number_of(int64_t row, uint64_t step, uint64_t sender, uint32_t call) {
    return ((row * 100 + (int64_t)step) * 2 + (int64_t)sender) * 2 + call;
}

// Backwards, as the order of the calls for different rows must not matter.
static void send_pings(const skein_view *view) {
    uint64_t sender = *(uint64_t *)view->data;
    const int64_t *rows = skein_column(view, 0, 0);
    dawdle();
    for (size_t row = view->count; row-- > 0;)
        for (uint32_t call = 0; call < pings_of(rows[row], view->step, sender); call++)
            skein_send(view, row, ping, &(Ping){number_of(rows[row], view->step, sender, call)});
}

typedef struct record {
    int64_t numbers[MOST];
    size_t count;
} record;

static void receive_pings(const skein_view *view) {
    record *record = view->data;
    size_t count;
    const Ping *pings = skein_receive(view, ping, &count);
    for (size_t i = 0; i < count; i++) record->numbers[record->count++] = pings[i].number;
}

// A reader has had all that the first `batches` runs of the two senders sent.
static void compare(const record *record, uint64_t batches) {
    size_t count = 0;
    for (uint64_t batch = 0; batch < batches; batch++)
        for (int64_t row = 0; row < ROWS; row++)
            for (uint32_t call = 0; call < pings_of(row, batch / 2, batch % 2); call++)
                CHECK(record->numbers[count++] == number_of(row, batch / 2, batch % 2, call));
    CHECK(record->count == count);
}

static void register_all(void) {
    number = number_component("Number", false);
    OK(skein_event_register(world, SKEIN_DESC(event, SKEIN_STRUCT(Ping, number, young)), &ping));
    OK(skein_event_register(world, SKEIN_DESC(event, .name = "Chime"), &chime));
}

static record records[READERS];

static void add_reader(skein_schedule *schedule, const char *name, int index, uint64_t every) {
    records[index].count = 0;
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = name, .update = receive_pings,
                                             .data = &records[index], .every = every,
                                             .resources = {{ping, SKEIN_READ}})));
}

static void add_sender(skein_schedule *schedule, const char *name, uint64_t sender) {
    OK(skein_system_add(schedule,
                        SKEIN_DESC(system, .name = name, .update = send_pings, .data = &sender,
                                   .data_size = sizeof sender, .terms = {{number}},
                                   .resources = {{ping, SKEIN_SEND}})));
}

TEST(events, each_reader_gets_each_once_in_one_order_also_after_a_rollback) {
    static char bytes[1 << 20];
    uint64_t hash = 0;
    EACH_THREAD_COUNT (threads) {
        register_all();
        create_counted(number, ROWS);
        skein_schedule *schedule = new_schedule(threads);
        add_reader(schedule, "early", 0, 1);
        add_sender(schedule, "first", 0);
        add_reader(schedule, "between", 1, 1);
        add_sender(schedule, "second", 1);
        add_reader(schedule, "late", 2, 1);
        add_reader(schedule, "slow", 3, 5);
        size_t size;
        size_t counts[READERS];
        for (int step = 0; step < 8; step++) OK(skein_step(schedule, 0));
        OK(skein_snapshot_save(world, bytes, sizeof bytes, &size));
        for (int i = 0; i < READERS; i++) counts[i] = records[i].count;
        for (int pass = 0; pass < 2; pass++) {
            for (int step = 8; step < STEPS; step++) OK(skein_step(schedule, 0));
            compare(&records[0], 2 * STEPS - 2);
            compare(&records[1], 2 * STEPS - 1);
            compare(&records[2], 2 * STEPS);
            compare(&records[3], 2 * 11);
            CHECK(!hash || hash == skein_world_hash(world));
            hash = skein_world_hash(world);
            OK(skein_snapshot_load(world, bytes, size));
            for (int i = 0; i < READERS; i++) records[i].count = counts[i];
        }
    }
}

static bool has_chimed(const skein_view *view) {
    size_t count;
    skein_receive(view, chime, &count);
    return count;
}

static void announce_birth(const skein_view *view) {
    size_t count;
    skein_receive(view, chime, &count);
    skein_send(view, 0, ping, &(Ping){(int64_t)count, skein_defer_create(view, 0, NULL, 0)});
    if (*(bool *)view->data) skein_fail(view, "as asked");
}

TEST(events, the_host_sends_and_reads_and_a_failed_step_leaves_no_trace) {
    register_all();
    skein_schedule *schedule = new_schedule(2);
    bool fails = true;
    size_t count;
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "announce", .update = announce_birth,
                                             .condition = has_chimed, .data = &fails,
                                             .resources = {{chime}, {ping, SKEIN_SEND}})));
    OK(skein_step(schedule, 0));
    for (int i = 0; i < 3; i++) OK(skein_world_send(world, chime, NULL));
    REFUSED(skein_step(schedule, 0), SKEIN_FAILED, "as asked");
    skein_world_events(world, ping, &count);
    CHECK(count == 0);
    fails = false;
    OK(skein_step(schedule, 0));
    const Ping *pings = skein_world_events(world, ping, &count);
    CHECK(count == 1 && pings->number == 3 && skein_alive(world, pings->young));
    for (int i = 0; i < 100; i++)
        OK(skein_world_send(world, ping, skein_world_events(world, ping, &count)));
    CHECK(((const Ping *)skein_world_events(world, ping, &count))[100].number == 3);

    OK(skein_system_enable(schedule, "announce", false));
    OK(skein_world_send(world, chime, NULL));
    OK(skein_step(schedule, 0));
    OK(skein_system_enable(schedule, "announce", true));
    OK(skein_step(schedule, 0));
    CHECK(skein_system_describe(schedule, 0).runs == 2);
}

TEST(events, those_that_all_have_had_take_no_memory) {
    register_all();
    create_counted(number, ROWS);
    skein_schedule *schedule = new_schedule(1);
    add_sender(schedule, "sender", 0);
    add_reader(schedule, "rare", 0, 1000);
    add_reader(schedule, "usual", 1, 1);
    size_t before = 0;
    for (int step = 0; step < 40; step++) {
        if (step == 4) OK(skein_system_remove(schedule, "rare"));
        if (step == 10) before = memory.bytes;
        OK(skein_step(schedule, 0));
    }
    CHECK(memory.bytes < before + 50000); // the events of 30 steps have 450,000 bytes
}

TEST(events, running_out_of_memory_fails_the_step_and_loses_nothing) {
    for (size_t failing = 1, reached = 1; reached; failing++) {
        start_over();
        register_all();
        create_counted(number, ROWS);
        skein_schedule *schedule = new_schedule(1);
        add_sender(schedule, "first", 0);
        add_reader(schedule, "reader", 0, 1);
        memory.fail_at = memory.calls + failing;
        reached = skein_step(schedule, 0) == SKEIN_NO_MEMORY;
        memory.fail_at = 0;
        if (reached) OK(skein_step(schedule, 0));
        compare(&records[0], 1);
    }
}

TEST(events, mistakes_are_refused_by_name) {
    register_all();
    create_counted(number, 100);
    skein_schedule *schedule = new_schedule(1);
    skein_system_desc *desc = SKEIN_DESC(system, .name = "odd", .update = send_pings,
                                         .data = &(uint64_t){0}, .terms = {{ping}});
    REFUSED(skein_system_add(schedule, desc), SKEIN_INVALID, "'Ping' is a kind of event");
    desc->terms[0].component = number;
    desc->resources[0] = (skein_term){ping, SKEIN_WRITE};
    REFUSED(skein_system_add(schedule, desc), SKEIN_INVALID, "SKEIN_READ or SKEIN_SEND");
    desc->resources[0] = (skein_term){number, SKEIN_SEND};
    REFUSED(skein_system_add(schedule, desc), SKEIN_INVALID, "'Number' is no kind of event");
    desc->resources[0] = (skein_term){ping, SKEIN_READ};
    OK(skein_system_add(schedule, desc));
    REFUSED(skein_step(schedule, 0), SKEIN_INVALID,
            "'Ping' is not among this view's resources with SKEIN_SEND");
    REFUSED(skein_system_add(new_schedule(1), desc), SKEIN_INVALID, "rename one");
    REFUSED(skein_set(world, entity_with(number, 1), ping, NULL), SKEIN_INVALID, "kind of event");
    REFUSED(skein_world_send(world, number, NULL), SKEIN_INVALID, "no kind of event");
}
