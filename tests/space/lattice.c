// Neighbourhoods, contests and shuffled turns.
#include "support/fixture.h"

#include <stdlib.h>

static void visit(size_t index, void *visits) {
    ((int *)visits)[index]++;
}

static int distance_along(int from, int to, int size, bool periodic) {
    int d = abs(to - from);
    return periodic && size - d < d ? size - d : d;
}

TEST(lattice, neighbourhoods_match_their_definition_even_on_tiny_tori) {
    uint64_t state = 1;
    for (int round = 0; round < 5000; round++) {
        skein_lattice lattice = {1 + (int)below(&state, round % 2 ? 4 : 30),
                                 1 + (int)below(&state, 8), below(&state, 2)};
        size_t cells = skein_cell_count(lattice);
        skein_cell cell = skein_cell_at(lattice, below(&state, (uint32_t)cells));
        skein_shape shape = (skein_shape)below(&state, 2);
        int radius = 1 + (int)below(&state, 5), visits[240] = {0};
        uint8_t field[240];
        uint32_t ones = 0, empty[240], empties = 0;
        for (size_t i = 0; i < cells; i++) field[i] = (uint8_t)below(&state, 3);
        skein_around(lattice, cell, radius, shape, visit, visits);
        size_t listed = skein_list_empty(lattice, field, empty, NULL);
        for (size_t i = 0; i < cells; i++) {
            int dx =
                    distance_along(cell.x, (int)i % lattice.width, lattice.width, lattice.periodic),
                dy = distance_along(cell.y, (int)i / lattice.width, lattice.height,
                                    lattice.periodic);
            bool near = dx + dy &&
                        (shape == SKEIN_MOORE ? dx <= radius && dy <= radius : dx + dy <= radius);
            CHECK(visits[i] == near && (field[i] || empty[empties++] == i));
            ones += near && field[i] == 1;
        }
        CHECK(listed == empties &&
              skein_count_around(lattice, field, cell, radius, shape, 1) == ones);
    }
}

TEST(lattice, a_random_step_is_uniform_over_the_adjacent_cells) {
    for (int i = 0; i < 48; i++) {
        skein_lattice lattice = {4, 3, i % 2};
        skein_shape shape = (skein_shape)(i / 2 % 2);
        skein_cell from = skein_cell_at(lattice, (size_t)i / 4);
        int adjacent[12] = {0}, hits[12] = {0}, choices = 0;
        skein_around(lattice, from, 1, shape, visit, adjacent);
        for (uint64_t id = 0; id < 20000; id++)
            hits[skein_cell_index(
                lattice, skein_random_step(lattice, from, shape, (skein_dice){1, id, 0}, 0))]++;
        for (int j = 0; j < 12; j++) choices += adjacent[j];
        for (int j = 0; j < 12; j++)
            CHECK(abs(hits[j] * choices - 20000 * adjacent[j]) <= 1600 * adjacent[j]);
    }
}

typedef struct {
    uint64_t id;
} Id;
typedef struct {
    skein_entity prey;
} Claim;
typedef struct {
    uint32_t rank;
} Rank;

TEST(contest, two_wolves_on_one_sheep_win_equally_often) {
    enum { SHEEP = 10000 };
    static skein_entity wolves[SHEEP][2], sheep[SHEEP];
    uint64_t reference = 0;
    EACH_THREAD_COUNT (threads) {
        skein_component id = component(SKEIN_COMPONENT(Id, id)),
                        claim = component(SKEIN_COMPONENT(Claim, prey)),
                        rank = component(SKEIN_COMPONENT(Rank, rank)), results;
        for (uint64_t i = 0; i < SHEEP; i++) {
            OK(skein_create(world, NULL, 0, &sheep[i]));
            for (uint64_t turn_of = 0, j = threads % 2; turn_of < 2; turn_of++, j ^= 1)
                OK(skein_create(world,
                                SKEIN_VALUES({id, &(Id){2 * i + j}}, {claim, &sheep[i]}, {rank}),
                                &wolves[i][j]));
        }
        skein_schedule *schedule = new_schedule(threads);
        OK(skein_contest_add(
            schedule, SKEIN_DESC(contest, .name = "hunt", .id = id, .claim = claim, .rank = rank),
            &results));
        OK(skein_step(schedule, 0));
        uint64_t wins = 0, hash = 0;
        for (size_t i = 0; i < SHEEP; i++) {
            Rank ranks[2];
            const skein_standings *standings = skein_standings_of(world, results);
            CHECK(skein_get(world, wolves[i][0], rank, &ranks[0]) &&
                  skein_get(world, wolves[i][1], rank, &ranks[1]));
            CHECK(ranks[0].rank + ranks[1].rank == 1 &&
                  skein_claims(standings, skein_target_of(sheep[i])) == 2);
            CHECK(skein_claimant(standings, skein_target_of(sheep[i]), 0).bits ==
                  wolves[i][ranks[0].rank].bits);
            wins += ranks[0].rank;
            hash = scramble(hash + ranks[0].rank);
        }
        CHECK(wins > 4800 && wins < 5200 && (!reference || hash == reference));
        reference = hash;
    }
}

static void take_turn(const skein_view *view) {
    *(unsigned *)view->data =
        *(unsigned *)view->data * 3 + (unsigned)*(uint64_t *)skein_column(view, 0, 0);
}

TEST(turns, every_order_is_as_likely) {
    skein_component id = component(SKEIN_COMPONENT(Id, id));
    create_counted(id, 3);
    unsigned order, counts[27] = {0}, kinds = 0;
    skein_schedule *schedule = new_schedule(2);
    OK(skein_turns_add(
        schedule, id,
        SKEIN_DESC(system, .name = "turns", .update = take_turn, .data = &order, .terms = {{id}})));
    for (int step = 0; step < 12000; step++) {
        order = 0;
        OK(skein_step(schedule, 0));
        counts[order]++;
    }
    for (size_t i = 0; i < 27; i++) kinds += counts[i] > 1840 && counts[i] < 2160;
    CHECK(kinds == 6);
}
