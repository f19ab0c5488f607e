// Why one system must wait for another.
#include "sched/schedule.h"

void sk_note_access(const skein_world *world, sk_system *system) {
    const skein_system_desc *desc = &system->desc;
    system->own = system->anywhere = system->resources = (sk_access){0};
    if (system->query) sk_query_access(system->query, &system->own.reads, &system->own.writes);
    for (size_t i = 0; i < SKEIN_MAX_LINKS; i++)
        if (desc->queries[i])
            sk_query_access(desc->queries[i], &system->anywhere.reads, &system->anywhere.writes);
    for (size_t i = 0; i < SKEIN_MAX_TERMS; i++)
        if (desc->others[i].id)
            sk_mask_add_suppliers(world, &system->anywhere.reads, desc->others[i].id);
    for (size_t i = 0; i < system->resource_count; i++) {
        sk_mask_add(&system->resources.reads, desc->resources[i].component.id);
        if (desc->resources[i].access)
            sk_mask_add(&system->resources.writes, desc->resources[i].component.id);
    }
}

// Word `i` of the components that one writes and the other touches.
static uint64_t clash(const sk_access *a, const sk_access *b, size_t i) {
    return (a->writes.words[i] & b->reads.words[i]) | (a->reads.words[i] & b->writes.words[i]);
}

static uint32_t lowest_id(uint64_t word, size_t i) {
    return (uint32_t)(i * 64) + (uint32_t)__builtin_ctzll(word);
}

// One of the ways in which a system reaches entities. With no query, it may reach any.
typedef struct reach {
    const skein_query *query;
    bool own, writes, reads;
} reach;

static size_t list_reaches(const skein_world *world, const sk_system *system, uint32_t id,
                           reach *reaches) {
    size_t count = 0;
    for (size_t i = 0; i <= SKEIN_MAX_LINKS; i++) {
        const skein_query *query = i ? system->desc.queries[i - 1] : system->query;
        if (!query) continue;
        sk_access access = system->own;
        if (i) access = (sk_access){0};
        if (i) sk_query_access(query, &access.reads, &access.writes);
        reaches[count++] =
            (reach){query, !i, sk_mask_has(&access.writes, id), sk_mask_has(&access.reads, id)};
    }
    sk_mask others = {0};
    for (size_t i = 0; i < SKEIN_MAX_TERMS; i++)
        if (system->desc.others[i].id)
            sk_mask_add_suppliers(world, &others, system->desc.others[i].id);
    reaches[count++] = (reach){.reads = sk_mask_has(&others, id)};
    return count;
}

// Whether the two can meet in an entity's component when one of them goes beyond its own rows.
static bool meet_beyond_own_rows(const skein_world *world, const sk_system *first,
                                 const sk_system *second, uint32_t id) {
    reach lefts[SKEIN_MAX_LINKS + 2], rights[SKEIN_MAX_LINKS + 2];
    size_t left_count = list_reaches(world, first, id, lefts),
           right_count = list_reaches(world, second, id, rights);
    for (const reach *a = lefts; a < lefts + left_count; a++)
        for (const reach *b = rights; b < rights + right_count; b++) {
            if ((a->own && b->own) || !a->reads || !b->reads || !(a->writes || b->writes)) continue;
            if (!a->query || !b->query ||
                sk_filters_can_meet(world, &a->query->filter, &b->query->filter, id))
                return true;
        }
    return false;
}

sk_conflict sk_conflict_between(const skein_world *world, const sk_system *a, const sk_system *b) {
    size_t words = sk_divide_up(world->components.count, 64);
    for (size_t i = 0; i < words; i++) {
        uint64_t word = clash(&a->resources, &b->resources, i);
        if (word) return (sk_conflict){SK_RESOURCE, lowest_id(word, i)};
        word = clash(&a->anywhere, &b->anywhere, i) | clash(&a->anywhere, &b->own, i) |
               clash(&a->own, &b->anywhere, i);
        for (; word; word &= word - 1)
            if (meet_beyond_own_rows(world, a, b, lowest_id(word, i)))
                return (sk_conflict){SK_OTHER_ROWS, lowest_id(word, i)};
    }
    if (sk_is_ordered(a, b)) return (sk_conflict){SK_ORDERED, 0};
    for (size_t i = 0; i < words; i++)
        for (uint64_t word = clash(&a->own, &b->own, i); word; word &= word - 1)
            if (sk_filters_can_meet(world, &a->query->filter, &b->query->filter,
                                    lowest_id(word, i)))
                return (sk_conflict){SK_OWN_ROWS, lowest_id(word, i)};
    return (sk_conflict){SK_NO_CAUSE, 0};
}
