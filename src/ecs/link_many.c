// Making many links at once.
//
// One at a time, each pair costs a search for a link that is there already. Here the pairs are
// grouped by source, and a mark on each target answers that question. It also puts each source's
// new links side by side in memory.
#include "ecs/entity.h"

// Grouping takes time for each entity of the world, so it needs a pair for every so many of them.
enum { ENTITIES_PER_PAIR = 16 };

typedef struct pairs {
    sk_component *kind;
    const skein_entity *sources, *targets;
    const char *values;
    size_t count;
} pairs;

// On a target: its link from the source whose turn it is, if `source_number` is that one's.
typedef struct mark {
    uint32_t source_number; // the entity index + 1
    uint32_t link;
} mark;

typedef struct grouping {
    SK_ARRAY(uint32_t) group_ends; // in `order`, by the source's index
    SK_ARRAY(uint32_t) order;      // the pairs, by source and then as given
    SK_ARRAY(uint32_t) made;       // by pair: the link that it made, or 0
    SK_ARRAY(mark) marks;          // by the target's index
} grouping;

static skein_status check_ends(skein_world *world, const pairs *pairs) {
    for (size_t i = 0; i < pairs->count; i++) {
        bool has_source = sk_record_of(world, pairs->sources[i]);
        if (has_source && sk_record_of(world, pairs->targets[i])) continue;
        return sk_world_fail(world, SKEIN_NOT_FOUND, "the %s of '%s' link %zu is not alive",
                             has_source ? "target" : "source", pairs->kind->desc.name, i);
    }
    return SKEIN_OK;
}

static bool reserve_links(skein_world *world, const pairs *pairs) {
    sk_link_set *set = sk_links_of(world, pairs->kind->id);
    for (size_t i = 0; i < pairs->count; i++)
        if (!sk_link_heads_reserve(&world->allocator, set, sk_index_of(pairs->sources[i])) ||
            !sk_link_heads_reserve(&world->allocator, set, sk_index_of(pairs->targets[i])))
            return false;
    return sk_link_set_reserve(&world->allocator, set, pairs->count);
}

static const void *value_of(const pairs *pairs, size_t pair) {
    return pairs->values ? pairs->values + pair * pairs->kind->desc.value_size : NULL;
}

// A counting sort.
static void group_by_source(const pairs *pairs, grouping *grouping) {
    uint32_t *places = grouping->group_ends.items;
    for (size_t i = 0; i < pairs->count; i++) places[sk_index_of(pairs->sources[i])]++;
    uint32_t start = 0;
    for (size_t source = 0; source < grouping->group_ends.count; source++) {
        uint32_t count = places[source];
        places[source] = start;
        start += count;
    }
    for (size_t i = 0; i < pairs->count; i++)
        grouping->order.items[places[sk_index_of(pairs->sources[i])]++] = (uint32_t)i;
}

// Makes the links of one source, but does not yet list them with their targets.
static void link_group(sk_link_set *set, const pairs *pairs, grouping *grouping, uint32_t source) {
    size_t begin = source ? grouping->group_ends.items[source - 1] : 0;
    size_t end = grouping->group_ends.items[source];
    if (begin == end) return;
    mark *marks = grouping->marks.items;
    SK_EACH_LINK (number, set, source, SK_OUTGOING)
        marks[sk_other_end(set, number, source)] = (mark){source + 1, number};
    for (size_t i = begin; i < end; i++) {
        uint32_t pair = grouping->order.items[i];
        uint32_t target = sk_index_of(pairs->targets[pair]);
        const void *value = value_of(pairs, pair);
        if (marks[target].source_number != source + 1) {
            uint32_t number = sk_link_take(set, source, target);
            sk_link_append(set, number, source, SK_OUTGOING);
            marks[target] = (mark){source + 1, number};
            grouping->made.items[pair] = number;
            if (!value) value = pairs->kind->desc.defaults;
        }
        if (value && set->value_size)
            sk_copy(sk_link_value(set, marks[target].link), value, set->value_size);
    }
}

static bool link_by_groups(skein_world *world, const pairs *pairs) {
    const skein_allocator *allocator = &world->allocator;
    sk_link_set *set = sk_links_of(world, pairs->kind->id);
    size_t entities = world->store.records.count;
    grouping grouping = {0};
    bool has_memory = sk_resize(allocator, grouping.group_ends, entities) &&
                      sk_resize(allocator, grouping.marks, entities) &&
                      sk_resize(allocator, grouping.order, pairs->count) &&
                      sk_resize(allocator, grouping.made, pairs->count);
    if (has_memory) {
        group_by_source(pairs, &grouping);
        for (uint32_t source = 0; source < entities; source++)
            link_group(set, pairs, &grouping, source);
        for (size_t i = 0; i < pairs->count; i++) {
            uint32_t number = grouping.made.items[i];
            if (number) sk_link_append(set, number, sk_index_of(pairs->targets[i]), SK_INCOMING);
        }
        sk_links_touch(pairs->kind);
    }
    sk_release(allocator, grouping.group_ends);
    sk_release(allocator, grouping.marks);
    sk_release(allocator, grouping.order);
    sk_release(allocator, grouping.made);
    return has_memory;
}

static skein_status link_pairs(skein_world *world, const pairs *pairs) {
    const sk_component *kind = pairs->kind;
    bool goes_by_groups = !kind->link->one_target && !kind->observed &&
                          pairs->count >= world->store.records.count / ENTITIES_PER_PAIR;
    if (!reserve_links(world, pairs) || (goes_by_groups && !link_by_groups(world, pairs)))
        return sk_world_fail(world, SKEIN_NO_MEMORY, "out of memory for %zu '%s' links",
                             pairs->count, kind->desc.name);
    if (goes_by_groups) return SKEIN_OK;
    for (size_t i = 0; i < pairs->count; i++)
        SKEIN_TRY(sk_link_entities(world, pairs->kind, pairs->sources[i], pairs->targets[i],
                                   value_of(pairs, i)));
    return SKEIN_OK;
}

skein_status skein_link_many(skein_world *world, skein_component kind, const skein_entity *sources,
                             const skein_entity *targets, const void *values, size_t count) {
    SKEIN_TRY(sk_check_unlocked(world));
    SKEIN_TRY(sk_check_link_kind(world, kind));
    if (!count) return SKEIN_OK;
    if (count > UINT32_MAX - sk_links_count(world, kind.id))
        return sk_world_fail(world, SKEIN_LIMIT, "%zu more '%s' links would pass the limit of %u",
                             count, sk_name_of(world, kind.id), UINT32_MAX);
    const pairs pairs = {.kind = sk_component_at(world, kind.id),
                         .sources = sources,
                         .targets = targets,
                         .values = values,
                         .count = count};
    SKEIN_TRY(check_ends(world, &pairs));
    return sk_settle(world, link_pairs(world, &pairs));
}
