// Long random sequences of operations, against plain arrays; and the same with allocations failing.
#include "support/fixture.h"

#include <stdlib.h>

enum { SLOTS = 3000, KINDS = 5, FILTERS = 6 }; // D and E are sparse

typedef struct model {
    skein_entity entities[SLOTS];
    bool alive[SLOTS];
    unsigned has[SLOTS];
    int64_t values[SLOTS][KINDS];
    int parents[SLOTS]; // counted from 1
    skein_query *queries[FILTERS];
    uint32_t slots;
} model;

static model plain;
static const char *const filters[FILTERS] = {"A",     "A and not B", "(B or D) and not (C and E)",
                                             "not A", "D and E",     "has(C) or not (A or E)"};

static bool passes(size_t filter, unsigned has) {
    bool a = has & 1, b = has & 2, c = has & 4, d = has & 8, e = has & 16;
    const bool results[FILTERS] = {a, a && !b, (b || d) && !(c && e), !a, d && e, c || !(a || e)};
    return results[filter];
}

static void start(uint32_t slots) {
    memset(&plain, 0, sizeof plain);
    plain.slots = slots;
    for (int i = 0; i < KINDS; i++) number_component((char[]){(char)('A' + i), 0}, i >= 3);
    for (size_t i = 0; i < FILTERS; i++)
        OK(skein_query_create(world,
                              SKEIN_DESC(query,
                                         .terms = {{{1}, SKEIN_OPTIONAL}, {{4}, SKEIN_OPTIONAL}},
                                         .filter = filters[i]),
                              &plain.queries[i]));
}

static void kill_subtree(uint32_t slot) {
    plain.alive[slot] = false;
    plain.parents[slot] = 0;
    for (uint32_t i = 0; i < plain.slots; i++)
        if (plain.parents[i] == (int)slot + 1) kill_subtree(i);
}

static void give(uint32_t slot, uint32_t kind, const int64_t *value) {
    if (value || !(plain.has[slot] >> kind & 1)) plain.values[slot][kind] = value ? *value : -7;
    plain.has[slot] |= 1u << kind;
}

static void sum_rows(const skein_view *view) {
    const int64_t *a = skein_column(view, 0, 0), *d = skein_column(view, 1, 0);
    for (size_t row = 0; row < view->count; row++)
        *(uint64_t *)view->data +=
            scramble(view->entities[row].bits + (uint64_t)(a ? a[row] : 1) * 3 +
                     (uint64_t)(d ? d[row] : 2) * 5);
}

static void compare(void) {
    size_t alive = 0;
    for (uint32_t slot = 0; slot < plain.slots; slot++) {
        skein_entity entity = plain.entities[slot];
        CHECK(skein_alive(world, entity) == plain.alive[slot]);
        alive += plain.alive[slot];
        for (uint32_t kind = 0; plain.alive[slot] && kind < KINDS; kind++) {
            const int64_t *value = skein_peek(world, entity, (skein_component){kind + 1}, 0);
            CHECK(plain.has[slot] >> kind & 1 ? value && *value == plain.values[slot][kind]
                                              : !value);
        }
        CHECK(skein_parent(world, entity).bits ==
              (plain.parents[slot] ? plain.entities[plain.parents[slot] - 1].bits : 0));
    }
    CHECK(skein_world_describe(world).entities == alive);
    for (size_t i = 0; i < FILTERS; i++) {
        uint64_t expected = 0, seen = 0, count = 0;
        for (uint32_t slot = 0; slot < plain.slots; slot++) {
            if (!plain.alive[slot] || !passes(i, plain.has[slot])) continue;
            count++;
            expected += scramble(plain.entities[slot].bits +
                                 (uint64_t)(plain.has[slot] & 1 ? plain.values[slot][0] : 1) * 3 +
                                 (uint64_t)(plain.has[slot] & 8 ? plain.values[slot][3] : 2) * 5);
        }
        OK(skein_query_each(plain.queries[i], sum_rows, &seen));
        CHECK(seen == expected && skein_query_count(plain.queries[i]) == count);
    }
}

static void keep_entity(const skein_view *view) {
    *(skein_entity *)view->data = view->entities[0];
}

static skein_status create(uint32_t slot, uint32_t other, uint32_t kind, int64_t value) {
    skein_entity *entity = &plain.entities[slot];
    bool clones = plain.alive[other] && value % 2;
    SKEIN_TRY(clones ? skein_create_batch(world, SKEIN_DESC(batch, .count = 1,
                                                            .prototype = plain.entities[other],
                                                            .fill = keep_entity, .data = entity))
                     : skein_create(world, SKEIN_VALUES({{kind + 1}, &value}), entity));
    plain.alive[slot] = true;
    plain.has[slot] = clones ? plain.has[other] : 0;
    memmove(plain.values[slot], plain.values[other], sizeof *plain.values);
    if (!clones) give(slot, kind, &value);
    return SKEIN_OK;
}

static skein_status link_to(uint32_t slot, uint32_t parent) {
    bool ring = false;
    for (int link = (int)parent + 1; link; link = plain.parents[link - 1])
        ring |= link == (int)slot + 1;
    skein_status status = skein_set_parent(world, plain.entities[slot], plain.entities[parent]);
    if (status == SKEIN_NO_MEMORY) return status;
    CHECK(status == (ring ? SKEIN_INVALID : SKEIN_OK));
    if (!ring) plain.parents[slot] = (int)parent + 1;
    return SKEIN_OK;
}

static skein_status change_all(size_t filter, uint32_t kind, uint32_t how) {
    skein_query *query = plain.queries[filter];
    SKEIN_TRY(how == 0  ? skein_query_destroy_all(query)
              : how % 2 ? skein_query_add(query, (skein_component){kind + 1})
                        : skein_query_remove(query, (skein_component){kind + 1}));
    for (uint32_t slot = 0; slot < plain.slots; slot++) {
        if (!plain.alive[slot] || !passes(filter, plain.has[slot])) continue;
        if (how == 0)
            kill_subtree(slot);
        else if (how % 2)
            give(slot, kind, NULL);
        else
            plain.has[slot] &= ~(1u << kind);
    }
    return SKEIN_OK;
}

static skein_status round_trip(void) {
    static char bytes[1 << 20];
    size_t size;
    SKEIN_TRY(skein_snapshot_save(world, bytes, sizeof bytes, &size));
    return skein_snapshot_load(world, bytes, size);
}

// The model changes only if the call succeeds.
static skein_status operate(uint64_t *state, uint32_t rarity) {
    uint32_t slot = below(state, plain.slots), other = below(state, plain.slots),
             kind = below(state, KINDS);
    skein_entity entity = plain.entities[slot];
    int64_t value = below(state, 1000);
    switch (below(state, rarity)) {
    case 0: return change_all(below(state, FILTERS), kind, below(state, 9));
    case 1: return skein_world_trim(world);
    case 2: return round_trip();
    default: break;
    }
    if (!plain.alive[slot]) return create(slot, other, kind, value);
    switch (below(state, 16)) {
    case 0:
        SKEIN_TRY(skein_destroy(world, entity));
        kill_subtree(slot);
        return SKEIN_OK;
    case 1: return plain.alive[other] ? link_to(slot, other) : SKEIN_OK;
    case 2:
    case 3:
    case 4:
    case 5:
        SKEIN_TRY(skein_remove(world, entity, (skein_component){value % 10 ? kind + 1 : 0}));
        plain.has[slot] &= value % 10 ? ~(1u << kind) : 0;
        return SKEIN_OK;
    default:
        SKEIN_TRY(skein_set(world, entity, (skein_component){kind + 1}, value % 4 ? &value : NULL));
        give(slot, kind, value % 4 ? &value : NULL);
        return SKEIN_OK;
    }
}

TEST(model, random_operations_agree_with_plain_arrays) {
    for (uint64_t seed = 1; seed <= 4; seed++, start_over()) {
        uint64_t state = seed;
        start(seed % 2 ? SLOTS : 40);
        for (int i = 1; i <= 100000; i++) {
            OK(operate(&state, seed % 2 ? 1500 : 100));
            if (i % 500 == 0) compare();
            if (i != 50000) continue;
            OK(skein_world_reset(world));
            memset(&plain, 0, offsetof(model, queries));
        }
    }
}

TEST(model, each_allocation_fails_in_turn_and_changes_nothing) {
    for (size_t failing = 1, reached = 1; reached; failing++, start_over()) {
        uint64_t state = 5;
        start(60);
        memory.fail_at = memory.calls + failing;
        for (int i = 0; i < 400; i++) {
            skein_status status = operate(&state, 60);
            CHECK(status == SKEIN_OK || status == SKEIN_NO_MEMORY);
            if (status) compare();
        }
        reached = memory.calls >= memory.fail_at;
        CHECK(reached || failing > 100);
        memory.fail_at = 0;
        compare();
    }
}
