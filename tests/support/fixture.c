// See fixture.h.
#include "support/fixture.h"
#include "ecs/validate.h"
#include "ecs/world.h"

#include <stdlib.h>

ledger memory;
skein_world *world;
const unsigned thread_counts[4] = {1, 2, 3, 8};

static skein_pool *pools[8];
static skein_schedule *schedules[8];
static size_t pool_count, schedule_count;

// Each block is dirty, no better aligned than was asked, and has its size and alignment before it.
static void *allocate(size_t size, size_t alignment, void *data) {
    size_t lead = alignment < 16 ? 16 : alignment;
    void *block;
    if (++memory.calls == memory.fail_at || data != &memory ||
        posix_memalign(&block, 2 * lead, lead + size) != 0)
        return NULL;
    size_t *start = (size_t *)((char *)block + lead);
    start[-1] = size;
    start[-2] = alignment;
    memory.bytes += size;
    return memset(start, 0xA5, size < (1 << 20) ? size : 1 << 20);
}

static void release(void *block, size_t size, size_t alignment, void *data) {
    const size_t *start = block;
    memory.mismatches += start[-1] != size || start[-2] != alignment || data != &memory;
    memory.bytes -= size;
    free((char *)block - (alignment < 16 ? 16 : alignment));
}

skein_allocator counting(void) {
    return (skein_allocator){allocate, release, &memory};
}

skein_world *new_world(void) {
    skein_world *made;
    CHECK(!skein_world_create(SKEIN_DESC(world, .allocator = counting(), .seed = 1), &made, NULL));
    return made;
}

skein_pool *new_pool(unsigned threads) {
    CHECK(pool_count < 8);
    CHECK(!skein_pool_create(SKEIN_DESC(pool, .threads = threads, .allocator = counting()),
                             &pools[pool_count], NULL));
    return pools[pool_count++];
}

skein_schedule *new_schedule(unsigned threads) {
    OK(skein_schedule_create(world, SKEIN_DESC(schedule, .pool = new_pool(threads)),
                             &schedules[schedule_count]));
    return schedules[schedule_count++];
}

static void validate_now(void) {
    const char *fault = world ? sk_world_fault(world) : NULL;
    if (fault) cr_assert_fail("the world is broken: %s", fault);
}

void validate_world(void) {
    enum { RECORDS_PER_CALL = 500 };
    static _Thread_local size_t credit;
    if (!world || world->stepping || world->locks) return;
    credit += RECORDS_PER_CALL;
    if (credit < world->store.records.count + world->store.tables.count) return;
    credit = 0;
    validate_now();
}

void finish_test(void) {
    validate_now();
    while (schedule_count) skein_schedule_destroy(schedules[--schedule_count]);
    skein_world_destroy(world);
    while (pool_count) skein_pool_destroy(pools[--pool_count]);
    world = NULL;
    if (memory.bytes) cr_assert_fail("%zu bytes leaked", (size_t)memory.bytes);
    CHECK(!memory.mismatches);
}

void start_over(void) {
    finish_test();
    memory.fail_at = 0;
    world = new_world();
}

skein_component component(const skein_component_desc *desc) {
    skein_component made;
    OK(skein_component_register(world, desc, &made));
    return made;
}

skein_component number_component(const char *name, bool sparse) {
    return component(SKEIN_DESC(component, .name = name, .value_size = 8, .alignment = 8,
                                .fields = &(skein_field){"value", SKEIN_I64, 0, 8},
                                .field_count = 1, .defaults = &(int64_t){-7}, .sparse = sparse));
}

skein_query *query_for(const char *filter) {
    skein_query *query;
    OK(skein_query_create(world, SKEIN_DESC(query, .filter = filter), &query));
    return query;
}

skein_entity entity_with(skein_component component, int64_t value) {
    skein_entity entity;
    OK(skein_create(world, SKEIN_VALUES({component, &value}), &entity));
    return entity;
}

int64_t value_of(skein_entity entity, skein_component component) {
    int64_t value;
    CHECK(skein_get(world, entity, component, &value));
    return value;
}

static void count_up(const skein_view *view) {
    int64_t *values = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) values[row] = (int64_t)(view->index + row);
}

void create_counted(skein_component component, size_t count) {
    OK(skein_create_batch(
        world, SKEIN_DESC(batch, .count = count, .components = {component}, .fill = count_up)));
}

static bool append(void *bytes, size_t size, void *data) {
    text *text = data;
    if (text->length + size >= sizeof text->letters) return false;
    memcpy(text->letters + text->length, bytes, size);
    text->letters[text->length += size] = 0;
    return true;
}

skein_stream into(text *text) {
    text->letters[text->length = 0] = 0;
    return (skein_stream){append, text};
}
