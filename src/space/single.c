// Searches that serve one agent at a time: for the nearest, and for a sequential update.
//
// In a sequential update the index is not rebuilt as agents move. Each record is brought up to date
// where it is, and searches look farther by the longest move made so far.
#include "space/search.h"

enum { SPANS_AT_ONCE = 32 };

typedef struct seeker {
    const sk_search *search;
    sk_desk *desk;
    size_t row; // on the desk
    double position[3];
    bool wrap;
    void *data;
} seeker;

static seeker seeker_at(const sk_search *search, sk_desk *desk, size_t row) {
    seeker seeker = {.search = search, .desk = desk, .row = row};
    for (size_t i = 0; i < search->desc.rule->dim; i++)
        seeker.position[i] =
            sk_real_at(desk->columns, search->desc.rule->real_size, i * SKEIN_PITCH + row);
    return seeker;
}

// Hands `take` spans that hold every target within `radius`.
SKEIN_INLINE void scan(seeker *seeker, double radius,
                       void take(struct seeker *, const skein_span *, size_t)) {
    const sk_strips *targets = seeker->search->targets;
    const sk_geometry *geometry = &targets->geometry;
    const double *at = seeker->position;
    double reach = sk_safe_reach(geometry, radius) + seeker->search->slack,
           along = reach + sk_key_slack(geometry, at[0]);
    sk_ring rings[2] = {{0, 1, 1}, {0, 1, 1}};
    seeker->wrap = at[0] < along || at[0] + along >= geometry->box.size[0] || geometry->folded;
    for (size_t i = 0; i + 1 < geometry->dim; i++) {
        sk_axis axis = geometry->axes[i];
        double steps = reach * axis.per_length, margin = reach + 1 / axis.per_length;
        rings[i] =
            sk_ring_around(axis, sk_strip_along(axis, at[i + 1]), steps <= 1 ? 1 : ceil(steps));
        seeker->wrap |= !(at[i + 1] > margin && at[i + 1] + margin < geometry->box.size[i + 1]);
    }
    seeker->wrap &= geometry->box.boundary == SKEIN_PERIODIC;
    skein_span spans[SPANS_AT_ONCE + 2], *last = spans;
    for (uint32_t j = 0; j < rings[1].count; j++)
        for (uint32_t i = 0; i < rings[0].count; i++) {
            size_t strip = sk_ring_at(rings[1], j) * rings[0].size + sk_ring_at(rings[0], i);
            last = sk_strip_spans(targets, strip, at[0] - along, at[0] + along, true, last);
            if (last - spans < SPANS_AT_ONCE) continue;
            take(seeker, spans, (size_t)(last - spans));
            last = spans;
        }
    if (last > spans) take(seeker, spans, (size_t)(last - spans));
}

static void meet_spans(seeker *seeker, const skein_span *spans, size_t count) {
    seeker->search->desc.rule->kernels[SKEIN_SIMD_SCALAR].meet(&seeker->desk->batch, seeker->row,
                                                               spans, count, seeker->wrap);
}

typedef struct candidate {
    double distance2;
    uint32_t slot;
} candidate;

// The best so far, nearest first.
typedef struct shortlist {
    size_t count, wanted;
    candidate best[SKEIN_MAX_NEAREST];
} shortlist;

// Rounds after each operation if the rule works in floats, so that both see the same distance.
SKEIN_INLINE double rounded(double value, size_t real_size) {
    return real_size == sizeof(float) ? (float)value : value;
}

SKEIN_INLINE double offset_along(const sk_geometry *geometry, double from, double to, size_t axis,
                                 size_t real_size) {
    double offset = rounded(to - from, real_size), size = geometry->box.size[axis];
    if (geometry->box.boundary != SKEIN_PERIODIC || fabs(offset) <= size / 2) return offset;
    return rounded(offset - copysign(size, offset), real_size);
}

static bool is_nearer(const sk_sorter *targets, candidate a, candidate b) {
    if (a.distance2 != b.distance2) return a.distance2 < b.distance2;
    return sk_row_list_id(&targets->roster, targets->entries.items[a.slot].ref) <
           sk_row_list_id(&targets->roster, targets->entries.items[b.slot].ref);
}

SKEIN_INLINE void consider_as(seeker *seeker, const skein_span *spans, size_t count,
                              size_t real_size) {
    const sk_strips *targets = seeker->search->targets;
    shortlist *list = seeker->data;
    uint32_t own = seeker->desk->own[seeker->row];
    for (const skein_span *span = spans; span < spans + count; span++)
        for (uint32_t slot = span->begin; slot < span->end; slot++) {
            candidate next = {0, slot};
            for (size_t i = 0; i < targets->geometry.dim; i++) {
                double to =
                    sk_real_at(targets->records.items, real_size, slot * targets->carried + i);
                double offset =
                    offset_along(&targets->geometry, seeker->position[i], to, i, real_size);
                next.distance2 =
                    rounded(next.distance2 + rounded(offset * offset, real_size), real_size);
            }
            if (slot == own || (list->count == list->wanted &&
                                !is_nearer(&targets->sorter, next, list->best[list->count - 1])))
                continue;
            size_t place = list->count < list->wanted ? list->count++ : list->count - 1;
            for (; place && is_nearer(&targets->sorter, next, list->best[place - 1]); place--)
                list->best[place] = list->best[place - 1];
            list->best[place] = next;
        }
}

static void consider_spans(seeker *seeker, const skein_span *spans, size_t count) {
    if (seeker->search->desc.rule->real_size == sizeof(float))
        consider_as(seeker, spans, count, sizeof(float));
    else
        consider_as(seeker, spans, count, sizeof(double));
}

// Starts from what the last agent needed. The list is exact once its last lies within the scan.
static void meet_nearest(seeker *seeker) {
    const sk_strips *targets = seeker->search->targets;
    sk_desk *desk = seeker->desk;
    size_t available = targets->sorter.entries.count;
    shortlist list;
    list.wanted =
        SK_MIN(seeker->search->desc.nearest, available - (desk->own[seeker->row] < available));
    if (!list.wanted) return;
    seeker->data = &list;
    double width = 0.99 / targets->geometry.axes[0].per_length;
    for (double radius = desk->guess > 0 ? SK_MIN(desk->guess, width) : width;;) {
        list.count = 0;
        scan(seeker, radius, consider_spans);
        double needed = list.count < list.wanted ? SK_MAX(2 * radius, width)
                                                 : sqrt(list.best[list.count - 1].distance2);
        desk->guess = needed * 1.25;
        if (!(needed > radius)) break;
        radius = needed;
    }
    seeker->data = NULL;
    seeker->wrap = targets->geometry.box.boundary == SKEIN_PERIODIC;
    for (size_t first = 0; first < list.count; first += SPANS_AT_ONCE) {
        skein_span spans[SPANS_AT_ONCE];
        size_t count = SK_MIN(SPANS_AT_ONCE, list.count - first);
        for (size_t i = 0; i < count; i++)
            spans[i] =
                (skein_span){list.best[first + i].slot, list.best[first + i].slot + 1, false};
        meet_spans(seeker, spans, count);
    }
}

void sk_sweep_nearest(const skein_job *job) {
    const sk_search *search = job->data;
    sk_desk *desk = sk_desk_of(search, job->worker);
    for (size_t first = job->begin; first < job->end; first += SKEIN_BATCH) {
        sk_desk_load(search, desk, search->seekers.sorter.entries.items + first,
                     SK_MIN(SKEIN_BATCH, job->end - first));
        sk_desk_clear(search, desk);
        for (size_t row = 0; row < desk->batch.count; row++) {
            seeker seeker = seeker_at(search, desk, row);
            meet_nearest(&seeker);
        }
        sk_desk_finish(search, desk, &search->desc.rule->kernels[search->view->simd]);
    }
}

// Lets those whose turn is yet to come see what an agent has done.
static void publish(sk_search *search, uint32_t slot) {
    const sk_strips *targets = search->targets;
    const sk_geometry *geometry = &targets->geometry;
    if (slot >= targets->sorter.entries.count) return;
    const char *record = targets->records.items + slot * targets->carried * geometry->real_size;
    double before[3];
    for (size_t i = 0; i < geometry->dim; i++)
        before[i] = sk_real_at(record, geometry->real_size, i);
    sk_strips_carry(targets, slot, slot + 1);
    for (size_t i = 0; i < geometry->dim; i++) {
        double moved = fabs(offset_along(
            geometry, before[i], sk_real_at(record, geometry->real_size, i), i, sizeof(double)));
        if (moved > search->slack) search->slack = moved;
    }
}

bool sk_take_turns(sk_search *search) {
    search->turns.roster = search->seekers.sorter.roster;
    bool shuffled = sk_shuffle(&search->turns, search->view, search->salt);
    search->turns.roster = (sk_row_list){0}; // it was only borrowed
    sk_desk *desk = sk_desk_of(search, 0);
    for (size_t turn = 0; shuffled && turn < search->turns.entries.count; turn++) {
        sk_desk_load(search, desk, &search->turns.entries.items[turn], 1);
        sk_desk_clear(search, desk);
        seeker seeker = seeker_at(search, desk, 0);
        if (search->desc.nearest)
            meet_nearest(&seeker);
        else
            scan(&seeker, search->desc.radius, meet_spans);
        sk_desk_finish(search, desk, &search->desc.rule->kernels[SKEIN_SIMD_SCALAR]);
        publish(search, desk->own[0]);
    }
    return shuffled;
}
