// Reusable graphs of jobs.
#include "base/error.h"
#include "jobs/pool.h"

#define NO_EDGE SIZE_MAX

typedef struct node {
    skein_graph *graph;
    skein_job_fn *run;
    void *data;
    bool on_caller;
    size_t needs;      // how many nodes it comes after
    size_t first_edge; // to the nodes that come after it
    skein_group unmet; // those of `needs` that are unfinished in this run
} node;

typedef struct edge {
    size_t to, next;
} edge;

struct skein_graph {
    skein_pool *pool;
    skein_allocator allocator;
    SK_ARRAY(node) nodes;
    SK_ARRAY(edge) edges;
    skein_group running;
};

skein_status skein_graph_create(skein_pool *pool, skein_graph **made, skein_error *error) {
    skein_allocator allocator = skein_pool_allocator(pool);
    *made = sk_new(&allocator, sizeof **made);
    if (!*made) return sk_no_memory(error, "a graph");
    **made = (skein_graph){.pool = pool, .allocator = allocator};
    return SKEIN_OK;
}

void skein_graph_destroy(skein_graph *graph) {
    if (!graph) return;
    skein_allocator allocator = graph->allocator;
    sk_release(&allocator, graph->nodes);
    sk_release(&allocator, graph->edges);
    sk_delete(&allocator, graph, sizeof *graph);
}

skein_status skein_graph_add(skein_graph *graph, const skein_node_desc *given, skein_error *error) {
    skein_node_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, error));
    size_t index = graph->nodes.count;
    if (!desc.run) return sk_fail(error, SKEIN_INVALID, "node %zu has no function", index);
    for (size_t i = 0; i < desc.after_count; i++)
        if (desc.after[i] >= index)
            return sk_fail(error, SKEIN_INVALID,
                           "node %zu comes after node %zu, which is not an earlier one", index,
                           desc.after[i]);
    if (!sk_reserve(&graph->allocator, graph->edges, graph->edges.count + desc.after_count) ||
        !sk_push(
            &graph->allocator, graph->nodes,
            (node){graph, desc.run, desc.data, desc.on_caller, desc.after_count, NO_EDGE, {0}}))
        return sk_no_memory(error, "a job graph");
    for (size_t i = 0; i < desc.after_count; i++) {
        node *before = &graph->nodes.items[desc.after[i]];
        graph->edges.items[graph->edges.count] = (edge){index, before->first_edge};
        before->first_edge = graph->edges.count++;
    }
    return SKEIN_OK;
}

static skein_job_fn run_chain;

// Spawns the nodes that `done` makes ready, but for one, which it returns to be run in place.
static node *release_successors(sk_seat *seat, const node *done) {
    skein_graph *graph = done->graph;
    node *kept = NULL;
    for (size_t e = done->first_edge; e != NO_EDGE; e = graph->edges.items[e].next) {
        node *next = &graph->nodes.items[graph->edges.items[e].to];
        if (next->on_caller) {
            sk_group_finish_one(graph->pool, &next->unmet);
        } else if (atomic_fetch_sub(sk_group_state(&next->unmet), 1) == 1) { // orders all `needs`
            if (kept) sk_seat_spawn(seat, &graph->running, run_chain, kept);
            kept = next;
        }
    }
    return kept;
}

static node *run_node(sk_seat *seat, const node *node) {
    sk_seat_call(seat, node->run, &(skein_job){.pool = seat->pool, .data = node->data});
    return release_successors(seat, node);
}

static void run_chain(const skein_job *job) {
    sk_seat *seat = &job->pool->seats[job->worker];
    for (const node *next = job->data; next;) next = run_node(seat, next);
}

void skein_graph_run(skein_graph *graph) {
    skein_pool *pool = graph->pool;
    if (!pool) {
        SK_EACH (node, each, graph->nodes) each->run(&(skein_job){.data = each->data});
        return;
    }
    bool borrowed;
    sk_seat *seat = sk_seat_enter(pool, &borrowed);
    SK_EACH (node, each, graph->nodes) each->unmet.state = each->needs;
    SK_EACH (node, each, graph->nodes)
        if (!each->needs && !each->on_caller) sk_seat_spawn(seat, &graph->running, run_chain, each);
    SK_EACH (node, each, graph->nodes) {
        if (!each->on_caller) continue;
        sk_seat_wait(seat, &each->unmet);
        node *next = run_node(seat, each);
        if (next) sk_seat_spawn(seat, &graph->running, run_chain, next);
    }
    sk_seat_wait(seat, &graph->running);
    sk_seat_leave(seat, borrowed);
}
