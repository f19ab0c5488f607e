// Replication: peers that change, hand over and destroy entities at random must end up alike.
#include "support/fixture.h"

#include <stdlib.h>

enum { PEERS = 3, MOST = 400 };
static const skein_component body = {1}, flag = {2}, secret = {3}, knows = {4}, inside = {5};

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
    char snapshot[1 << 17];
    size_t snapshot_size;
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
        OK(skein_link_register(peer->world,
                               SKEIN_DESC(link, .name = "Knows", .value_size = sizeof(Body),
                                          .alignment = 8, SKEIN_MEMBERS(Body, value, friend)),
                               NULL));
        OK(skein_link_register(
            peer->world,
            SKEIN_DESC(link, .name = "Inside", .one_target = true, .sources_die = true), NULL));
        OK(skein_sync_create(peer->world,
                             SKEIN_DESC(sync, .peer = i + 1,
                                        .components = {body, knows, flag, inside}, .grant = grant,
                                        .data = peer),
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

// Of one entity's links of a kind, in their order.
static uint64_t digest_links(const peer *peer, skein_entity source, skein_component kind) {
    uint64_t digest = 0;
    skein_links links = {.kind = kind, .source = source};
    while (skein_links_next(peer->world, &links)) {
        const Body *value = links.value ? links.value : &(Body){0};
        digest = scramble(digest + skein_sync_describe(peer->sync, links.target).id);
        digest = scramble(digest + skein_sync_describe(peer->sync, value->friend).id);
        digest += (uint64_t)value->value;
    }
    return digest;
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
            info.owner,
            (uint64_t)value.value,
            skein_sync_describe(peer->sync, value.friend).id,
            skein_has(peer->world, entity, flag),
            skein_sync_describe(peer->sync, skein_parent(peer->world, entity)).id,
            digest_links(peer, entity, knows),
            digest_links(peer, entity, inside)};
        for (size_t j = 0; j < 7; j++) sum += scramble(scramble(info.id + j * 1000003) + facts[j]);
    }
    return sum;
}

// Making it again moves it to the end.
static void unlink_first(const peer *peer, skein_entity source, bool again) {
    skein_links links = {.kind = knows, .source = source};
    if (!skein_links_next(peer->world, &links)) return;
    OK(skein_unlink(peer->world, knows, source, links.target));
    if (again) OK(skein_link(peer->world, knows, source, links.target, NULL));
}

static void save(peer *peer) {
    OK(skein_snapshot_save(peer->world, peer->snapshot, sizeof peer->snapshot,
                           &peer->snapshot_size));
}

static void roll_back(peer *peer) {
    OK(skein_snapshot_load(peer->world, peer->snapshot, peer->snapshot_size));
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
    uint32_t verb = below(state, 22);
    skein_sync_info info = skein_sync_describe(peer->sync, entity);
    if (!info.id) return; // a rollback has just brought it back from the dead
    if (info.owner != index + 1)
        OK(verb ? SKEIN_OK : skein_sync_request(peer->sync, entity));
    else if (verb < 2)
        OK(skein_destroy(peer->world, entity));
    else if (verb < 4)
        skein_set_parent(peer->world, entity, other); // unless that closes a ring
    else if (verb < 6)
        OK(verb % 2 ? skein_set(peer->world, entity, flag, NULL)
                    : skein_remove(peer->world, entity, flag));
    else if (verb < 14)
        OK(skein_link(peer->world, knows, entity, other, &(Body){below(state, 1000), other}));
    else if (verb < 15)
        OK(skein_link(peer->world, inside, entity, other, NULL));
    else if (verb < 17)
        unlink_first(peer, entity, verb % 2);
    else
        OK(skein_set(peer->world, entity, body, &(Body){below(state, 1000), other}));
}

static void act_at_random(bool rolls_back) {
    uint64_t state = 1;
    size_t handed = 0;
    open_peers();
    for (int round = 0; round < 1500; round++) {
        uint32_t from = below(&state, PEERS);
        peers[from].generous = below(&state, 3);
        if (rolls_back && !below(&state, 8)) save(&peers[from]);
        if (peers[from].snapshot_size && !below(&state, 12)) roll_back(&peers[from]);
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
    CHECK(handed > 2);
    CHECK(skein_link_count(peers[0].world, knows, (skein_entity){0}, (skein_entity){0}) > 20);
    close_peers();
}

TEST(sync, three_peers_stay_alike) {
    act_at_random(false);
}

TEST(sync, three_peers_stay_alike_while_each_rolls_back) {
    act_at_random(true);
}

static int64_t sum_of_values(peer *peer) {
    int64_t sum = 0;
    list(peer);
    for (size_t i = 0; i < peer->count; i++)
        sum += *(const int64_t *)skein_peek(peer->world, peer->entities[i], body, 0);
    return sum;
}

TEST(sync, a_viewer_follows_a_rollback_and_a_reset) {
    open_peers();
    skein_entity stays = share(&peers[0], 1);
    skein_entity dies = share(&peers[0], 10);
    OK(skein_link(peers[0].world, knows, stays, dies, NULL));
    broadcast(0);
    list(&peers[1]);
    skein_entity seen = peers[1].entities[0];
    save(&peers[0]);
    for (int pass = 0; pass < 2; pass++) {
        OK(skein_destroy(peers[0].world, dies));
        OK(skein_set(peers[0].world, stays, body, &(Body){2}));
        share(&peers[0], 100);
        broadcast(0);
        skein_sync_forget(peers[0].sync, peers[0].sent);
        CHECK(sum_of_values(&peers[1]) == 102);
        roll_back(&peers[0]);
        OK(skein_create(peers[0].world, SKEIN_VALUES({body, &(Body){1000}}), NULL)); // not shared
        broadcast(0);
        CHECK(sum_of_values(&peers[1]) == 11 && skein_has(peers[1].world, seen, knows));
    }
    OK(skein_world_reset(peers[0].world));
    broadcast(0);
    CHECK(skein_world_describe(peers[1].world).entities == 0);
    close_peers();
}

TEST(sync, a_dropped_peer_leaves_nothing_behind) {
    open_peers();
    share(&peers[1], 10);
    broadcast(1);
    list(&peers[0]);
    skein_entity guest = peers[0].entities[0];
    skein_entity own = share(&peers[0], 1);
    OK(skein_set_parent(peers[0].world, own, guest));
    save(&peers[0]);
    OK(skein_sync_drop(peers[0].sync, 2));
    CHECK(sum_of_values(&peers[0]) == 1);
    skein_delta delta;
    OK(skein_sync_encode(peers[1].sync, 0, &delta));
    CHECK(skein_sync_apply(peers[0].sync, 2, delta.bytes, delta.size) == SKEIN_INVALID);
    CONTAINS(skein_world_error(peers[0].world)->message, "dropped");
    roll_back(&peers[0]);
    broadcast(2);
    CHECK(sum_of_values(&peers[0]) == 1);
    CHECK(skein_sync_drop(peers[0].sync, 1) == SKEIN_INVALID);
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
    OK(skein_sync_create(peers[0].world,
                         SKEIN_DESC(sync, .peer = 1, .components = {body, knows, flag, inside}),
                         &peers[0].sync));
    peers[0].sent = 0;
    for (int i = 0; i < 5; i++)
        CHECK(skein_sync_apply(peers[2].sync, 1, first, encode(0, first)) == SKEIN_INVALID);
    CONTAINS(skein_world_error(peers[2].world)->message, "started anew");
    close_peers();
}
