// Counts and sums over the agents, of which metrics are made.
#include "sim/sim.h"

skein_status sk_agents_query(skein_sim *sim, skein_component component, bool optional,
                             skein_query **query) {
    const skein_parts *parts = &sim->parts;
    size_t slot = 2 * (size_t)SK_MIN(component.id, SKEIN_MAX_COMPONENTS + 1) + optional;
    if (slot >= sim->queries.count && !sk_resize(sk_allocator_of(sim), sim->queries, slot + 1))
        return sk_sim_no_memory(sim, "a query");
    if (!sim->queries.items[slot]) {
        skein_query_desc *desc = SKEIN_QUERY({parts->id}, {parts->position}, {parts->velocity});
        if (component.id)
            desc->terms[sk_component_term(sim)] =
                (skein_term){component, optional ? SKEIN_OPTIONAL : SKEIN_READ};
        SKEIN_TRY(skein_query_create(parts->world, desc, &sim->queries.items[slot]));
    }
    *query = sim->queries.items[slot];
    return SKEIN_OK;
}

// Counts and sums make queries and exchange with other ranks, which a system on any thread cannot.
// One that tries fails the step.
static bool is_called_by_system(skein_sim *sim) {
    if (sim->stepping) sim->counted_in_step = true;
    return sim->stepping;
}

size_t sk_count_here(skein_sim *sim, skein_component component) {
    skein_query *query = NULL;
    if (!sk_succeeds(sim, sk_agents_query(sim, component, false, &query))) return 0;
    return skein_query_count(query);
}

size_t skein_count(const skein_parts *parts, skein_component component) {
    skein_sim *sim = parts->sim;
    if (is_called_by_system(sim)) return 0;
    return sk_allreduce_sum(sim->desc.ranks, sk_count_here(sim, component));
}

typedef struct summing {
    skein_sim *sim;
    double (*value)(const skein_view *view, size_t row);
    void *data;
} summing;

static skein_tally *tallies_of(const skein_view *view) {
    return ((const summing *)view->data)->sim->tallies + (size_t)view->worker * SK_TALLIES;
}

// Has `add` fill the workers' tallies, and totals each of those. After a failure they are NaN.
static void add_up(summing *summing, skein_component component, skein_view_fn *add,
                   skein_total totals[SK_TALLIES]) {
    skein_sim *sim = summing->sim;
    for (size_t i = 0; i < SK_TALLIES; i++) totals[i] = (skein_total){NAN, NAN, NAN, 0};
    if (is_called_by_system(sim)) return;
    skein_query *query = NULL;
    bool visited = sk_succeeds(sim, sk_agents_query(sim, component, false, &query)) &&
                   sk_succeeds(sim, skein_query_spread(query, sim->parts.pool, add, summing));
    for (size_t i = 0; i < SK_TALLIES; i++) {
        skein_total total = sk_tallies_total(sim->tallies + i, skein_pool_seats(sim->parts.pool),
                                             SK_TALLIES, sim->desc.ranks);
        if (visited) totals[i] = total;
    }
}

static void add_values(const skein_view *view) {
    const summing *summing = view->data;
    skein_view users = *view;
    users.data = summing->data;
    for (size_t row = 0; row < view->count; row++)
        skein_tally_add(tallies_of(view), summing->value(&users, row));
}

skein_total skein_sum(const skein_parts *parts, skein_component component,
                      double (*value)(const skein_view *, size_t), void *data) {
    skein_total totals[SK_TALLIES];
    add_up(&(summing){parts->sim, value, data}, component, add_values, totals);
    return totals[0];
}

// ---- Ready-made metrics ----

// Adds each component of the unit headings to its own tally.
//
// In fixed point, where a view's sum is exact and its loop vectorises. Adding 6144 rounds a number
// between -1 and 1 to a multiple of 2^-40, and 1,024 of those add up to a double without rounding.
SKEIN_INLINE void add_headings_as(const skein_view *view, size_t dim, size_t real_size) {
    const double lift = 6144;
    const void *columns[] = {skein_column(view, 2, 0), skein_column(view, 2, 1),
                             skein_column(view, 2, dim - 1)};
    int64_t sums[3] = {0};
    for (size_t row = 0, count = view->count; row < count; row++) {
        double v[3] = {0};
        double square = 0;
        for (size_t i = 0; i < dim; i++) {
            v[i] = real_size == sizeof(float) ? ((const float *)columns[i])[row]
                                              : ((const double *)columns[i])[row];
            square += v[i] * v[i];
        }
        double scale = 1 / sqrt(square > 1e-300 ? square : 1e-300);
        for (size_t i = 0; i < dim; i++) {
            double unit = fabs(v[i] * scale) < 2 ? v[i] * scale : 0; // 0 if not finite
            sums[i] += (int64_t)(skein_bits_of(unit + lift) - skein_bits_of(lift));
        }
    }
    for (size_t i = 0; i < dim; i++)
        skein_tally_add(&tallies_of(view)[i], (double)sums[i] * 0x1p-40);
}

SKEIN_VECTORIZED(add_headings, view) {
    const skein_model *model = ((const summing *)view->data)->sim->model;
    if (model->dim == 2 && model->real_size == sizeof(float))
        add_headings_as(view, 2, sizeof(float));
    else if (model->dim == 2)
        add_headings_as(view, 2, sizeof(double));
    else if (model->real_size == sizeof(float))
        add_headings_as(view, 3, sizeof(float));
    else
        add_headings_as(view, 3, sizeof(double));
}

double skein_polarization(const skein_parts *parts) {
    if (!parts->velocity.id) return NAN;
    skein_total totals[SK_TALLIES];
    add_up(&(summing){.sim = parts->sim}, parts->id, add_headings, totals);
    double square = 0;
    for (size_t i = 0; i < SK_TALLIES; i++) square += totals[i].sum * totals[i].sum;
    double length = sqrt(square) / (double)skein_count(parts, parts->id);
    return length > 1 ? 1 : length; // by rounding
}

double skein_mean_neighbors(const skein_parts *parts) {
    const skein_total *total = skein_resource(parts->world, parts->neighbors);
    return total && total->count ? total->sum / (double)total->count : (double)NAN;
}
