// A model whose agents take a census of their links.
#include <skein/model.h>

typedef struct {
    skein_file edges;
    int32_t graph, mean_degree;
    double rewiring;
    skein_component kind, id;
} options;

typedef struct {
    double degree, ids, weights;
} Census;

static void count_links(const skein_view *view, size_t row, skein_links walk) {
    const options *options = view->data;
    bool is_source = walk.source.bits;
    while (skein_links_next(view->world, &walk)) {
        skein_entity other = is_source ? walk.target : walk.source;
        SKEIN_WRITES(view, Census, degree)[row] += 1;
        SKEIN_WRITES(view, Census, ids)
        [row] += (double)*(const uint64_t *)skein_peek(view->world, other, options->id, 0);
        SKEIN_WRITES(view, Census, weights)[row] += *(const float *)walk.value;
    }
}

static void count(const skein_view *view) {
    const skein_component kind = ((const options *)view->data)->kind;
    for (size_t row = 0; row < view->count; row++) {
        count_links(view, row, (skein_links){.kind = kind, .source = view->entities[row]});
        count_links(view, row, (skein_links){.kind = kind, .target = view->entities[row]});
    }
}

static skein_status setup(const skein_parts *sim) {
    options *o = sim->data;
    o->id = sim->id;
    skein_component census;
    SKEIN_TRY(skein_network_add(
        sim,
        SKEIN_DESC(network, .name = "Edge", .file = &o->edges, .weighted = true, .graph = o->graph,
                   .degree = (size_t)o->mean_degree, .rewiring = o->rewiring),
        &o->kind));
    SKEIN_TRY(skein_component_register(sim->world, SKEIN_COMPONENT(Census, degree, ids, weights),
                                       &census));
    SKEIN_TRY(skein_species_add(
        sim, SKEIN_DESC(species, .count = sim->agents, .components = {census}), NULL));
    return skein_system_add(sim->schedule, SKEIN_DESC(system, .name = "count", .update = count,
                                                      .data = o, .terms = {{census, SKEIN_WRITE}},
                                                      .others = {o->kind, sim->id}));
}

// clang-format off
SKEIN_MODEL(
    .name = "networker", .agents = 100, .setup = setup,
    SKEIN_PARAMETERS(options,
        SKEIN_FILE(options, edges, "edge list", ""),
        SKEIN_PARAMETER(options, graph, 0, 0, 2, ""),
        SKEIN_PARAMETER(options, mean_degree, 2, 0, 100, ""),
        SKEIN_PARAMETER(options, rewiring, 0, 0, 1, "")));
