// Running a query on all of a pool's threads, outside the plan.
#include "sched/schedule.h"

#include <pthread.h>

enum { GRAIN_ROWS = 4096 };

typedef struct spread {
    const skein_query *query;
    skein_view_fn *visit;
    void *data;
    pthread_mutex_t lock;
    sk_context outcome; // the first failure
} spread;

// Takes the chunks that start within the job's rows.
static void visit_chunks(const skein_job *job) {
    spread *spread = job->data;
    const skein_query *query = spread->query;
    sk_context context = {0};
    skein_view view = sk_view_start(query->world, &context, spread->data);
    view.worker = job->worker;
    SK_EACH (const uint32_t, i, query->occupied) {
        const sk_match *match = &query->matches.items[*i];
        const sk_table *table = match->table;
        if (match->index >= job->end) break;
        size_t row =
            sk_round_up(SK_MAX(job->begin, match->index) - match->index, table->row_mask + 1);
        for (; row < SK_MIN(table->count, job->end - match->index); row += table->row_mask + 1)
            sk_visit(query, match, row, sk_chunk_end(table, row, table->count), &view,
                     spread->visit);
    }
    sk_arena_release(&query->world->allocator, &context.scratch);
    if (!context.error.status) return;
    pthread_mutex_lock(&spread->lock);
    if (!spread->outcome.error.status || context.failed_at < spread->outcome.failed_at)
        spread->outcome = context;
    pthread_mutex_unlock(&spread->lock);
}

skein_status skein_query_spread(skein_query *query, skein_pool *pool, skein_view_fn *visit,
                                void *data) {
    skein_world *world = query->world;
    SKEIN_TRY(sk_query_begin(query));
    spread spread = {
        .query = query, .visit = visit, .data = data, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool was_stepping = world->stepping;
    if (!was_stepping) {
        world->locks++;
        world->stepping = true; // as in a step, callbacks run on any thread
    }
    skein_parallel_for(pool, query->rows, GRAIN_ROWS, visit_chunks, &spread);
    if (!was_stepping) world->stepping = false;
    pthread_mutex_destroy(&spread.lock);
    sk_query_end(query);
    return sk_iteration_end(world, &spread.outcome);
}
