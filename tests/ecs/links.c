// Links, against a matrix of plain numbers.
#include "ecs/links.h"
#include "support/fixture.h"

#include <stdlib.h>

typedef struct Weight {
    int64_t grams;
} Weight;

enum { SLOTS = 24, KINDS = 4, MOST_PAIRS = 40, ANY = -1 };

// Kind k has one target if k & 1, and its sources die if k & 2.
static skein_component kinds[KINDS];

static struct plain {
    skein_entity handles[SLOTS]; // null if dead
    int parents[SLOTS];
    uint64_t made_at[KINDS][SLOTS][SLOTS]; // 0 if there is no link
    int64_t grams[KINDS][SLOTS][SLOTS];
    uint64_t clock;
} plain;

static void register_kinds(void) {
    const char *const names[] = {"Knows", "Docked", "Needs", "Inside"};
    for (int k = 0; k < KINDS; k++)
        OK(skein_link_register(world,
                               SKEIN_DESC(link, .name = names[k], .one_target = k & 1,
                                          .sources_die = k & 2, .value_size = 8, .alignment = 8,
                                          SKEIN_MEMBERS(Weight, grams), .defaults = &(Weight){-7}),
                               &kinds[k]));
    memset(&plain, 0, sizeof plain);
}

static skein_entity handle_of(int slot) {
    return slot == ANY ? (skein_entity){0} : plain.handles[slot];
}

static bool fits(int pattern, int slot) {
    return pattern == ANY || pattern == slot;
}

static void plain_unlink(int k, int source, int target) {
    for (int s = 0; s < SLOTS; s++)
        for (int t = 0; t < SLOTS; t++)
            if (fits(source, s) && fits(target, t)) plain.made_at[k][s][t] = 0;
}

static void plain_link(int k, int source, int target, const Weight *value) {
    if (!plain.made_at[k][source][target]) {
        if (k & 1) plain_unlink(k, source, ANY);
        plain.made_at[k][source][target] = ++plain.clock;
        plain.grams[k][source][target] = -7;
    }
    if (value) plain.grams[k][source][target] = value->grams;
}

static void plain_destroy(int slot) {
    if (!plain.handles[slot].bits) return;
    plain.handles[slot].bits = 0;
    for (int other = 0; other < SLOTS; other++)
        if (plain.parents[other] == slot || plain.made_at[2][other][slot] ||
            plain.made_at[3][other][slot])
            plain_destroy(other);
    for (int k = 0; k < KINDS; k++) {
        plain_unlink(k, slot, ANY);
        plain_unlink(k, ANY, slot);
    }
}

static int slot_of(skein_entity entity) {
    for (int slot = 0; slot < SLOTS; slot++)
        if (plain.handles[slot].bits == entity.bits) return slot;
    cr_assert_fail("a link leads to an unknown entity");
    return 0;
}

static size_t compare_walk(const skein_world *actual, int k, int source, int target) {
    size_t expected = 0;
    for (int s = 0; s < SLOTS; s++)
        for (int t = 0; t < SLOTS; t++)
            expected += fits(source, s) && fits(target, t) && plain.made_at[k][s][t];
    skein_links walk = {.kind = kinds[k], .source = handle_of(source), .target = handle_of(target)};
    CHECK(skein_link_count(actual, walk.kind, walk.source, walk.target) == expected);
    uint64_t latest = 0;
    size_t met = 0;
    for (; skein_links_next(actual, &walk); met++) {
        int s = slot_of(walk.source);
        int t = slot_of(walk.target);
        CHECK(fits(source, s) && fits(target, t) && plain.made_at[k][s][t] > latest);
        CHECK(((const Weight *)walk.value)->grams == plain.grams[k][s][t]);
        if (source != ANY || target != ANY) latest = plain.made_at[k][s][t];
    }
    CHECK(met == expected && !skein_links_next(actual, &walk));
    return met;
}

static void compare(const skein_world *actual) {
    size_t alive = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (!plain.handles[slot].bits) continue;
        CHECK(skein_alive(actual, plain.handles[slot]));
        alive++;
        for (int k = 0; k < KINDS; k++) {
            bool is_source = compare_walk(actual, k, slot, ANY);
            CHECK(skein_has(actual, plain.handles[slot], kinds[k]) == is_source);
            compare_walk(actual, k, ANY, slot);
            if (plain.handles[slot / 2].bits) compare_walk(actual, k, slot, slot / 2);
        }
    }
    CHECK(skein_world_describe(actual).entities == alive);
    for (int k = 0; k < KINDS; k++) compare_walk(actual, k, ANY, ANY);
}

static void compare_filter(skein_query *query) {
    size_t expected = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        bool knows = false;
        bool is_dock = false;
        for (int other = 0; other < SLOTS; other++) {
            knows |= plain.made_at[0][slot][other] != 0;
            is_dock |= plain.made_at[1][other][slot] != 0;
        }
        expected += knows && !is_dock;
    }
    CHECK(skein_query_count(query) == expected);
}

// A call may run out of memory, and must then change nothing.
static bool succeeded(skein_status status) {
    CHECK(status == SKEIN_OK || (status == SKEIN_NO_MEMORY && memory.fail_at));
    return status == SKEIN_OK;
}

// A living entity's slot. It is made if need be, without failing.
static int living_slot(uint64_t *dice) {
    int slot = (int)below(dice, SLOTS);
    if (plain.handles[slot].bits) return slot;
    OK(skein_create(world, NULL, 0, &plain.handles[slot]));
    plain.parents[slot] = ANY;
    return slot;
}

static void perhaps_fail_soon(uint64_t *dice) {
    if (!below(dice, 3)) memory.fail_at = memory.calls + 1 + below(dice, 6);
}

static void link_many(uint64_t *dice, int k) {
    int slots[MOST_PAIRS][2];
    skein_entity ends[2][MOST_PAIRS];
    Weight values[MOST_PAIRS];
    size_t count = below(dice, k & 2 ? 3 : MOST_PAIRS);
    for (size_t i = 0; i < count; i++) {
        for (int end = 0; end < 2; end++) {
            slots[i][end] = living_slot(dice);
            ends[end][i] = plain.handles[slots[i][end]];
        }
        values[i].grams = below(dice, 1000);
    }
    bool has_values = below(dice, 2);
    perhaps_fail_soon(dice);
    if (!succeeded(
            skein_link_many(world, kinds[k], ends[0], ends[1], has_values ? values : NULL, count)))
        return;
    for (size_t i = 0; i < count; i++)
        plain_link(k, slots[i][0], slots[i][1], has_values ? &values[i] : NULL);
}

static void save_and_load(uint64_t *dice) {
    static char bytes[1 << 16];
    size_t size;
    uint64_t hash = skein_world_hash(world);
    OK(skein_snapshot_save(world, bytes, sizeof bytes, &size));
    if (below(dice, 2)) memory.fail_at = memory.calls + 1 + below(dice, 40);
    succeeded(skein_snapshot_load(world, bytes, size));
    skein_world *clone;
    if (succeeded(skein_world_clone(world, &clone))) {
        compare(clone);
        CHECK(skein_world_hash(clone) == hash);
    }
    skein_world_destroy(clone);
    CHECK(skein_world_hash(world) == hash);
}

static void change_at_random(uint64_t *dice) {
    int k = (int)(below(dice, 5) ? below(dice, 2) : 2 + below(dice, 2));
    int a = living_slot(dice);
    int b = living_slot(dice);
    uint32_t choice = below(dice, 40);
    if (choice < 20) {
        const Weight *value = choice % 2 ? &(Weight){below(dice, 1000)} : NULL;
        perhaps_fail_soon(dice);
        if (succeeded(skein_link(world, kinds[k], handle_of(a), handle_of(b), value)))
            plain_link(k, a, b, value);
    } else if (choice < 30) {
        if (choice == 20) a = ANY;
        if (choice == 21) b = ANY;
        OK(skein_unlink(world, kinds[k], handle_of(a), handle_of(b)));
        plain_unlink(k, a, b);
    } else if (choice < 33) {
        memory.fail_at = memory.calls + 1; // destroying needs no memory
        OK(skein_destroy(world, handle_of(a)));
        plain_destroy(a);
    } else if (choice < 36) {
        link_many(dice, k);
    } else if (choice == 36) {
        if (skein_set_parent(world, handle_of(a), handle_of(b)) == SKEIN_OK) plain.parents[a] = b;
    } else if (choice == 37) {
        OK(skein_world_trim(world));
    } else {
        save_and_load(dice);
    }
    memory.fail_at = 0;
}

TEST(links, random_changes_equal_a_matrix) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        start_over();
        register_kinds();
        skein_query *query = query_for("Knows and not target(Docked)");
        uint64_t dice = seed << 32;
        for (int turn = 0; turn < 150; turn++) {
            change_at_random(&dice);
            validate_world();
            compare(world);
            compare_filter(query);
        }
    }
}

static skein_entity new_entity(void) {
    skein_entity entity;
    OK(skein_create(world, NULL, 0, &entity));
    return entity;
}

TEST(links, the_hash_and_the_version_follow_every_change) {
    register_kinds();
    skein_entity a = new_entity();
    skein_entity b = new_entity();
    uint64_t hashes[5] = {skein_world_hash(world)};
    uint64_t version = sk_links_version(world, kinds[0].id);
    for (int turn = 1; turn < 5; turn++) {
        CHECK(sk_links_version(world, kinds[0].id) == version);
        if (turn == 1) OK(skein_link(world, kinds[0], a, b, NULL));
        if (turn == 2) OK(skein_link(world, kinds[0], a, b, &(Weight){3}));
        if (turn == 3) OK(skein_link(world, kinds[0], b, a, &(Weight){3}));
        if (turn == 4) OK(skein_unlink(world, kinds[0], a, b));
        hashes[turn] = skein_world_hash(world);
        for (int earlier = 0; earlier < turn; earlier++) CHECK(hashes[earlier] != hashes[turn]);
        CHECK(sk_links_version(world, kinds[0].id) > version);
        version = sk_links_version(world, kinds[0].id);
    }
    OK(skein_world_reset(world));
    CHECK(sk_links_version(world, kinds[0].id) > version);
}

TEST(links, a_long_chain_and_a_large_hub_die_without_recursion) {
    enum { COUNT = 200000 };
    register_kinds();
    skein_entity *entities = malloc(COUNT * sizeof *entities);
    for (size_t i = 0; i < COUNT; i++) CHECK(!skein_create(world, NULL, 0, &entities[i]));
    skein_entity hub = new_entity();
    for (size_t i = 0; i < COUNT; i++) CHECK(!skein_link(world, kinds[0], hub, entities[i], NULL));
    OK(skein_link_many(world, kinds[2], entities + 1, entities, NULL, COUNT - 1));
    OK(skein_destroy(world, entities[0]));
    CHECK(skein_world_describe(world).entities == 1 && !skein_has(world, hub, kinds[0]));
    free(entities);
}

// ---- Commands ----

enum { AGENTS = 3000 };

static skein_component id;
static skein_entity agents[AGENTS];

// Each agent docks another at a third, so many compete; and some give birth and link to the young.
static void rewire(const skein_view *view) {
    const uint64_t *ids = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        if (ids[row] >= AGENTS) continue;
        uint64_t dice = ids[row] << 20 | view->step;
        skein_entity a = agents[below(&dice, AGENTS / 10)];
        skein_entity b = agents[below(&dice, AGENTS / 10)];
        skein_defer_link(view, row, kinds[1], a, b, &(Weight){(int64_t)ids[row]});
        if (below(&dice, 4) == 0) skein_defer_unlink(view, row, kinds[1], a, (skein_entity){0});
        if (ids[row] % 100) continue;
        skein_entity young = skein_defer_create(view, row, SKEIN_VALUES({id, &(uint64_t){AGENTS}}));
        skein_defer_link(view, row, kinds[3], young, view->entities[row], NULL);
    }
}

TEST(links, commands_go_by_id_whatever_the_rows_and_threads) {
    EACH_THREAD_COUNT (threads) {
        register_kinds();
        const skein_field field = {"id", SKEIN_U64, 0, 8};
        skein_component_desc *desc = SKEIN_DESC(component, .name = "Id", .value_size = 8,
                                                .alignment = 8, .fields = &field, .field_count = 1);
        id = component(desc);
        desc->name = "next_id";
        skein_component next_id = component(desc);
        for (size_t i = 0; i < AGENTS; i++) {
            size_t agent = i * (threads % 2 ? 7 : 1009) % AGENTS;
            agents[agent] = entity_with(id, (int64_t)agent);
        }
        skein_schedule *schedule;
        OK(skein_schedule_create(
            world, SKEIN_DESC(schedule, .pool = new_pool(threads), .id = id, .next_id = next_id),
            &schedule));
        OK(skein_system_add(
            schedule, SKEIN_DESC(system, .name = "rewire", .update = rewire, .terms = {{id}})));
        int64_t winners[AGENTS / 10];
        uint32_t docks[AGENTS / 10];
        for (size_t i = 0; i < AGENTS / 10; i++) winners[i] = -1;
        for (uint64_t step = 0; step < 3; step++) {
            OK(skein_step(schedule, 0));
            for (uint64_t agent = 0; agent < AGENTS; agent++) {
                uint64_t dice = agent << 20 | step;
                uint32_t a = below(&dice, AGENTS / 10);
                docks[a] = below(&dice, AGENTS / 10);
                winners[a] = below(&dice, 4) ? (int64_t)agent : -1;
            }
        }
        for (size_t i = 0; i < AGENTS / 10; i++) {
            skein_links walk = {.kind = kinds[1], .source = agents[i]};
            CHECK(skein_links_next(world, &walk) == (winners[i] >= 0));
            if (winners[i] < 0) continue;
            CHECK(walk.target.bits == agents[docks[i]].bits);
            CHECK(((const Weight *)walk.value)->grams == winners[i]);
        }
        CHECK(skein_link_count(world, kinds[3], (skein_entity){0}, agents[100]) == 3);
        skein_schedule_destroy(schedule);
    }
}

// agents[0] is a crate that dies, [1] another crate, [2] moves there, [3] is taken out, [4] stays,
// and [5] is put in too late.
static void move_house(const skein_view *view) {
    skein_defer_destroy(view, 0, agents[0]);
    skein_defer_link(view, 0, kinds[3], agents[2], agents[1], NULL);
    skein_defer_unlink(view, 0, kinds[3], agents[3], agents[0]);
    skein_defer_link(view, 0, kinds[3], agents[5], agents[0], NULL);
    skein_defer_link(view, 0, kinds[0], agents[1], agents[0], NULL);
}

TEST(links, commands_spare_or_doom_a_source_whose_target_dies_with_them) {
    for (size_t failing = 1, done = 0; !done; failing++) {
        start_over();
        register_kinds();
        for (int i = 0; i < 6; i++) agents[i] = new_entity();
        for (int i = 2; i < 5; i++) OK(skein_link(world, kinds[3], agents[i], agents[0], NULL));
        skein_schedule *schedule = new_schedule(1);
        OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "move", .update = move_house)));
        memory.fail_at = memory.calls + failing;
        done = succeeded(skein_step(schedule, 0));
        validate_world();
    }
    for (int i = 0; i < 6; i++) CHECK(skein_alive(world, agents[i]) == (i >= 1 && i <= 3));
    CHECK(skein_link_count(world, kinds[3], agents[2], agents[1]) == 1);
    CHECK(skein_world_describe(world).dropped_commands == 1);
}

// ---- Systems and observers ----

static void add_a_gram(const skein_view *view) {
    for (size_t row = 0; row < view->count; row++) {
        skein_links walk = {.kind = kinds[0], .source = view->entities[row]};
        while (skein_links_next(view->world, &walk)) {
            Weight *weight = skein_link_edit(view, row, &walk);
            weight->grams++;
        }
    }
}

static void weigh_incoming(const skein_view *view) {
    int64_t *totals = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        skein_links walk = {.kind = kinds[0], .target = view->entities[row]};
        totals[row] = 0;
        while (skein_links_next(view->world, &walk))
            totals[row] += ((const Weight *)walk.value)->grams;
    }
}

static skein_component make_ring(void) {
    register_kinds();
    skein_component total = number_component("Total", false);
    for (size_t i = 0; i < AGENTS; i++) agents[i] = entity_with(total, 0);
    for (size_t i = 0; i < AGENTS; i++)
        OK(skein_link(world, kinds[0], agents[(i + 1500) % AGENTS], agents[i], &(Weight){(int)i}));
    return total;
}

TEST(links, the_graph_orders_those_who_edit_and_read_values) {
    EACH_THREAD_COUNT (threads) {
        skein_component total = make_ring();
        skein_schedule *schedule = new_schedule(threads);
        OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "add", .update = add_a_gram,
                                                 .terms = {{kinds[0], SKEIN_WRITE}, {total}})));
        OK(skein_system_add(schedule,
                            SKEIN_DESC(system, .name = "weigh", .update = weigh_incoming,
                                       .terms = {{total, SKEIN_WRITE}}, .others = {kinds[0]})));
        uint64_t version = sk_links_version(world, kinds[0].id);
        for (int step = 0; step < 3; step++) OK(skein_step(schedule, 0));
        for (int i = 0; i < AGENTS; i++) CHECK(value_of(agents[i], total) == i + 3);
        CHECK(sk_links_version(world, kinds[0].id) > version);
    }
}

TEST(links, undeclared_access_is_named) {
    skein_component total = make_ring();
    skein_query *query;
    OK(skein_query_create(world, SKEIN_QUERY({kinds[0]}), &query));
    REFUSED(skein_query_each(query, add_a_gram, NULL), SKEIN_INVALID, "term with SKEIN_WRITE");
    skein_schedule *schedule;
    OK(skein_schedule_create(world, SKEIN_DESC(schedule, .checked = true), &schedule));
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "add", .update = add_a_gram,
                                             .terms = {{kinds[0], SKEIN_WRITE}})));
    OK(skein_step(schedule, 0));
    OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "weigh", .update = weigh_incoming,
                                             .terms = {{total, SKEIN_WRITE}})));
    REFUSED(skein_step(schedule, 0), SKEIN_INVALID, "'weigh' failed: it used 'Knows'");
    skein_schedule_destroy(schedule);
}

static int64_t heard[3];

static void hear(const skein_view *view) {
    skein_entity target = skein_observed_target(view);
    CHECK(skein_link_count(view->world, kinds[1], view->entities[0], target) == 1);
    *(int64_t *)view->data += *SKEIN_READS_AS(view, int64_t, "Docked", "grams");
    if (view->data == &heard[SKEIN_ON_ADD])
        skein_defer_link(view, 0, kinds[0], target, view->entities[0], NULL);
}

TEST(links, observers_hear_of_each_link_while_it_is_there) {
    register_kinds();
    for (skein_event event = SKEIN_ON_ADD; event <= SKEIN_ON_REMOVE; event++)
        OK(skein_observe(world,
                         SKEIN_DESC(observer, .component = kinds[1], .event = event, .notify = hear,
                                    .data = &heard[event]),
                         NULL));
    for (int i = 0; i < 3; i++) agents[i] = new_entity();
    OK(skein_link(world, kinds[1], agents[0], agents[1], &(Weight){1}));
    CHECK(skein_link_count(world, kinds[0], agents[1], agents[0]) == 1);
    OK(skein_link(world, kinds[1], agents[0], agents[1], &(Weight){10}));
    OK(skein_link_many(world, kinds[1], &agents[0], &agents[2], &(Weight){100}, 1));
    OK(skein_destroy(world, agents[2]));
    CHECK(heard[SKEIN_ON_ADD] == 101 && heard[SKEIN_ON_SET] == 111 &&
          heard[SKEIN_ON_REMOVE] == 110);
}

TEST(links, mistakes_are_refused_by_name) {
    register_kinds();
    skein_component mass = number_component("Mass", false);
    skein_entity a = new_entity();
    skein_entity none = {0};
    skein_query *query;
    REFUSED(skein_link(world, mass, a, a, NULL), SKEIN_INVALID, "'Mass' is no kind of link");
    REFUSED(skein_set(world, a, kinds[0], NULL), SKEIN_INVALID, "'Knows' is a kind of link");
    REFUSED(skein_link(world, kinds[0], a, none, NULL), SKEIN_NOT_FOUND, "not alive");
    REFUSED(skein_unlink(world, kinds[0], none, none), SKEIN_INVALID, "both are null");
    REFUSED(skein_link_many(world, kinds[0], (skein_entity[]){a, a}, (skein_entity[]){a, none},
                            NULL, 2),
            SKEIN_NOT_FOUND, "the target of 'Knows' link 1");
    CHECK(!skein_has(world, a, kinds[0]));
    REFUSED(skein_query_create(world, SKEIN_DESC(query, .filter = "target(Mass)"), &query),
            SKEIN_INVALID, "no kind of link");
    REFUSED(skein_query_create(world, SKEIN_DESC(query, .filter = "changed(Knows)"), &query),
            SKEIN_INVALID, "use an observer");
}
