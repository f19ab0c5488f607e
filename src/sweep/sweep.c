// Doing a sweep's runs. Each thread hands in a row and gets the number of its next run: on the
// leader directly, and on other ranks by post.
#include "sweep/sweep.h"
#include "base/clock.h"

#include <unistd.h>

enum { LARGE_RUN = 200000, ASK_EVERY_NS = 50000000 };
#define NO_RUN UINT64_MAX

static void count_rows(sk_sweep *sweep) {
    skein_sweep_result *result = &sweep->result;
    *result = (skein_sweep_result){.earlier = result->earlier};
    for (uint64_t run = 0; run < sweep->rows.count; run++) {
        if (!sk_in_shard(sweep, run)) continue;
        result->runs++;
        result->done += sweep->rows.items[run] != NULL;
        result->failed += sweep->rows.items[run] && !sk_row_is_good(sweep->rows.items[run]);
    }
}

// These two need the lock.
static bool goes_on(sk_sweep *sweep) {
    const skein_sweep_desc *desc = &sweep->desc;
    sweep->stopping |=
        sweep->error.status ||
        (desc->go_on && !desc->go_on(sweep->result.done, sweep->result.runs, desc->data));
    return !sweep->stopping;
}

static uint64_t deal(sk_sweep *sweep, const char *row) {
    if (*row && !sweep->error.status)
        sweep->result.done += sk_journal_add(sweep, row, &sweep->error) == SKEIN_OK;
    while (sweep->next < sweep->runs &&
           (!sk_in_shard(sweep, sweep->next) || sk_row_is_good(sweep->rows.items[sweep->next])))
        sweep->next++;
    return goes_on(sweep) && sweep->next < sweep->runs ? sweep->next++ : NO_RUN;
}

// Sends a row to the root, which answers with a run. It needs the lock.
static uint64_t ask_root(sk_sweep *sweep, const char *row) {
    skein_ranks *ranks = sweep->base.ranks;
    unsigned from;
    skein_parcel answer;
    if (sk_post(ranks, 0, row, strlen(row) + 1) && sk_take(ranks, &from, &answer))
        return *(const uint64_t *)answer.bytes;
    sweep->stopping = true;
    return NO_RUN;
}

// `row` is "" for a thread that has none to hand in.
static uint64_t trade(sk_sweep *sweep, const char *row) {
    skein_ranks *ranks = sweep->base.ranks;
    pthread_mutex_lock(&sweep->lock);
    uint64_t run = sk_is_root(ranks) ? deal(sweep, row) : ask_root(sweep, row);
    if (sweep->stopping) run = NO_RUN;
    pthread_mutex_unlock(&sweep->lock);
    return run;
}

// The leader's thread for the post. An empty parcel says that a rank has finished.
static void *serve_ranks(void *data) {
    sk_sweep *sweep = data;
    skein_ranks *ranks = sweep->base.ranks;
    unsigned working = ranks->count - 1;
    unsigned from;
    skein_parcel parcel;
    while (working > 0 && sk_take(ranks, &from, &parcel)) {
        if (parcel.size == 0) {
            working--;
            continue;
        }
        uint64_t run = trade(sweep, parcel.bytes);
        sk_post(ranks, from, &run, sizeof run);
    }
    if (working == 0) return NULL;
    // The transport has failed.
    pthread_mutex_lock(&sweep->lock);
    sweep->stopping = true;
    pthread_mutex_unlock(&sweep->lock);
    return NULL;
}

typedef struct lane {
    sk_sweep *sweep;
    skein_pool *pool; // for its runs
    uint64_t asked_at;
} lane;

static bool may_step(uint64_t step, size_t agents, void *data) {
    (void)step, (void)agents;
    lane *lane = data;
    if (sk_now_ns() < lane->asked_at + ASK_EVERY_NS) return true;
    lane->asked_at = sk_now_ns();
    pthread_mutex_lock(&lane->sweep->lock);
    bool may = goes_on(lane->sweep);
    pthread_mutex_unlock(&lane->sweep->lock);
    return may;
}

static void do_run(lane *lane, uint64_t run, char *row) {
    sk_run_setup setup;
    skein_sim *sim;
    skein_error error = {0};
    skein_run_result result = {0};
    uint64_t hash = 0;
    sk_run_describe(lane->sweep, run, &setup);
    setup.desc.pool = lane->pool;
    skein_status status = skein_sim_create(&setup.desc, &sim, &error);
    if (status == SKEIN_OK)
        status = skein_sim_run(sim,
                               SKEIN_DESC(run, .last_step = lane->sweep->desc.last_step,
                                          .go_on = may_step, .data = lane),
                               &result, &error);
    if (status == SKEIN_OK) status = skein_sim_hash(sim, &hash, &error);
    if (status == SKEIN_OK) {
        sk_measure(sim);
        status = sk_check_usable(sim, &error);
    }
    if (result.interrupted)
        *row = 0;
    else if (status == SKEIN_OK)
        sk_make_row(lane->sweep, run, sim, hash, row);
    else
        sk_make_failed_row(lane->sweep, run, error.message, row);
    skein_sim_destroy(sim);
}

static void work(const skein_job *job) {
    lane own = *(const lane *)job->data;
    char row[SK_ROW_SIZE] = "";
    locale_t locale = sk_locale_enter();
    for (uint64_t run; (run = trade(own.sweep, row)) != NO_RUN;) do_run(&own, run, row);
    sk_locale_leave(locale);
}

// Small runs go one to a thread. Large ones, and those too few to go round, share the pool.
static void work_in_lanes(sk_sweep *sweep) {
    skein_pool *pool = sweep->base.pool;
    size_t threads = skein_pool_threads(pool),
           ranks = sweep->base.ranks ? sweep->base.ranks->count : 1;
    size_t lanes =
        sweep->most_agents >= LARGE_RUN
            ? 1
            : SK_MIN(threads, sk_divide_up(sweep->result.runs - sweep->result.done, ranks));
    skein_parallel_for(pool, lanes, 1, work, &(lane){sweep, lanes < threads ? pool : NULL, 0});
}

static skein_status list_inputs(sk_sweep *sweep, skein_error *error) {
    sweep->probe->desc = sweep->base;
    SKEIN_TRY(sk_sim_list_inputs(sweep->probe, error));
    for (size_t i = 0; i < sweep->factor_count; i++) {
        if (!sweep->factors[i].is_file) continue;
        SK_EACH (const char *const, path, sweep->factors[i].values)
            SKEIN_TRY(sk_sim_add_input(sweep->probe, sk_parameter_input(*path), error));
    }
    return sk_sim_add_input(sweep->probe, (sk_input){sweep->desc.design, "the design"}, error);
}

static skein_status prepare(sk_sweep *sweep, skein_error *error) {
    const skein_sweep_desc *desc = &sweep->desc;
    if (!sweep->probe) return sk_no_memory(error, "a sweep");
    if (desc->shard > desc->shards)
        return sk_fail(error, SKEIN_INVALID, "there is no shard %llu of %llu",
                       (unsigned long long)desc->shard, (unsigned long long)desc->shards);
    if (sweep->base.burn_in && sweep->base.burn_in >= desc->last_step)
        return sk_fail(error, SKEIN_INVALID,
                       "no step comes after the burn-in: raise the steps, or lower it");
    SKEIN_TRY(sk_sweep_plan(sweep, error));
    if (!desc->out && !desc->dry_run)
        return sk_fail(error, SKEIN_INVALID,
                       "a sweep needs a file for its table: give --out FILE.csv");
    if (!sk_is_root(sweep->base.ranks)) return SKEIN_OK;
    if (!sk_resize(sweep->allocator, sweep->rows, sweep->runs))
        return sk_no_memory(error, "a sweep's rows");
    SKEIN_TRY(list_inputs(sweep, error));
    if (desc->report) SKEIN_TRY(skein_page_write(desc->report, NULL, error));
    if (desc->out) SKEIN_TRY(sk_journal_open(sweep, error));
    count_rows(sweep);
    sweep->result.earlier = sweep->result.done -= sweep->result.failed;
    sweep->result.failed = 0;
    return SKEIN_OK;
}

static skein_status run_sweep(sk_sweep *sweep, skein_error *error) {
    skein_ranks *ranks = sweep->base.ranks;
    SKEIN_TRY(skein_ranks_agree(ranks, prepare(sweep, error), error));
    sk_broadcast(ranks, &sweep->result, sizeof sweep->result);
    if (sweep->desc.dry_run) return SKEIN_OK;
    pthread_t postman;
    bool serves =
        ranks && sk_is_root(ranks) && pthread_create(&postman, NULL, serve_ranks, sweep) == 0;
    if (ranks && sk_is_root(ranks) && !serves)
        serve_ranks(sweep); // with no thread to be had, it only deals
    work_in_lanes(sweep);
    if (serves) pthread_join(postman, NULL);
    if (!sk_is_root(ranks)) sk_post(ranks, 0, NULL, 0);
    if (sk_is_root(ranks) && !sweep->error.status) sk_journal_publish(sweep, &sweep->error);
    count_rows(sweep);
    sk_broadcast(ranks, &sweep->result, sizeof sweep->result);
    if (error && sweep->error.status) *error = sweep->error;
    return skein_ranks_agree(ranks, sweep->error.status, error);
}

skein_status skein_sweep(const skein_sweep_desc *given, skein_sweep_result *result,
                         skein_error *error) {
    sk_sweep sweep = {
        .lock = PTHREAD_MUTEX_INITIALIZER, .journal = -1, .allocator = &sweep.base.allocator};
    *result = sweep.result;
    SKEIN_TRY(SK_DESC_READ(sweep.desc, given, error));
    SKEIN_TRY(SK_DESC_READ(sweep.base, sweep.desc.sim, error));
    if (sweep.base.ranks && sweep.base.ranks->count == 1) sweep.base.ranks = NULL;
    sweep.base.allocator = sk_allocator_or_default(sweep.base.allocator);
    sweep.desc.replicates = SK_MAX(sweep.desc.replicates, 1);
    sweep.desc.shards = SK_MAX(sweep.desc.shards, 1);
    sweep.probe = sk_new(sweep.allocator, sizeof *sweep.probe);
    locale_t locale = sk_locale_enter();
    skein_status status = run_sweep(&sweep, error);
    sk_locale_leave(locale);
    *result = sweep.result;
    if (sweep.journal >= 0) close(sweep.journal);
    if (sweep.probe) sk_inputs_release(&sweep.probe->inputs, sweep.allocator);
    if (sweep.probe) sk_family_close(&sweep.probe->family);
    for (size_t i = 0; i < sweep.factor_count; i++)
        sk_release(sweep.allocator, sweep.factors[i].values);
    sk_release(sweep.allocator, sweep.rows);
    sk_arena_release(sweep.allocator, &sweep.memory);
    sk_delete(sweep.allocator, sweep.probe, sizeof *sweep.probe);
    pthread_mutex_destroy(&sweep.lock);
    return status;
}
