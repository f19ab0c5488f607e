// Parallel reductions. The range is halved until a piece is one grain, and results are combined in
// that same tree, so they do not depend on which threads ran the pieces.
#include "base/error.h"
#include "jobs/pool.h"

enum { DEFAULT_LEAVES = 1024 };

typedef struct subtree {
    const skein_fold_desc *fold;
    size_t begin;
    size_t end;
    void *result;
} subtree;

static void fold_leaf(const skein_job *job, const subtree *leaf) {
    memset(leaf->result, 0, leaf->fold->result_size);
    leaf->fold->run(&(skein_job){.pool = job->pool,
                                 .data = leaf->fold->data,
                                 .begin = leaf->begin,
                                 .end = leaf->end,
                                 .result = leaf->result,
                                 .worker = job->worker});
}

static void fold_subtree(const skein_job *job) {
    const subtree *whole = job->data;
    const skein_fold_desc *fold = whole->fold;
    size_t leaves = sk_divide_up(whole->end - whole->begin, fold->grain);
    if (leaves <= 1) {
        fold_leaf(job, whole);
        return;
    }
    _Alignas(SK_LINE) char right_result[SKEIN_MAX_RESULT];
    size_t middle = whole->begin + leaves / 2 * fold->grain;
    SK_ASSERT(whole->begin < middle && middle < whole->end);
    subtree left = {fold, whole->begin, middle, whole->result};
    subtree right = {fold, middle, whole->end, right_result};
    skein_group group = {0};
    skein_spawn(job->pool, &group, fold_subtree, &right);
    skein_job left_job = {.pool = job->pool, .data = &left};
    if (job->pool)
        sk_worker_call(&job->pool->workers[job->worker], fold_subtree, &left_job);
    else
        fold_subtree(&left_job);
    skein_wait(job->pool, &group);
    fold->combine(whole->result, right_result, fold->data);
}

skein_status skein_parallel_fold(skein_pool *pool, const skein_fold_desc *given, void *result,
                                 skein_error *error) {
    skein_fold_desc fold;
    SKEIN_TRY(SK_DESC_READ(fold, given, error));
    if (!fold.run || !fold.combine)
        return sk_fail(error, SKEIN_INVALID, "a fold needs both `run` and `combine`");
    if (fold.result_size > SKEIN_MAX_RESULT)
        return sk_fail(error, SKEIN_LIMIT, "a fold's result has at most %d bytes, not %zu",
                       SKEIN_MAX_RESULT, fold.result_size);
    if (!fold.grain) fold.grain = SK_MAX(sk_divide_up(fold.count, DEFAULT_LEAVES), 1);
    subtree root = {&fold, 0, fold.count, result};
    // A loop of one item runs the root as a job on the calling thread.
    skein_parallel_for(pool, 1, 1, fold_subtree, &root);
    return SKEIN_OK;
}
