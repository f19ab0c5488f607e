// added() and removed(), against flags in plain arrays.
#include "support/fixture.h"

enum { SLOTS = 300 };

static struct {
    skein_entity handle;
    bool has;
    bool toggled; // since the queries last ran
    bool seen;
} plain[SLOTS];

static skein_component slot_number, hat;

static void note(const skein_view *view) {
    const int64_t *slots = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) plain[slots[row]].seen = true;
}

static void compare(skein_query *query, bool has) {
    for (int slot = 0; slot < SLOTS; slot++) plain[slot].seen = false;
    OK(skein_query_each(query, note, NULL));
    for (int slot = 0; slot < SLOTS; slot++)
        CHECK(plain[slot].seen == (plain[slot].toggled && plain[slot].has == has));
}

static void put(int64_t slot, bool has) {
    if (plain[slot].has != has) plain[slot].toggled = true;
    plain[slot].has = has;
}

static void toggle_some(const skein_view *view) {
    const int64_t *slots = skein_column(view, 0, 0);
    for (size_t row = 0; row < view->count; row++) {
        uint32_t choice = below(view->data, 8);
        if (choice == 0) skein_defer_set(view, row, view->entities[row], hat, NULL);
        if (choice == 1) skein_defer_remove(view, row, view->entities[row], hat);
        if (choice < 2) put(slots[row], choice == 0);
    }
}

static void change(uint64_t *dice, skein_query *all) {
    int64_t slot = below(dice, SLOTS);
    uint32_t choice = below(dice, 100);
    if (!skein_alive(world, plain[slot].handle)) {
        OK(skein_create(world, (skein_value[]){{slot_number, &slot}, {hat}}, 1 + choice % 2,
                        &plain[slot].handle));
        put(slot, choice % 2);
    } else if (choice < 80) {
        OK(choice % 2 ? skein_set(world, plain[slot].handle, hat, &slot)
                      : skein_remove(world, plain[slot].handle, hat));
        put(slot, choice % 2);
    } else if (choice < 97) {
        OK(skein_destroy(world, plain[slot].handle));
        memset(&plain[slot], 0, sizeof plain[slot]);
    } else if (choice < 99) {
        OK(skein_query_each(all, toggle_some, dice));
    } else {
        bool adds = below(dice, 2);
        OK(adds ? skein_query_add(all, hat) : skein_query_remove(all, hat));
        for (slot = 0; slot < SLOTS; slot++)
            if (plain[slot].handle.bits) put(slot, adds);
    }
}

static skein_query *writing_query(const char *filter) {
    skein_query *query;
    OK(skein_query_create(
        world, SKEIN_DESC(query, .terms = {{slot_number, SKEIN_WRITE}}, .filter = filter), &query));
    return query;
}

TEST(presence, filters_see_each_gain_and_loss_once_also_across_a_snapshot) {
    static char bytes[1 << 16];
    for (int sparse = 0; sparse < 2; sparse++) {
        start_over();
        memset(plain, 0, sizeof plain);
        slot_number = number_component("Slot", false);
        hat = number_component("Hat", sparse);
        skein_query *all = writing_query(NULL);
        skein_query *added = writing_query("added(Hat)");
        skein_query *removed = writing_query("removed(Hat)");
        uint64_t dice = 5;
        for (int round = 0; round < 100; round++) {
            for (int i = 0; i < 60; i++) change(&dice, all);
            size_t size;
            OK(skein_snapshot_save(world, bytes, sizeof bytes, &size));
            if (round % 3 == 0) OK(skein_snapshot_load(world, bytes, size));
            compare(added, true);
            compare(removed, false);
            for (int slot = 0; slot < SLOTS; slot++) plain[slot].toggled = false;
        }
    }
}
