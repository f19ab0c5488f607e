// Replication: peers that change, hand over and destroy entities at random must end up alike.
#include "support/fixture.h"

#include <stdlib.h>

enum { PEERS = 3, MOST = 400 };
static const skein_component body = {1}, flag = {2}, secret = {3};

typedef struct {
    int64_t value;
    skein_entity friend;
} Body;

typedef struct peer {
    skein_world *world;
    skein_sync *sync;
    skein_query *all;
    uint64_t sent;
    bool generous;
    skein_entity entities[4 * MOST];
    size_t count;
} peer;

static peer peers[PEERS];

static bool grant(skein_entity entity, uint32_t asker, void *data) {
    return entity.bits && asker && ((peer *)data)->generous;
}

static void open_peers(void) {
    for (uint32_t i = 0; i < PEERS; i++) {
        peer *peer = memset(&peers[i], 0, sizeof *peer);
        peer->world = new_world();
        OK(skein_component_register(peer->world, SKEIN_COMPONENT(Body, value, friend), NULL));
        OK(skein_component_register(peer->world,
                                    SKEIN_DESC(component, .name = "Flag", .sparse = i % 2), NULL));
        OK(skein_component_register(peer->world, SKEIN_TAG("Secret"), NULL));
        OK(skein_sync_create(peer->world,
                             SKEIN_DESC(sync, .peer = i + 1, .components = {body, flag},
                                        .grant = grant, .data = peer),
                             &peer->sync));
        OK(skein_query_create(peer->world, SKEIN_QUERY({body}), &peer->all));
    }
}

static void close_peers(void) {
    for (size_t i = 0; i < PEERS; i++) {
        skein_sync_destroy(peers[i].sync);
        skein_world_destroy(peers[i].world);
    }
}

static void list_rows(const skein_view *view) {
    peer *peer = view->data;
    for (size_t row = 0; row < view->count; row++)
        peer->entities[peer->count++] = view->entities[row];
}

static void list(peer *peer) {
    peer->count = 0;
    OK(skein_query_each(peer->all, list_rows, peer));
}

static skein_entity share(peer *peer, int64_t value) {
    skein_entity entity;
    OK(skein_create(peer->world, SKEIN_VALUES({body, &(Body){value}}, {secret}), &entity));
    OK(skein_sync_share(peer->sync, entity));
    return entity;
}

static size_t broadcast(uint32_t from) {
    skein_delta delta;
    OK(skein_sync_encode(peers[from].sync, peers[from].sent, &delta));
    peers[from].sent = delta.tick;
    for (size_t to = 0; to < PEERS; to++)
        if (to != from && skein_sync_apply(peers[to].sync, from + 1, delta.bytes, delta.size))
            cr_assert_fail("%s", skein_world_error(peers[to].world)->message);
    return delta.size;
}

// What the peers must agree on, read from the world and not from the entries.
static uint64_t digest(peer *peer) {
    uint64_t sum = 0;
    list(peer);
    for (size_t i = 0; i < peer->count; i++) {
        skein_entity entity = peer->entities[i];
        skein_sync_info info = skein_sync_describe(peer->sync, entity);
        Body value;
        CHECK(skein_get(peer->world, entity, body, &value));
        const uint64_t facts[] = {
            info.owner, (uint64_t)value.value, skein_sync_describe(peer->sync, value.friend).id,
            skein_has(peer->world, entity, flag),
            skein_sync_describe(peer->sync, skein_parent(peer->world, entity)).id};
        for (size_t j = 0; j < 5; j++) sum += scramble(scramble(info.id + j * 1000003) + facts[j]);
    }
    return sum;
}

static void act(uint32_t index, uint64_t *state) {
    peer *peer = &peers[index];
    list(peer);
    if (peer->count < 5 || (peer->count < MOST && !below(state, 5))) {
        share(peer, below(state, 1000));
        return;
    }
    skein_entity entity = peer->entities[below(state, (uint32_t)peer->count)],
                 other = peer->entities[below(state, (uint32_t)peer->count)];
    uint32_t verb = below(state, 12);
    if (skein_sync_describe(peer->sync, entity).owner != index + 1)
        OK(verb ? SKEIN_OK : skein_sync_request(peer->sync, entity));
    else if (verb < 2)
        OK(skein_destroy(peer->world, entity));
    else if (verb < 4)
        skein_set_parent(peer->world, entity, other); // unless that closes a ring
    else if (verb < 6)
        OK(verb % 2 ? skein_set(peer->world, entity, flag, NULL)
                    : skein_remove(peer->world, entity, flag));
    else
        OK(skein_set(peer->world, entity, body, &(Body){below(state, 1000), other}));
}

TEST(sync, three_peers_stay_alike) {
    uint64_t state = 1;
    size_t handed = 0;
    open_peers();
    for (int round = 0; round < 1500; round++) {
        uint32_t from = below(&state, PEERS);
        peers[from].generous = below(&state, 3);
        for (uint32_t i = below(&state, 20); i > 0; i--) act(from, &state);
        if (below(&state, 2)) broadcast(from); // or its changes cross the next peer's
        if (round % 7 == 0) skein_sync_forget(peers[from].sync, peers[from].sent);
        if (round % 10) continue;
        for (uint32_t i = 0; i < 4 * PEERS; i++) broadcast(i % PEERS);
        CHECK(digest(&peers[0]) == digest(&peers[1]) && digest(&peers[1]) == digest(&peers[2]));
    }
    for (size_t i = 0; i < peers[0].count; i++) {
        skein_sync_info info = skein_sync_describe(peers[0].sync, peers[0].entities[i]);
        handed += info.owner != info.id >> 32;
        CHECK(info.id >> 32 == 1 || !skein_has(peers[0].world, peers[0].entities[i], secret));
    }
    CHECK(handed > 5);
    close_peers();
}

TEST(sync, a_delta_follows_what_changed_and_only_the_owners) {
    open_peers();
    for (int i = 0; i < 1000; i++) share(&peers[0], i);
    size_t all = broadcast(0), none = broadcast(0);
    digest(&peers[1]);
    OK(skein_set(peers[1].world, peers[1].entities[5], body, &(Body){-1}));
    CHECK(all > 16000 && none == 64 && broadcast(1) == none);
    list(&peers[0]);
    *(int64_t *)skein_peek(peers[0].world, peers[0].entities[5], body, 0) = 77; // as a system would
    CHECK(broadcast(0) < none + 50 && digest(&peers[1]) == digest(&peers[0]));
    for (int generous = 0; generous < 2; generous++) {
        peers[0].generous = generous;
        OK(skein_sync_request(peers[1].sync, peers[1].entities[5]));
        broadcast(1);
        CHECK(skein_sync_describe(peers[1].sync, peers[1].entities[5]).requested);
        broadcast(0);
        skein_sync_info info = skein_sync_describe(peers[1].sync, peers[1].entities[5]);
        CHECK(!info.requested && info.owner == (generous ? 2 : 1));
    }
    close_peers();
}

static size_t encode(uint32_t from, char *bytes) {
    skein_delta delta;
    OK(skein_sync_encode(peers[from].sync, peers[from].sent, &delta));
    peers[from].sent = delta.tick;
    memcpy(bytes, delta.bytes, delta.size);
    return delta.size;
}

TEST(sync, a_bad_delta_changes_nothing) {
    char handover[500], later[500], usurper[500];
    open_peers();
    share(&peers[0], 1);
    broadcast(0);
    list(&peers[1]);
    peers[0].generous = true;
    OK(skein_sync_request(peers[1].sync, peers[1].entities[0]));
    broadcast(1);
    share(&peers[0], 2);
    size_t size = encode(0, handover), later_size = encode(0, later);
    OK(skein_sync_apply(peers[1].sync, 1, handover, size));
    share(&peers[1], 3);
    size_t usurper_size = encode(1, usurper);

    skein_sync *third = peers[2].sync;
    uint64_t before = skein_world_hash(peers[2].world);
    for (size_t i = 0; i < size; i++) {
        CHECK(skein_sync_apply(third, 1, handover, i) == SKEIN_DAMAGED);
        handover[i] ^= 4;
        CHECK(skein_sync_apply(third, 1, handover, size) == SKEIN_DAMAGED);
        handover[i] ^= 4;
    }
    CHECK(skein_sync_apply(third, 2, handover, size) == SKEIN_INVALID &&
          skein_sync_apply(third, 1, later, later_size) == SKEIN_INVALID);
    CONTAINS(skein_world_error(peers[2].world)->message, "out of order");
    CHECK(skein_sync_apply(third, 2, usurper, usurper_size) == SKEIN_INVALID);
    CONTAINS(skein_world_error(peers[2].world)->message, "does not own");
    CHECK(skein_world_hash(peers[2].world) == before);
    OK(skein_sync_apply(third, 1, handover, size));
    CHECK(skein_sync_apply(third, 1, handover, size) == SKEIN_INVALID);
    OK(skein_sync_apply(third, 2, usurper, usurper_size));
    CHECK(digest(&peers[2]) == digest(&peers[1]));
    close_peers();
}

TEST(sync, catches_up_after_memory_ran_out) {
    for (size_t failing = 1, reached = 1; reached; failing++) {
        skein_delta delta;
        uint64_t state = 3;
        open_peers();
        for (int i = 0; i < 200; i++) act(0, &state);
        OK(skein_sync_encode(peers[0].sync, 0, &delta));
        memory.fail_at = memory.calls + failing;
        reached = skein_sync_apply(peers[1].sync, 1, delta.bytes, delta.size) == SKEIN_NO_MEMORY;
        memory.fail_at = 0;
        OK(skein_sync_encode(peers[0].sync, 0, &delta));
        OK(skein_sync_apply(peers[1].sync, 1, delta.bytes, delta.size));
        CHECK(digest(&peers[0]) == digest(&peers[1]) && (reached || failing > 5));
        close_peers();
    }
}

TEST(sync, a_handover_that_overtakes_another_waits_and_a_restart_is_noticed) {
    char first[500], second[500];
    open_peers();
    skein_entity ball = share(&peers[0], 1);
    broadcast(0);
    list(&peers[1]);
    peers[0].generous = peers[1].generous = true;
    OK(skein_sync_request(peers[1].sync, peers[1].entities[0]));
    broadcast(1);
    size_t size = encode(0, first);
    OK(skein_sync_apply(peers[1].sync, 1, first, size));
    OK(skein_sync_request(peers[0].sync, ball));
    OK(skein_sync_apply(peers[1].sync, 1, second, encode(0, second)));
    size_t back = encode(1, second);
    CHECK(skein_sync_apply(peers[2].sync, 2, second, back) == SKEIN_INVALID);
    OK(skein_sync_apply(peers[2].sync, 1, first, size));
    OK(skein_sync_apply(peers[2].sync, 2, second, back));
    CHECK(digest(&peers[2]) == digest(&peers[1]));

    skein_sync_destroy(peers[0].sync);
    OK(skein_sync_create(peers[0].world, SKEIN_DESC(sync, .peer = 1, .components = {body, flag}),
                         &peers[0].sync));
    peers[0].sent = 0;
    for (int i = 0; i < 5; i++)
        CHECK(skein_sync_apply(peers[2].sync, 1, first, encode(0, first)) == SKEIN_INVALID);
    CONTAINS(skein_world_error(peers[2].world)->message, "started anew");
    close_peers();
}
