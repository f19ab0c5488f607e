// Running a group: each piece of a chunk passes through all its systems while it is in cache.
//
// Measured times decide how the rows are cut and who runs them. They never decide a result.
#include "base/clock.h"
#include "base/ranks.h"
#include "sched/schedule.h"

#include <stdlib.h>

enum {
    WORTH_SHARING_NS = 10000, // less work than this stays on one thread
    BITE_NS = 2000,           // the least that a thread takes at a time
    CHUNKS_PER_THREAD = 8     // with this many, chunks are not cut
};

static int by_archetype(const void *left, const void *right) {
    const sk_link *a = left, *b = right;
    if (a->match->table != b->match->table)
        return a->match->table->index < b->match->table->index ? -1 : 1;
    return a->system->place < b->system->place ? -1 : 1;
}

bool sk_group_link(sk_group *group) {
    const skein_allocator *allocator = &group->schedule->world->allocator;
    group->links.count = group->tracks.count = 0;
    SK_EACH (sk_system *, system, group->systems) {
        const skein_query *query = (*system)->query;
        for (size_t i = 0; sk_is_spread(*system) && i < query->occupied.count; i++)
            if (!sk_push(allocator, group->links,
                         (sk_link){*system, &query->matches.items[query->occupied.items[i]]}))
                return false;
    }
    if (group->links.count && group->systems.count > 1)
        qsort(group->links.items, group->links.count, sizeof(sk_link), by_archetype);
    for (size_t i = 0; i < group->links.count; i++) {
        const sk_table *table = group->links.items[i].match->table;
        bool starts = !i || table != group->links.items[i - 1].match->table;
        if (starts &&
            !sk_push(allocator, group->tracks, (sk_track){.table = table, .first_link = i}))
            return false;
        group->tracks.items[group->tracks.count - 1].end_link = i + 1;
    }
    return true;
}

// Systems after one that failed are skipped. Those before it still run, so that the failure which
// is reported is the first in serial order. Relaxed: a late sight of it only wastes work.
// Among ranks all are skipped, or this one would come to exchanges in another order than the rest.
static inline bool may_run(const skein_schedule *schedule, const sk_system *system) {
    uint32_t failure = atomic_load_explicit(&schedule->first_failure, memory_order_relaxed);
    return system->due &&
           (failure == UINT32_MAX || (system->place <= failure && !schedule->desc.ranks));
}

static inline void note_failure(const sk_lane *lane) {
    if (!lane->context.error.status) return;
    uint32_t place = (uint32_t)(lane->context.failed_at >> 32),
             first = atomic_load(&lane->schedule->first_failure);
    while (place < first &&
           !atomic_compare_exchange_weak(&lane->schedule->first_failure, &first, place)) {
    }
}

static skein_view view_for(sk_lane *lane, const sk_system *system, bool in_sequence) {
    lane->context.system = system->place;
    lane->context.in_sequence = in_sequence;
    skein_view view = sk_view_start(lane->schedule->world, &lane->context, system->desc.data);
    view.worker = lane->index;
    return view;
}

// Rows [begin, end) of a track's archetype.
static void run_rows(const sk_group *group, const sk_track *track, size_t begin, size_t end,
                     sk_lane *lane, skein_view *view) {
    const skein_schedule *schedule = group->schedule;
    const sk_link *first = group->links.items + track->first_link,
                  *last = group->links.items + track->end_link;
    for (size_t stop; begin < end; begin = stop) {
        stop = sk_chunk_end(track->table, begin, end);
        // A chain has work enough on each chunk to gain nothing from this.
        if (stop < end && last - first == 1)
            sk_prefetch_chunk(first->system->query, first->match, stop);
        for (const sk_link *link = first; link < last; link++) {
            sk_system *system = link->system;
            if (!may_run(schedule, system)) continue;
            uint64_t began = schedule->desc.timed ? sk_now_ns() : 0;
            lane->context.system = system->place;
            view->data = system->desc.data;
            sk_visit(system->query, link->match, begin, stop, view, system->desc.update);
            if (began) system->nanoseconds += sk_now_ns() - began;
        }
        note_failure(lane);
    }
}

static void run_all_rows(const sk_group *group, sk_lane *lane) {
    uint64_t began = group->schedule->desc.timed ? sk_now_ns() : 0;
    skein_view view = view_for(lane, group->systems.items[0], false);
    SK_EACH (const sk_track, track, group->tracks)
        run_rows(group, track, 0, track->table->count, lane, &view);
    if (began) sk_span_record(lane, group->systems.items[0], NULL, false, began, sk_now_ns());
}

static const sk_track *track_of_piece(const sk_group *group, size_t piece) {
    size_t low = 0, high = group->tracks.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (group->tracks.items[middle].first_piece <= piece)
            low = middle;
        else
            high = middle;
    }
    return &group->tracks.items[low];
}

static void run_pieces(const skein_job *job) {
    sk_group *group = job->data;
    sk_lane *lane = &group->schedule->lanes[job->worker];
    uint64_t began = sk_now_ns();
    skein_view view = view_for(lane, group->systems.items[0], false);
    const sk_track *track = track_of_piece(group, job->begin),
                   *last = group->tracks.items + group->tracks.count;
    for (; track < last && track->first_piece < job->end; track++) {
        size_t begin =
            (SK_MAX(job->begin, track->first_piece) - track->first_piece) * track->piece_rows;
        size_t end =
            SK_MIN((job->end - track->first_piece) * track->piece_rows, track->table->count);
        run_rows(group, track, begin, end, lane, &view);
    }
    uint64_t ended = sk_now_ns();
    atomic_fetch_add_explicit(&group->work_ns, ended - began,
                              memory_order_relaxed); // read after the loop
    if (group->schedule->desc.timed)
        sk_span_record(lane, group->systems.items[0], NULL, true, began, ended);
}

// The rows in a piece: whole chunks if there are enough, else a power of two that is worth a bite.
static size_t choose_piece(const sk_group *group, uint64_t work_ns) {
    size_t rows = 0, chunks = 0, piece = 1;
    SK_EACH (const sk_track, track, group->tracks) {
        rows += track->table->count;
        chunks += sk_divide_up(track->table->count, track->table->row_mask + 1);
    }
    if (chunks >= (size_t)CHUNKS_PER_THREAD * skein_pool_threads(group->schedule->desc.pool))
        return SK_CHUNK_ROWS;
    // changed() is decided by chunks, so one piece must not see the stamp of another.
    SK_EACH (sk_system *, system, group->systems)
        if ((*system)->query->watcher) return SK_CHUNK_ROWS;
    while (work_ns && piece < SK_CHUNK_ROWS && piece * work_ns < BITE_NS * rows) piece *= 2;
    return piece;
}

static void spread_rows(sk_group *group, uint64_t work_ns) {
    size_t piece = choose_piece(group, work_ns), pieces = 0;
    SK_EACH (sk_track, track, group->tracks) {
        track->first_piece = pieces;
        track->piece_rows = SK_MIN(piece, track->table->row_mask + 1);
        pieces += sk_divide_up(track->table->count, track->piece_rows);
    }
    size_t grain = !work_ns ? 1 : work_ns < WORTH_SHARING_NS ? pieces : pieces * BITE_NS / work_ns;
    skein_parallel_for(group->schedule->desc.pool, pieces, grain, run_pieces, group);
}

static void set_queries(const sk_system *system, bool running, sk_context *host) {
    for (size_t i = 0; i < SKEIN_MAX_LINKS && system->desc.queries[i]; i++) {
        system->desc.queries[i]->running = running;
        system->desc.queries[i]->host = host;
    }
}

static inline void begin_system(sk_system *system, sk_lane *lane) {
    system->due = may_run(lane->schedule, system);
    if (system->due && system->desc.condition) {
        skein_view view = view_for(lane, system, true);
        system->due = system->desc.condition(&view);
        note_failure(lane);
    }
    if (system->due) set_queries(system, true, sk_is_spread(system) ? NULL : &lane->context);
}

static void publish_totals(const skein_schedule *schedule, const sk_system *system) {
    for (size_t i = 0; i < system->resource_count; i++) {
        if (system->desc.resources[i].access != SKEIN_REDUCE) continue;
        skein_tally all = {0};
        for (size_t lane = 0; lane < schedule->lane_count; lane++) {
            skein_tally *part = &system->tallies[lane * system->resource_count + i];
            skein_tally_merge(&all, part);
            if (part->count) *part = (skein_tally){0};
        }
        sk_allreduce_tally(schedule->desc.ranks, &all);
        *(skein_total *)skein_resource(schedule->world, system->desc.resources[i].component) =
            skein_tally_total(&all);
    }
}

static inline void end_system(const skein_schedule *schedule, sk_system *system) {
    if (!system->due) return;
    system->runs++;
    set_queries(system, false, NULL);
    if (system->query && system->query->watcher) sk_query_end(system->query);
    if (system->tallies) publish_totals(schedule, system);
}

void sk_system_run_alone(sk_system *system, sk_lane *lane) {
    const skein_schedule *schedule = lane->schedule;
    begin_system(system, lane);
    if (!system->due) return;
    uint64_t began = schedule->desc.timed ? sk_now_ns() : 0;
    skein_view view = view_for(lane, system, !sk_is_spread(system));
    if (system->query)
        sk_visit_all(system->query, &view, system->desc.update);
    else
        system->desc.update(&view);
    sk_arena_rewind(&lane->context.scratch);
    note_failure(lane);
    if (began) {
        uint64_t ended = sk_now_ns();
        system->nanoseconds += ended - began;
        sk_span_record(lane, system, NULL, false, began, ended);
    }
    end_system(schedule, system);
}

void sk_group_run(sk_group *group, sk_lane *lane, bool spread) {
    if (!sk_is_spread(group->systems.items[0])) {
        uint64_t began = spread ? sk_now_ns() : 0;
        sk_system_run_alone(group->systems.items[0], lane);
        if (spread) group->work_ns = sk_now_ns() - began;
        return;
    }
    bool any = false;
    SK_EACH (sk_system *, system, group->systems) {
        begin_system(*system, lane);
        any |= (*system)->due;
    }
    if (any && group->tracks.count) {
        if (spread)
            spread_rows(group, atomic_exchange(&group->work_ns, 0));
        else
            run_all_rows(group, lane);
    }
    SK_EACH (sk_system *, system, group->systems) end_system(group->schedule, *system);
}

void sk_group_job(const skein_job *job) {
    sk_group *group = job->data;
    sk_group_run(group, &group->schedule->lanes[job->worker], true);
}

void skein_reduce(const skein_view *view, skein_component total, double value) {
    const sk_lane *lane = view->context->in_system ? (const sk_lane *)view->context : NULL;
    const sk_system *system = lane ? lane->schedule->order.items[lane->context.system] : NULL;
    for (size_t i = 0; system && i < system->resource_count; i++)
        if (system->desc.resources[i].component.id == total.id &&
            system->desc.resources[i].access == SKEIN_REDUCE) {
            skein_tally_add(&system->tallies[lane->index * system->resource_count + i], value);
            return;
        }
    const skein_component_desc *desc = skein_component_describe(view->world, total);
    sk_view_fail(view, SKEIN_INVALID, "'%s' is not among this view's resources with SKEIN_REDUCE",
                 desc ? desc->name : "");
}
