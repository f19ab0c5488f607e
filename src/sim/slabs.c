// Which rank holds which agent. The box is cut into slabs along one axis, with borders that follow
// the agents so that all hold equally many. Results do not depend on any of this; speed does.
#include "sim/sim.h"
#include "space/coordinates.h"

#include <stdatomic.h>

enum { BALANCE_EVERY = 16, BINS = 4096, SAMPLES = 1 << 16, KEPT_BYTES = 1 << 20 };

typedef struct census {
    skein_sim *sim;
    size_t stride;
    sk_range range;
    _Atomic uint64_t bins[BINS]; // relaxed: they are read after the loop
} census;

static const void *coordinates_of(const skein_sim *sim, const skein_view *view) {
    return skein_column(view, 1, sk_split_axis(sim->parts.box, sim->model->dim));
}

static void widen_range(const skein_view *view) {
    census *census = view->data;
    sk_range range =
        sk_range_of(coordinates_of(census->sim, view), census->sim->model->real_size, view->count);
    census->range =
        (sk_range){fmin(range.low, census->range.low), fmax(range.high, census->range.high)};
}

static void count_agents(const skein_view *view) {
    census *census = view->data;
    const void *xs = coordinates_of(census->sim, view);
    const double low = census->range.low, scale = BINS / (census->range.high - low);
    for (size_t row = view->index % census->stride; row < view->count; row += census->stride) {
        double bin = (sk_real_at(xs, census->sim->model->real_size, row) - low) * scale;
        atomic_fetch_add_explicit(&census->bins[(size_t)fmin(fmax(bin, 0), BINS - 1)],
                                  census->stride, memory_order_relaxed);
    }
}

static void draw_borders(census *census, const skein_ranks *ranks, double *borders) {
    double total = 0, below = 0, width = (census->range.high - census->range.low) / BINS;
    for (size_t bin = 0; bin < BINS; bin++) {
        for (unsigned i = 1; i < ranks->count; i++)
            census->bins[bin] += ((const uint64_t *)ranks->in[i].bytes)[bin];
        total += (double)census->bins[bin];
    }
    borders[0] = -HUGE_VAL;
    for (size_t i = 1, bin = 0; i < ranks->count; i++) {
        double wanted = total * (double)i / ranks->count;
        while (bin < BINS - 1 && below + (double)census->bins[bin] < wanted)
            below += (double)census->bins[bin++];
        borders[i] = census->range.low +
                     width * ((double)bin + (wanted - below) / fmax((double)census->bins[bin], 1));
    }
    borders[ranks->count] = HUGE_VAL;
}

static skein_status balance(skein_sim *sim, skein_query *agents) {
    skein_ranks *ranks = sim->desc.ranks;
    census census = {.sim = sim,
                     .stride = 1 + skein_query_count(agents) / SAMPLES,
                     .range = {HUGE_VAL, -HUGE_VAL}};
    if (!sk_resize(sk_allocator_of(sim), sim->borders, ranks->count + 1))
        return sk_no_memory(&sim->refusal, "the borders");
    SKEIN_TRY(skein_query_each(agents, widen_range, &census));
    sk_allreduce_range(ranks, &census.range.low, &census.range.high);
    SKEIN_TRY(skein_query_spread(agents, sim->parts.pool, count_agents, &census));
    ranks->out[0] = (skein_parcel){(const void *)census.bins, sizeof census.bins, false};
    if (sk_alltoall(ranks) && sk_is_root(ranks)) draw_borders(&census, ranks, sim->borders.items);
    sk_broadcast(ranks, sim->borders.items, sim->borders.count * sizeof(double));
    return SKEIN_OK;
}

static unsigned slab_of(const skein_sim *sim, double x) {
    unsigned low = 0, high = sim->desc.ranks->count;
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (sim->borders.items[middle] <= x)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void find_leavers(const skein_view *view) {
    skein_sim *sim = view->data;
    const unsigned home = sim->desc.ranks->rank;
    const double low = sim->borders.items[home], high = sim->borders.items[home + 1];
    const void *xs = coordinates_of(sim, view);
    sk_range range = sk_range_of(xs, sim->model->real_size, view->count);
    if (range.low >= low && range.high < high) return;
    sk_keys *found = sk_keys_for(sim, view);
    for (size_t row = 0; found && row < view->count; row++) {
        double x = sk_real_at(xs, sim->model->real_size, row);
        unsigned slab = x < low || x >= high ? slab_of(sim, x) : home;
        if (slab != home)
            found->items[found->count++] = (sk_keyed){slab, {view->entities[row].bits}};
    }
}

static skein_status send_leavers(skein_sim *sim, const sk_keyed *leavers, size_t count) {
    skein_ranks *ranks = sim->desc.ranks;
    sim->luggage.count = 0;
    for (const sk_keyed *leaver = leavers; leaver < leavers + count; leaver++) {
        size_t before = sim->luggage.count;
        SKEIN_TRY(sk_pack_agent(sim, sim->parts.world, (skein_entity){leaver->index}));
        SKEIN_TRY(skein_destroy(sim->parts.world, (skein_entity){leaver->index}));
        ranks->out[leaver->key].size += sim->luggage.count - before;
    }
    if (sim->luggage.capacity > KEPT_BYTES) sk_keys_release(sim); // as after the first, great move
    sk_lay_parcels(ranks, sim->luggage.items);
    bool arrived = sk_alltoall(ranks);
    if (sim->luggage.capacity > KEPT_BYTES) sk_release(sk_allocator_of(sim), sim->luggage);
    for (unsigned i = 0; arrived && i < ranks->count; i++)
        SKEIN_TRY(sk_unpack_agents(sim, ranks->in[i].bytes, ranks->in[i].size));
    return SKEIN_OK;
}

skein_status sk_migrate(skein_sim *sim) {
    skein_query *agents;
    const sk_keyed *leavers;
    size_t count;
    if (!sim->desc.ranks) return SKEIN_OK;
    SKEIN_TRY(sk_agents_query(sim, sim->parts.id, false, &agents));
    if (!sim->borders.count || skein_world_describe(sim->parts.world).step % BALANCE_EVERY == 0)
        SKEIN_TRY(balance(sim, agents));
    SKEIN_TRY(sk_keys_gather(sim, find_leavers, &leavers, &count));
    return send_leavers(sim, leavers, count);
}

skein_status sk_check_divisible(skein_sim *sim) {
    const skein_world *world = sim->parts.world;
    const skein_component_desc *desc;
    for (skein_component id = {1}; (desc = skein_component_describe(world, id)); id.id++) {
        bool refers = desc->destroy || desc->host_owned;
        for (size_t i = 0; i < desc->field_count; i++)
            refers |= desc->fields[i].type == SKEIN_ENTITY;
        if (refers)
            return skein_refuse(
                &sim->parts,
                "it cannot be split among ranks, as '%s' refers to entities or to memory",
                desc->name);
    }
    return skein_world_describe(world).entities == sk_count_here(sim, sim->parts.id)
               ? SKEIN_OK
               : skein_refuse(
                     &sim->parts,
                     "it cannot be split among ranks, as it has entities that are no agents");
}
