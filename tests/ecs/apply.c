// Many commands at once, against the same changes made by direct calls; and that the rows and
// handles which result depend on the commands alone.
#include "ecs/validate.h"
#include "ecs/world.h"
#include "support/fixture.h"

#include <stdlib.h>

enum { ENTITIES = 3000, STEPS = 4, MAX_CHANGES = 1 << 17 };
static const skein_component key = {1}, payload = {2}, mark = {3}, rare = {4};

// What a world has besides. None of it may change a result.
enum { IDLE_OBSERVER = 1, UNUSED_SPARSE = 2, NAMES = 4, WATCHER = 8 };

typedef enum verb { DESTROY, SET, REMOVE, CLONE, CREATE, SET_YOUNG, KILL_YOUNG, VERBS } verb;

typedef struct change {
    verb verb;
    skein_component component;
    uint64_t value;
    skein_entity subject;
} change;

typedef struct script {
    uint64_t salt;
    bool reaches_others;
    bool is_logged; // in `changes`, and not deferred
    skein_entity stranger;
} script;

static change changes[MAX_CHANGES];
static size_t change_count;

// Up to three changes, which follow from the entity's key.
static size_t changes_of(const script *script, const skein_view *view, size_t row, change *list) {
    uint64_t state =
        ((const uint64_t *)skein_column(view, 0, 0))[row] * 31 + script->salt + view->step;
    size_t count = below(&state, 4);
    for (size_t i = 0; i < count; i++) {
        list[i] =
            (change){.verb = below(&state, VERBS),
                     .component = below(&state, 40) ? (below(&state, 2) ? payload : mark) : rare,
                     .value = scramble(state),
                     .subject = view->entities[row]};
        if (script->reaches_others && !below(&state, 50)) list[i].subject = script->stranger;
    }
    return count;
}

static void defer(const skein_view *view, size_t row, change change, skein_entity *young) {
    switch (change.verb) {
    case DESTROY: skein_defer_destroy(view, row, change.subject); break;
    case SET: skein_defer_set(view, row, change.subject, change.component, &change.value); break;
    case REMOVE: skein_defer_remove(view, row, change.subject, change.component); break;
    case CLONE: *young = skein_defer_clone(view, row, change.subject); break;
    case CREATE:
        *young = skein_defer_create(view, row, SKEIN_VALUES({key, &change.value}, {payload}));
        break;
    case SET_YOUNG: skein_defer_set(view, row, *young, key, &change.value); break;
    default: skein_defer_destroy(view, row, *young);
    }
}

static void act(const skein_view *view) {
    const script *script = view->data;
    for (size_t i = 0; i < view->count; i++) {
        size_t row = script->is_logged || view->step % 2 ? i : view->count - 1 - i;
        change list[3];
        size_t count = changes_of(script, view, row, list);
        skein_entity young = {0};
        if (script->is_logged) changes[change_count++] = (change){.verb = VERBS}; // a new row
        for (size_t j = 0; j < count; j++) {
            if (script->is_logged)
                changes[change_count++] = list[j];
            else
                defer(view, row, list[j], &young);
        }
    }
    dawdle();
}

// A call on the dead fails and changes nothing, as its command is dropped.
static void call_directly(skein_world *twin, change change, skein_entity *young) {
    switch (change.verb) {
    case DESTROY: skein_destroy(twin, change.subject); break;
    case SET: skein_set(twin, change.subject, change.component, &change.value); break;
    case REMOVE: skein_remove(twin, change.subject, change.component); break;
    case CREATE: skein_create(twin, SKEIN_VALUES({key, &change.value}, {payload}), young); break;
    case SET_YOUNG: skein_set(twin, *young, key, &change.value); break;
    case KILL_YOUNG: skein_destroy(twin, *young); break;
    case VERBS: *young = (skein_entity){0}; break;
    case CLONE:
        *young = (skein_entity){0};
        if (skein_alive(twin, change.subject)) skein_create(twin, NULL, 0, young);
        for (skein_component each = key; each.id <= rare.id; each.id++) {
            uint64_t value;
            if (skein_get(twin, change.subject, each, &value))
                skein_set(twin, *young, each, &value);
        }
    }
}

typedef struct digest {
    uint64_t contents; // of the entities, whatever their handles and rows
    uint64_t order;    // of the handles, row by row
} digest;

static void digest_rows(const skein_view *view) {
    digest *digest = view->data;
    for (size_t row = 0; row < view->count; row++) {
        uint64_t hash = 0;
        for (skein_component each = key; each.id <= rare.id; each.id++) {
            uint64_t value = 1;
            bool has = skein_get(view->world, view->entities[row], each, &value);
            hash = scramble(hash + has * (value | 1));
        }
        digest->contents += hash;
        digest->order = scramble(digest->order + view->entities[row].bits);
    }
}

static digest digest_of(skein_world *any) {
    digest digest = {0};
    skein_query *all;
    CHECK(!skein_query_create(any, SKEIN_QUERY({key}), &all));
    CHECK(!skein_query_each(all, digest_rows, &digest));
    skein_query_destroy(all);
    return digest;
}

// Counts through a query while rows are empty, which must not show.
static void count_all(const skein_view *view) {
    size_t entities = 0;
    for (uint32_t i = 0; i < view->world->store.records.count; i++)
        entities += view->world->store.records.items[i].table != SK_NO_TABLE;
    CHECK(skein_query_count(view->data) == entities);
}

static void do_nothing(const skein_view *view) {
    (void)view;
}

static skein_entity populate(unsigned extras) {
    number_component("Key", false);
    number_component("Payload", false);
    component(SKEIN_TAG("Mark"));
    number_component("Rare", true);
    skein_entity stranger = entity_with(key, -1);
    create_counted(key, ENTITIES);
    if (extras & UNUSED_SPARSE) number_component("Unused", true);
    if (extras & WATCHER) query_for("changed(Payload)");
    if (extras & NAMES) OK(skein_set_name(world, stranger, "stranger"));
    if (extras & IDLE_OBSERVER) {
        OK(skein_observe(
            world,
            SKEIN_DESC(observer, .component = payload, .event = SKEIN_ON_ADD, .notify = do_nothing),
            NULL));
        OK(skein_observe(world,
                         SKEIN_DESC(observer, .component = rare, .event = SKEIN_ON_REMOVE,
                                    .notify = count_all, .data = query_for("Key")),
                         NULL));
    }
    return stranger;
}

static skein_schedule *schedule_for(unsigned threads, script scripts[2]) {
    skein_schedule *schedule = new_schedule(threads);
    for (size_t i = 0; i < 2; i++)
        OK(skein_system_add(schedule,
                            SKEIN_DESC(system, .name = i ? "second" : "first", .update = act,
                                       .data = &scripts[i], .terms = {{key}})));
    return schedule;
}

// Logs the step's changes from the world, and makes them in a clone.
static uint64_t contents_by_direct_calls(const script scripts[2]) {
    skein_world *twin;
    skein_query *all = NULL;
    OK(skein_world_clone(world, &twin));
    OK(skein_query_create(world, SKEIN_QUERY({key}), &all));
    change_count = 0;
    for (size_t i = 0; i < 2; i++) {
        script logged = scripts[i];
        logged.is_logged = true;
        OK(skein_query_each(all, act, &logged));
    }
    skein_entity young = {0};
    for (size_t i = 0; i < change_count; i++) call_directly(twin, changes[i], &young);
    uint64_t contents = digest_of(twin).contents;
    skein_world_destroy(twin);
    return contents;
}

static uint64_t order_after_steps(unsigned threads, unsigned extras, bool reaches_others) {
    start_over();
    skein_entity stranger = populate(extras);
    script scripts[2] = {{.salt = 1},
                         {.salt = 77, .reaches_others = reaches_others, .stranger = stranger}};
    skein_schedule *schedule = schedule_for(threads, scripts);
    for (int step = 0; step < STEPS; step++) {
        uint64_t expected = contents_by_direct_calls(scripts);
        OK(skein_step(schedule, 0));
        CHECK(!sk_world_fault(world));
        CHECK(digest_of(world).contents == expected);
    }
    CHECK(skein_world_describe(world).entities > ENTITIES / 2);
    return digest_of(world).order + entity_with(key, 0).bits +
           skein_system_describe(schedule, 1).dropped_commands;
}

TEST(apply, commands_do_what_calls_would_and_leave_one_order_of_rows) {
    for (int reaches_others = 0; reaches_others < 2; reaches_others++) {
        uint64_t order = order_after_steps(1, 0, reaches_others);
        CHECK(order_after_steps(8, 0, reaches_others) == order);
        for (unsigned extra = IDLE_OBSERVER; extra <= WATCHER; extra *= 2)
            CHECK(order_after_steps(3, extra, reaches_others) == order);
    }
}

TEST(apply, each_allocation_fails_in_turn_and_leaves_the_world_valid) {
    for (size_t failing = 1;; failing++) {
        start_over();
        populate(0);
        script scripts[2] = {{.salt = 1}, {.salt = 77}};
        skein_schedule *schedule = schedule_for(1, scripts);
        uint64_t expected = contents_by_direct_calls(scripts);
        memory.fail_at = memory.calls + failing;
        skein_status status = skein_step(schedule, 0);
        CHECK(!sk_world_fault(world));
        bool was_reached = memory.calls >= memory.fail_at;
        memory.fail_at = 0;
        CHECK(status == SKEIN_OK ? digest_of(world).contents == expected
                                 : status == SKEIN_NO_MEMORY);
        if (!was_reached) {
            CHECK(status == SKEIN_OK && failing > 20);
            return;
        }
        OK(skein_step(schedule, 0));
    }
}

TEST(apply, a_value_may_point_into_the_world) {
    skein_component hp = number_component("Hp", false);
    skein_component max_hp = number_component("MaxHp", false);
    skein_entity first = entity_with(max_hp, 100);
    entity_with(max_hp, 7);
    OK(skein_set(world, first, hp, skein_peek(world, first, max_hp, 0)));
    CHECK(value_of(first, hp) == 100);
    for (int i = 0; i < 100; i++) { // the table grows several times
        skein_entity copy;
        OK(skein_create(world, SKEIN_VALUES({hp, skein_peek(world, first, max_hp, 0)}, {max_hp}),
                        &copy));
        CHECK(value_of(copy, hp) == 100);
    }
}

TEST(validator, notices_broken_records_handles_and_rows) {
    create_counted(number_component("Key", false), 10);
    sk_store *store = &world->store;
    OK(skein_destroy(world, sk_entity_by_index(world, 3)));
    uint32_t *numbers[] = {&store->records.items[5].row, &store->records.items[5].generation,
                           &store->vacant.items[0], &store->tables.items[1]->count};
    for (size_t i = 0; i < 4; i++) {
        --*numbers[i];
        CHECK(sk_world_fault(world));
        ++*numbers[i];
        CHECK(!sk_world_fault(world));
    }
}

// ---- Ids for the newborn ----

typedef struct {
    uint64_t id;
} Id;

// The young keep their parent's id as their key, so that their order can be checked.
static void give_birth(const skein_view *view) {
    const uint64_t *ids = SKEIN_READS(view, Id, id);
    for (size_t row = 0; row < view->count; row++) {
        for (unsigned sibling = 0; sibling < scramble(ids[row] + 1) % 3; sibling++) {
            skein_entity young = skein_defer_clone(view, row, view->entities[row]);
            uint64_t birth_key = skein_birth_key(ids[row], sibling * *(const unsigned *)view->data);
            skein_defer_set(view, row, young, key, &birth_key);
            skein_defer_id(view, young, birth_key);
        }
    }
}

static void scatter_ids(const skein_view *view) {
    uint64_t *ids = SKEIN_WRITES(view, Id, id);
    for (size_t row = 0; row < view->count; row++) ids[row] = (view->index + row) * 7919 % 10007;
}

static void list_keys(const skein_view *view) {
    const uint64_t *ids = SKEIN_READS(view, Id, id);
    for (size_t row = 0; row < view->count; row++)
        if (ids[row] >= 10007)
            ((uint64_t *)view->data)[ids[row] - 10007] =
                ((const uint64_t *)skein_column(view, 1, 0))[row] + 1;
}

TEST(newborn, get_the_next_ids_in_the_order_of_their_keys) {
    EACH_THREAD_COUNT (threads) {
        number_component("Key", false);
        skein_component id = component(SKEIN_COMPONENT(Id, id));
        skein_component next = component(SKEIN_DESC(component, .name = "Next", .value_size = 8,
                                                    .alignment = 8, SKEIN_MEMBERS(Id, id)));
        OK(skein_resource_set(world, next, &(Id){10007}));
        OK(skein_create_batch(world, SKEIN_DESC(batch, .count = 10007, .components = {id, key},
                                                .fill = scatter_ids)));
        skein_schedule *schedule;
        unsigned spacing = 1;
        OK(skein_schedule_create(
            world, SKEIN_DESC(schedule, .pool = new_pool(threads), .id = id, .next_id = next),
            &schedule));
        OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "births", .update = give_birth,
                                                 .data = &spacing, .terms = {{id}})));
        OK(skein_step(schedule, 0));
        size_t born = skein_world_describe(world).entities - 10007;
        CHECK(born > 9000 && *(uint64_t *)skein_resource(world, next) == 10007 + born);
        uint64_t *keys = calloc(born, sizeof *keys);
        skein_query *all;
        OK(skein_query_create(world, SKEIN_QUERY({id}, {key}), &all));
        OK(skein_query_each(all, list_keys, keys));
        for (size_t i = 0; i < born; i++) CHECK(keys[i] > (i ? keys[i - 1] : 0));
        free(keys);
        spacing = 0;
        REFUSED(skein_step(schedule, 0), SKEIN_FAILED, "two young with one sibling number");
        skein_schedule_destroy(schedule);
    }
}
