// Prefabs, and children that are deferred onto dying parents.
#include "support/fixture.h"

typedef struct Part {
    int64_t number;
    skein_entity partner;
} Part;

static skein_component part, wired, spark;
static skein_entity robot, depot;
static const skein_entity none;

static skein_entity add_part(skein_entity parent, const char *name, Part value) {
    skein_entity entity;
    OK(skein_create(world, SKEIN_VALUES({part, &value}), &entity));
    OK(skein_set_parent(world, entity, parent));
    OK(skein_set_name(world, entity, name));
    return entity;
}

static void register_all(void) {
    part = component(SKEIN_COMPONENT(Part, number, partner));
    spark = number_component("Spark", true);
    OK(skein_link_register(world,
                           SKEIN_DESC(link, .name = "Wired", .value_size = sizeof(Part),
                                      .alignment = 8, SKEIN_MEMBERS(Part, number, partner)),
                           &wired));
}

static void make_robot(void) {
    register_all();
    depot = add_part(none, "depot", (Part){0});
    robot = add_part(none, "robot", (Part){1, depot});
    skein_entity arm = add_part(robot, "arm", (Part){2, robot});
    skein_entity hand = add_part(arm, "hand", (Part){3, arm});
    skein_entity eye = add_part(robot, "eye", (Part){4, hand});
    OK(skein_set(world, eye, spark, &(int64_t){9}));
    OK(skein_link(world, wired, eye, hand, &(Part){5, arm}));
    OK(skein_link(world, wired, eye, depot, NULL));
    OK(skein_make_prefab(world, robot));
}

static bool is(skein_entity entity, int64_t number, skein_entity partner) {
    Part value;
    return skein_get(world, entity, part, &value) && value.number == number &&
           value.partner.bits == partner.bits;
}

static void check_instance(skein_entity copy) {
    skein_entity arm = skein_find(world, copy, "arm");
    skein_entity hand = skein_find(world, copy, "arm/hand");
    skein_entity eye = skein_next_sibling(world, arm);
    CHECK(is(copy, 1, depot) && is(arm, 2, copy) && is(hand, 3, arm) && is(eye, 4, hand));
    CHECK(!skein_name(world, copy) && value_of(eye, spark) == 9);
    skein_links links = {.kind = wired, .source = eye};
    CHECK(skein_links_next(world, &links) && links.target.bits == hand.bits);
    CHECK(((const Part *)links.value)->partner.bits == arm.bits);
    CHECK(skein_links_next(world, &links) && links.target.bits == depot.bits);
}

TEST(prefab, an_instance_is_whole_or_absent_and_only_it_is_seen) {
    skein_status status = SKEIN_NO_MEMORY;
    for (size_t failing = 1; status != SKEIN_OK; failing++) {
        start_over();
        make_robot();
        skein_query *parts = query_for("Part");
        CHECK(skein_query_count(parts) == 1 && skein_query_count(query_for("Prefab")) == 4);
        skein_entity copy;
        memory.fail_at = memory.calls + failing;
        status = skein_instantiate(world, robot, &copy);
        memory.fail_at = 0;
        validate_world();
        CHECK(skein_query_count(parts) == (status == SKEIN_OK ? 5 : 1));
        CHECK(skein_link_count(world, wired, none, none) == (status == SKEIN_OK ? 4 : 2));
        if (status == SKEIN_OK) check_instance(copy);
    }
    REFUSED(skein_instantiate(world, depot, NULL), SKEIN_INVALID, "skein_make_prefab");
    REFUSED(skein_create_batch(world, SKEIN_DESC(batch, .count = 3, .prototype = robot)),
            SKEIN_INVALID, "skein_instantiate");
    OK(skein_create_batch(
        world, SKEIN_DESC(batch, .count = 3, .prototype = skein_find(world, robot, "eye"))));
    CHECK(skein_query_count(query_for("Spark")) == 4);
}

static void order_robots(const skein_view *view) {
    for (size_t row = 0; row < view->count; row++)
        skein_defer_set_parent(view, row, skein_defer_clone(view, row, robot), view->entities[row]);
}

static void check_orders(const skein_view *view) {
    for (size_t row = 0; row < view->count; row++)
        check_instance(skein_first_child(world, view->entities[row]));
}

TEST(prefab, a_deferred_clone_is_an_instance_and_a_snapshot_keeps_prefabs_hidden) {
    static char bytes[1 << 20];
    size_t size;
    uint64_t hash = 0;
    EACH_THREAD_COUNT (threads) {
        make_robot();
        skein_component order = number_component("Order", false);
        create_counted(order, 1200);
        skein_schedule *schedule = new_schedule(threads);
        OK(skein_system_add(schedule, SKEIN_DESC(system, .name = "order", .update = order_robots,
                                                 .terms = {{order}})));
        OK(skein_step(schedule, 0));
        OK(skein_query_each(query_for("Order"), check_orders, NULL));
        CHECK(!hash || hash == skein_world_hash(world));
        hash = skein_world_hash(world);
        OK(skein_snapshot_save(world, bytes, sizeof bytes, &size));
    }
    start_over();
    register_all();
    number_component("Order", false);
    OK(skein_snapshot_load(world, bytes, size));
    CHECK(skein_world_hash(world) == hash && skein_query_count(query_for("Part")) == 1 + 4 * 1200);
}

static skein_entity long_dead;

static void adopt(const skein_view *view) {
    skein_entity *young = view->data;
    skein_defer_set_parent(view, 0, young[0], depot);
    skein_defer_destroy(view, 0, depot);
    skein_defer_set_parent(view, 0, young[1], depot);
    skein_defer_set_parent(view, 0, skein_defer_create(view, 0, NULL, 0), depot);
    skein_defer_set_parent(view, 0, young[2], long_dead);
}

TEST(prefab, a_child_dies_with_a_parent_of_the_same_batch_in_either_order) {
    register_all();
    skein_entity young[3];
    for (int i = 0; i < 3; i++) OK(skein_create(world, NULL, 0, &young[i]));
    depot = add_part(none, "depot", (Part){0});
    OK(skein_create(world, NULL, 0, &long_dead));
    OK(skein_destroy(world, long_dead));
    OK(skein_query_each(query_for("Part"), adopt, young));
    skein_world_info info = skein_world_describe(world);
    CHECK(info.entities == 1 && skein_alive(world, young[2]) && info.dropped_commands == 1);
}
