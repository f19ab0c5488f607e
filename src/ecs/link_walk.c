// Walking over links for a caller, and lending it their values.
#include "ecs/links.h"
#include "ecs/value.h"

// A walk's state[COURSE] is one of these, and its state[LINK] the link that it has come to.
enum { COURSE, LINK };
typedef enum course { NOT_STARTED, FROM_SOURCE, TO_TARGET, ONE_PAIR, ALL_SOURCES, OVER } course;

// The first link of the first source from `index` on that has one, which it enters in the walk.
static uint32_t start_next_source(const skein_world *world, const sk_link_set *set,
                                  skein_links *walk, size_t index) {
    for (; index < set->heads.count * SK_LINK_PAGE; index++) {
        uint32_t number = sk_first_link(set, (uint32_t)index, SK_OUTGOING);
        if (!number) continue;
        walk->source = sk_entity_by_index(world, (uint32_t)index);
        return number;
    }
    return 0;
}

static course choose_course(const skein_world *world, const skein_links *walk) {
    if (walk->source.bits && !sk_record_of(world, walk->source)) return OVER;
    if (walk->target.bits && !sk_record_of(world, walk->target)) return OVER;
    if (walk->source.bits) return walk->target.bits ? ONE_PAIR : FROM_SOURCE;
    return walk->target.bits ? TO_TARGET : ALL_SOURCES;
}

static uint32_t first_link(const skein_world *world, const sk_link_set *set, skein_links *walk) {
    uint32_t source = sk_index_of(walk->source);
    uint32_t target = sk_index_of(walk->target);
    walk->state[COURSE] = choose_course(world, walk);
    switch (walk->state[COURSE]) {
    case FROM_SOURCE: return sk_first_link(set, source, SK_OUTGOING);
    case TO_TARGET: return sk_first_link(set, target, SK_INCOMING);
    case ONE_PAIR: return sk_link_find(set, source, target);
    case ALL_SOURCES: return start_next_source(world, set, walk, 0);
    default: return 0;
    }
}

static uint32_t next_link(const skein_world *world, const sk_link_set *set, skein_links *walk) {
    course course = walk->state[COURSE];
    if (course == NOT_STARTED) return first_link(world, set, walk);
    if (course == ONE_PAIR || course == OVER) return 0;
    const sk_link *link = sk_link_at(set, walk->state[LINK]);
    uint32_t next = link->next[course == TO_TARGET ? SK_INCOMING : SK_OUTGOING];
    if (next || course != ALL_SOURCES) return next;
    return start_next_source(world, set, walk, (size_t)sk_index_of(walk->source) + 1);
}

// In checked mode: a system meets a value, which it must have declared. A term allows those of the
// links that it reaches from their sources.
static void audit_value(const skein_world *world, const skein_links *walk) {
    bool is_from_source = walk->state[COURSE] == FROM_SOURCE || walk->state[COURSE] == ONE_PAIR;
    if (is_from_source && sk_mask_has(world->audit->terms, walk->kind.id)) return;
    sk_audit_note(world, walk->kind.id, false);
}

bool skein_links_next(const skein_world *world, skein_links *walk) {
    if (!skein_link_describe(world, walk->kind)) return false;
    const sk_link_set *set = sk_links_of(world, walk->kind.id);
    uint32_t number = next_link(world, set, walk);
    walk->state[LINK] = number;
    if (!number) {
        walk->state[COURSE] = OVER;
        return false;
    }
    if (walk->state[COURSE] == TO_TARGET)
        walk->source =
            sk_entity_by_index(world, sk_other_end(set, number, sk_index_of(walk->target)));
    else
        walk->target =
            sk_entity_by_index(world, sk_other_end(set, number, sk_index_of(walk->source)));
    walk->value = sk_link_value(set, number);
    if (world->audit && walk->value) audit_value(world, walk);
    return true;
}

size_t skein_link_count(const skein_world *world, skein_component kind, skein_entity source,
                        skein_entity target) {
    if (!skein_link_describe(world, kind)) return 0;
    const sk_link_set *set = sk_links_of(world, kind.id);
    if (!source.bits && !target.bits) return set->count;
    skein_links walk = {.source = source, .target = target};
    size_t count = 0;
    for (;;) {
        walk.state[LINK] = next_link(world, set, &walk);
        if (!walk.state[LINK]) return count;
        count++;
    }
}

static bool has_written_term(const skein_view *view, skein_component kind) {
    for (size_t i = 0; view->terms && i < SKEIN_MAX_TERMS && view->terms[i].component.id; i++)
        if (view->terms[i].component.id == kind.id && view->terms[i].access & SKEIN_WRITE)
            return true;
    return false;
}

void *skein_link_edit(const skein_view *view, size_t row, const skein_links *walk) {
    sk_component *kind = sk_component_of(view->world, walk->kind);
    if (!kind || !kind->link || !walk->state[LINK] || !walk->value) {
        sk_view_fail(view, SKEIN_INVALID, "it edits a walk that is at no link with a value");
    } else if (!has_written_term(view, walk->kind)) {
        sk_view_fail(view, SKEIN_INVALID,
                     "it edits a '%s' link: make that kind a term with SKEIN_WRITE",
                     kind->desc.name);
    } else if (row >= view->count || view->entities[row].bits != walk->source.bits) {
        sk_view_fail(view, SKEIN_INVALID,
                     "it edits a '%s' link whose source is not its row: use skein_defer_link",
                     kind->desc.name);
    } else {
        sk_links_touch(kind);
        return sk_link_value(sk_links_of(view->world, kind->id), walk->state[LINK]);
    }
    void *stand_by = skein_scratch(view, SKEIN_MAX_LINK_SIZE);
    return stand_by ? memset(stand_by, 0, SKEIN_MAX_LINK_SIZE) : NULL;
}
