// A host's use of a model through the library, also when memory runs out.
#include "support/fixture.h"

#include <skein/model.h>
#include <skein/sweep.h>

#include <stdlib.h>
#include <unistd.h>

static skein_error error;

static uint64_t hash_after(skein_sim *sim, int steps) {
    uint64_t hash;
    while (steps--) CHECK(!skein_sim_step(sim, &error));
    CHECK(!skein_sim_hash(sim, &hash, &error));
    return hash;
}

static void tag_half(const skein_view *view) {
    for (size_t row = 0; row < view->count; row++)
        if (skein_dice_of(view, 0, row).id % 2)
            skein_defer_set(view, row, view->entities[row], *(skein_component *)view->data, NULL);
}

TEST(host, an_unused_tag_changes_no_draw) {
    for (size_t model = 0; skein_model_name(model); model++) {
        uint64_t hashes[2];
        for (int tagged = 0; tagged < 2; tagged++) {
            skein_sim *sim;
            skein_component tag;
            skein_query *all;
            CHECK(!skein_sim_create(
                SKEIN_DESC(sim, .model = skein_model_name(model), .allocator = counting()), &sim,
                &error));
            const skein_parts *parts = skein_sim_parts(sim);
            OK(skein_component_register(parts->world, SKEIN_TAG("_Chosen"), &tag));
            OK(skein_query_create(parts->world, SKEIN_QUERY({parts->id}), &all));
            if (tagged) OK(skein_query_each(all, tag_half, &tag));
            hashes[tagged] = hash_after(sim, 8);
            skein_sim_destroy(sim);
        }
        CHECK(hashes[0] == hashes[1]);
    }
}

static void point_east(const skein_view *view) {
    for (size_t row = 0; row < view->count; row++) skein_vec_put(view, 0, row, (skein_vec){1, 0});
}

TEST(host, writes_columns_adds_systems_and_checkpoints) {
    char path[] = "/tmp/skein-host-XXXXXX";
    skein_sim *sim, *resumed;
    skein_query *velocities;
    CHECK(close(mkstemp(path)) == 0);
    CHECK(!skein_sim_create(SKEIN_DESC(sim, .model = "boids", .pool = new_pool(2)), &sim, &error));
    const skein_parts *parts = skein_sim_parts(sim);
    OK(skein_query_create(parts->world, SKEIN_QUERY({parts->velocity, SKEIN_WRITE}), &velocities));
    OK(skein_query_each(velocities, point_east, NULL));
    CHECK(skein_sim_metric(sim, 0).value == 1 && !skein_sim_checkpoint(sim, path, &error));
    CHECK(!skein_sim_create(SKEIN_DESC(sim, .checkpoint = path), &resumed, &error));
    CHECK(hash_after(sim, 20) == hash_after(resumed, 20) && skein_sim_metric(sim, 0).value < 1);
    OK(skein_system_add(parts->schedule, SKEIN_DESC(system, .name = "wind", .update = point_east,
                                                    .terms = {{parts->velocity, SKEIN_WRITE}})));
    CHECK(hash_after(sim, 1) != hash_after(resumed, 1) && skein_sim_metric(sim, 0).value == 1);
    skein_sim_destroy(sim);
    skein_sim_destroy(resumed);
    remove(path);
}

static skein_status live_once(const char *model, const char *setting, const char *path) {
    skein_sim *sim;
    skein_run_result result;
    const char *settings[] = {"size=12", setting, "update=sequential"};
    SKEIN_TRY(
        skein_sim_create(SKEIN_DESC(sim, .model = model, .settings = settings,
                                    .setting_count = 2 + (*model == 'b'), .allocator = counting()),
                         &sim, &error));
    skein_status status = skein_sim_run(
        sim, SKEIN_DESC(run, .last_step = 3, .checkpoint = path, .out = {"/dev/null"}), &result,
        &error);
    skein_sim_destroy(sim);
    if (status == SKEIN_OK)
        status = skein_sim_create(SKEIN_DESC(sim, .checkpoint = path, .allocator = counting()),
                                  &sim, &error);
    if (status == SKEIN_OK) skein_sim_destroy(sim);
    return status;
}

TEST(host, each_allocation_fails_in_turn_without_a_leak) {
    const char *const cases[][2] = {{"wolf-sheep", "sheep=30"},
                                    {"sir", "agents=40"},
                                    {"boids", "agents=40"},
                                    {"schelling", "agents=40"}};
    char path[] = "/tmp/skein-host-XXXXXX";
    CHECK(close(mkstemp(path)) == 0);
    for (size_t i = 0; i < 4; i++)
        for (size_t failing = 1, reached = 1; reached; failing++, start_over()) {
            memory.fail_at = memory.calls + failing;
            skein_status status = live_once(cases[i][0], cases[i][1], path);
            reached = memory.calls >= memory.fail_at;
            if (status) CONTAINS(error.message, "memory");
            CHECK(reached || (!status && failing > 50));
        }
    remove(path);
}
