// Handles, components of awkward shapes, limits, and memory.
#include "ecs/validate.h"
#include "ecs/world.h"
#include "support/fixture.h"

#include <stdlib.h>

TEST(storage, a_dead_handle_never_comes_back) {
    skein_component a = number_component("A", false);
    skein_entity first = entity_with(a, 1), last = first;
    for (int i = 0; i < 100000; i++) {
        OK(skein_destroy(world, last));
        last = entity_with(a, 2);
        CHECK(last.bits && !skein_alive(world, first));
    }
    REFUSED(skein_set(world, first, a, &(int64_t){3}), SKEIN_NOT_FOUND, "not alive");
    REFUSED(skein_destroy(world, first), SKEIN_NOT_FOUND, "not alive");
    CHECK(!skein_peek(world, first, a, 0) && value_of(last, a) == 2);
    OK(skein_set_parent(world, entity_with(a, 3), last));
}

TEST(storage, an_exhausted_slot_is_retired) {
    skein_component a = number_component("A", false);
    OK(skein_destroy(world, entity_with(a, 0)));
    world->store.records.items[0].generation = SK_STAND_IN - 2;
    for (uint32_t i = 0; i < 4; i++) {
        skein_entity entity = entity_with(a, i);
        CHECK(sk_index_of(entity) == i / 2);
        OK(skein_destroy(world, entity));
    }
}

// Runs of one kind take a short cut, which must notice each way in which a list can differ.
TEST(storage, runs_of_like_entities_get_their_own_values) {
    enum { COUNT = 6000, KINDS = 3 };
    typedef struct {
        int32_t a, b;
    } A, B, C;
    skein_component all[KINDS];
    OK(skein_component_register(world, SKEIN_COMPONENT(A, a, b), &all[0]));
    OK(skein_component_register(world, SKEIN_COMPONENT(B, b, a), &all[1]));
    OK(skein_component_register(
        world, SKEIN_DESC(component, SKEIN_STRUCT(C, a, b), .defaults = &(C){-7, -8}), &all[2]));
    static skein_entity entities[COUNT];
    static A expected[COUNT][KINDS];
    static unsigned has[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        int32_t first = i / 7 % KINDS, second = i / 49 % KINDS;
        skein_value values[] = {{all[first], &(A){i, -i}},
                                {all[second], i % 5 ? &(A){2 * i, 3} : NULL}};
        if (first == second) {
            REFUSED(skein_create(world, values, 2, NULL), SKEIN_INVALID, "listed twice");
            OK(skein_create(world, values, 1, &entities[i]));
        } else {
            OK(skein_create(world, values, 2, &entities[i]));
        }
        expected[i][second] = i % 5 ? (A){2 * i, 3} : second == 2 ? (A){-7, -8} : (A){0, 0};
        expected[i][first] = (A){i, -i};
        has[i] = 1u << first | 1u << second;
    }
    for (size_t i = 0; i < COUNT; i++)
        for (size_t kind = 0; kind < KINDS; kind++) {
            A value;
            CHECK(skein_has(world, entities[i], all[kind]) == (has[i] >> kind & 1));
            if (!(has[i] >> kind & 1)) continue;
            CHECK(skein_get(world, entities[i], all[kind], &value));
            CHECK(value.a == expected[i][kind].a && value.b == expected[i][kind].b);
        }
    CHECK(skein_world_describe(world).entities == COUNT);
}

static void add_up(const skein_view *view) {
    const int64_t *values = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        CHECK(value_of(view->entities[row], (skein_component){1}) == values[row]);
        *(int64_t *)view->data += values[row];
    }
}

TEST(storage, counts_have_no_hidden_ceiling_and_a_firm_limit) {
    const int64_t count = (1 << 20) + 10;
    skein_component a = number_component("A", false);
    for (int64_t i = 0; i < count; i++) entity_with(a, i);
    skein_query *query;
    int64_t sum = 0;
    OK(skein_query_create(world, SKEIN_QUERY({a}), &query));
    OK(skein_query_each(query, add_up, &sum));
    CHECK(sum == count * (count - 1) / 2);
    CHECK(skein_create_batch(world, SKEIN_DESC(batch, .count = SIZE_MAX / 2, .components = {a})) ==
          SKEIN_LIMIT);
    CHECK(skein_world_describe(world).entities == (size_t)count);

    skein_world *small;
    OK(skein_world_create(SKEIN_DESC(world, .max_entities = 1000), &small, NULL));
    CHECK(skein_create_batch(small, SKEIN_DESC(batch, .count = 1001)) == SKEIN_LIMIT);
    OK(skein_create_batch(small, SKEIN_DESC(batch, .count = 1000)));
    CHECK(skein_create(small, NULL, 0, NULL) == SKEIN_LIMIT &&
          skein_world_describe(small).entities == 1000);
    skein_world_destroy(small);
}

TEST(storage, every_component_type_up_to_the_limit) {
    char name[16];
    for (int i = 1; i <= SKEIN_MAX_COMPONENTS; i++) {
        sprintf(name, "C%d", i);
        entity_with(number_component(name, false), i);
    }
    REFUSED(skein_component_register(world, SKEIN_TAG("More"), NULL), SKEIN_LIMIT, "2047");
    const int ids[] = {1, 31, 32, 63, 64, 127, 128, 255, 256, 1024, SKEIN_MAX_COMPONENTS};
    for (size_t i = 0; i < SK_COUNT(ids); i++) {
        sprintf(name, "C%d", ids[i]);
        CHECK(skein_query_count(query_for(name)) == 1);
    }
}

static skein_component blob(const char *name, size_t size, size_t alignment) {
    return component(
        SKEIN_DESC(component, .name = name, .value_size = size, .alignment = alignment));
}

static const size_t alignments[] = {1, 1, 32, 64, 128};

static void check_alignment(const skein_view *view) {
    for (size_t i = 0; i < 5; i++)
        CHECK((uintptr_t)skein_column(view, i, 0) % SK_MAX(alignments[i], 64) == 0);
    static _Alignas(128) char value[128];
    if (view->data)
        skein_defer_set(view, 0, skein_defer_clone(view, 0, view->entities[0]),
                        (skein_component){5}, value);
}

TEST(storage, columns_and_resources_are_aligned) {
    skein_batch_desc *batch = SKEIN_DESC(batch, .count = 3000);
    skein_query_desc *all = SKEIN_DESC(query, .filter = "Tag");
    for (size_t i = 0; i < 5; i++)
        all->terms[i].component = batch->components[i] =
            blob((char[]){(char)('A' + i), 0}, i == 1 ? 3 : alignments[i], alignments[i]);
    batch->components[5] = component(SKEIN_TAG("Tag"));
    skein_query *query;
    OK(skein_create_batch(world, batch));
    OK(skein_query_create(world, all, &query));
    OK(skein_query_each(query, check_alignment, query));
    OK(skein_resource_set(world, batch->components[4], NULL));
    static char bytes[1 << 20];
    size_t size;
    OK(skein_snapshot_save(world, bytes, sizeof bytes, &size));
    OK(skein_snapshot_load(world, bytes, size));
    OK(skein_query_each(query, check_alignment, NULL));
    CHECK(skein_query_count(query) > 3000 &&
          (uintptr_t)skein_resource(world, batch->components[4]) % 128 == 0);
    const size_t wrong[][2] = {{8, 0}, {9, 3}, {12, 8}};
    for (size_t i = 0; i < 3; i++)
        REFUSED(
            skein_component_register(world,
                                     SKEIN_DESC(component, .name = "Bad", .value_size = wrong[i][0],
                                                .alignment = wrong[i][1]),
                                     NULL),
            SKEIN_INVALID, "Bad");
}

TEST(storage, components_larger_than_a_chunk) {
    const size_t sizes[] = {15000, 16383, 16384, 16385, 24575, 24576, 24577, 1 << 20};
    static char value[1 << 20], back[1 << 20];
    for (size_t i = 0; i < SK_COUNT(sizes); i++, start_over()) {
        skein_component first = blob("First", sizes[i], 1), second = blob("Second", sizes[i], 1);
        skein_entity entities[3];
        for (int j = 0; j < 3; j++) {
            OK(skein_create(world, SKEIN_VALUES({first, memset(value, j + 1, sizes[i])}),
                            &entities[j]));
            OK(skein_set(world, entities[j], second, value));
        }
        OK(skein_destroy(world, entities[1]));
        for (int j = 0; j < 4; j++)
            CHECK(skein_get(world, entities[j & 2], j % 2 ? first : second, back) &&
                  memcmp(back, memset(value, (j & 2) + 1, sizes[i]), sizes[i]) == 0);
    }
}

TEST(storage, tiny_archetypes_are_small) {
    skein_value values[14] = {{blob("Position", 12, 4)}};
    for (int i = 0; i < 13; i++) component(SKEIN_TAG(((char[]){(char)('a' + i), 0})));
    size_t before = memory.bytes;
    for (unsigned tags = 0; tags < 8192; tags++) {
        size_t count = 1;
        for (uint32_t i = 0; i < 13; i++)
            if (tags >> i & 1) values[count++].component.id = i + 2;
        OK(skein_create(world, values, count, NULL));
    }
    CHECK((memory.bytes - before) / 8192 < 2048);
    CHECK(skein_query_count(query_for("Position")) == 8192 &&
          skein_query_count(query_for("a and not m")) == 2048);
}

static void breed(const skein_view *view) {
    for (int64_t i = 0; i < *(int64_t *)view->data; i++)
        skein_defer_create(view, 0, SKEIN_VALUES({{1}, &i}, {{2}}));
}

static void cull(const skein_view *view) {
    const int64_t *values = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++)
        if (values[row] % 1000 || view->data) skein_defer_destroy(view, row, view->entities[row]);
}

TEST(storage, memory_is_given_back_and_churn_does_not_grow) {
    skein_component a = number_component("A", false);
    blob("Bulk", 400, 8);
    entity_with(number_component("Mother", false), 0);
    skein_query *mother = query_for("Mother"), *young;
    OK(skein_query_create(world, SKEIN_QUERY({a}), &young));
    OK(skein_query_each(mother, breed, &(int64_t){200000}));
    size_t peak = memory.bytes, settled = 0;
    OK(skein_query_each(young, cull, NULL));
    OK(skein_world_trim(world));
    CHECK(skein_query_count(young) == 200 && memory.bytes < peak / 20);
    for (int step = 0; step < 2000; step++) {
        OK(skein_query_each(young, cull, young));
        OK(skein_query_each(mother, breed, &(int64_t){100}));
        if (step == 10) settled = memory.bytes;
    }
    CHECK(memory.bytes == settled);
}

typedef struct {
    float x;
    int16_t pair[2];
    skein_entity friend;
} Mixed;

TEST(storage, schemas_read_back_and_defaults_apply) {
    skein_component mixed = component(SKEIN_DESC(component, SKEIN_STRUCT(Mixed, x, pair, friend),
                                                 .defaults = &(Mixed){2.5f, {3, 4}}));
    const skein_component_desc *desc =
        skein_component_describe(world, skein_component_find(world, "Mixed"));
    CHECK(desc->field_count == 3 && desc->fields[0].type == SKEIN_F32 &&
          desc->fields[2].type == SKEIN_ENTITY);
    skein_entity entity;
    Mixed value;
    OK(skein_create(world, SKEIN_VALUES({mixed}), &entity));
    CHECK(skein_get(world, entity, mixed, &value) && value.x == 2.5f && value.pair[1] == 4);
    REFUSED(skein_component_register(world, SKEIN_TAG("Mixed"), NULL), SKEIN_INVALID, "Mixed");
    skein_query *query;
    CHECK(skein_query_create(world, SKEIN_DESC(query, .filter = "Mixd and"), &query) != SKEIN_OK);
    CONTAINS(skein_world_error(world)->message, "Mixd");
}

static void check_ascending(const skein_view *view) {
    const int64_t *values = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        CHECK(values[row] >= *(int64_t *)view->data &&
              value_of(view->entities[row], (skein_component){1}) == values[row]);
        *(int64_t *)view->data = values[row];
    }
}

TEST(storage, rows_sort_by_a_key) {
    skein_component a = number_component("A", false);
    uint64_t state = 1;
    for (int i = 0; i < 5000; i++) entity_with(a, (int64_t)below(&state, 2000) - 1000);
    skein_query *query;
    OK(skein_query_create(world, SKEIN_QUERY({a}), &query));
    OK(skein_query_sort(query, a, 0));
    OK(skein_query_each(query, check_ascending, &(int64_t){INT64_MIN}));
}

static skein_component wide, serial;

// Each row leaves a hole and has two young, so the table grows while it has holes.
static void split(const skein_view *view) {
    const int64_t *serials = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        skein_defer_destroy(view, row, view->entities[row]);
        for (int64_t young = 2 * serials[row]; young < 2 * serials[row] + 2; young++)
            skein_defer_create(view, row,
                               SKEIN_VALUES({serial, &young}, {wide, (int64_t[8]){[7] = ~young}}));
    }
}

static void add_serials(const skein_view *view) {
    const int64_t *serials = skein_column(view, 0, 0);
    const int64_t(*wides)[8] = skein_column(view, 1, 0);
    for (size_t row = 0; row < view->count; row++) {
        CHECK(wides[row][7] == ~serials[row]);
        *(int64_t *)view->data += serials[row];
    }
}

// Only the default allocator can do that, so this world is not the fixture's.
TEST(storage, a_large_table_grows_within_its_own_pages) {
    skein_world *large;
    skein_query *all, *changed;
    CHECK(!skein_world_create(NULL, &large, NULL));
    skein_component_desc *desc =
        SKEIN_DESC(component, .name = "Serial", .value_size = 8, .alignment = 8);
    CHECK(!skein_component_register(large, desc, &serial));
    desc->name = "Wide";
    desc->value_size = 64;
    CHECK(!skein_component_register(large, desc, &wide));
    CHECK(!skein_query_create(large, SKEIN_QUERY({serial}, {wide}), &all));
    CHECK(!skein_query_create(
        large, SKEIN_DESC(query, .terms = {{serial}, {wide}}, .filter = "changed(Wide)"),
        &changed));
    CHECK(!skein_create(large, SKEIN_VALUES({serial}, {wide, (int64_t[8]){[7] = -1}}), NULL));
    int64_t count = 1;
    for (; count < 1 << 16; count *= 2) CHECK(!skein_query_each(all, split, NULL));
    int64_t sum = 0;
    CHECK(!skein_query_each(changed, add_serials, &sum) && sum == count * (count - 1) / 2);
    CHECK(!skein_create_batch(large,
                              SKEIN_DESC(batch, .count = 1 << 17, .components = {serial, wide})));
    CHECK(skein_query_count(changed) == 1 << 17 && !sk_world_fault(large));
    skein_world_destroy(large);
}
