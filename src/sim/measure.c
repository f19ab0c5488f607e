// Metrics, their means, and the sums over agents that they are made of.
#include "sim/sim.h"

skein_status sk_agents_query(skein_sim *sim, skein_component component, bool optional,
                             skein_query **query) {
    const skein_parts *parts = &sim->parts;
    size_t slot = 2 * (size_t)SK_MIN(component.id, SKEIN_MAX_COMPONENTS + 1) + optional;
    if (slot >= sim->queries.count && !sk_resize(sk_allocator_of(sim), sim->queries, slot + 1))
        return sk_no_memory(&sim->refusal, "a query");
    skein_query_desc *desc = SKEIN_QUERY({parts->id}, {parts->position}, {parts->velocity});
    desc->terms[sk_component_term(sim)] =
        (skein_term){component, optional ? SKEIN_OPTIONAL : SKEIN_READ};
    if (!sim->queries.items[slot])
        SKEIN_TRY(skein_query_create(parts->world, desc, &sim->queries.items[slot]));
    *query = sim->queries.items[slot];
    return SKEIN_OK;
}

size_t sk_count_here(skein_sim *sim, skein_component component) {
    skein_query *query;
    return sk_agents_query(sim, component, false, &query) == SKEIN_OK ? skein_query_count(query)
                                                                      : 0;
}

// These calls make queries and meet other ranks, which a system on any thread cannot. The step
// fails.
static bool is_in_step(skein_sim *sim) {
    if (sim->stepping) sim->counted_in_step = true;
    return sim->stepping;
}

size_t skein_count(const skein_parts *parts, skein_component component) {
    skein_sim *sim = parts->sim;
    return is_in_step(sim) ? 0 : sk_allreduce_sum(sim->desc.ranks, sk_count_here(sim, component));
}

double sk_check_shared(skein_sim *sim, const char *name, double value) {
    skein_error error;
    if (!sk_all_equal(sim->desc.ranks, &value, sizeof value))
        skein_ranks_agree(sim->desc.ranks,
                          sk_fail(&error, SKEIN_INVALID,
                                  "%s cannot be split among ranks, as they differ on '%s': it must "
                                  "come from skein_sum, skein_count and resources",
                                  sim->model->name, name),
                          &error);
    return value;
}

static double read_metric(skein_sim *sim, size_t index) {
    const skein_metric *metric = &sim->model->metrics[index];
    return sk_check_shared(sim, metric->name, metric->measure(&sim->parts));
}

typedef struct summing {
    skein_sim *sim;
    double (*value)(const skein_view *view, size_t row);
    void *data;
} summing;

static skein_tally *tallies_of(const skein_view *view) {
    return ((const summing *)view->data)->sim->tallies + (size_t)view->worker * SK_TALLIES;
}

// The totals are NaN if the agents cannot be visited.
static void add_up(summing *summing, skein_component component, skein_view_fn *add,
                   skein_total totals[SK_TALLIES]) {
    skein_sim *sim = summing->sim;
    skein_query *query;
    for (size_t i = 0; i < SK_TALLIES; i++) totals[i] = (skein_total){NAN, NAN, NAN, 0};
    if (is_in_step(sim)) return;
    bool done = sk_agents_query(sim, component, false, &query) == SKEIN_OK &&
                skein_query_spread(query, sim->parts.pool, add, summing) == SKEIN_OK;
    for (size_t i = 0; i < SK_TALLIES; i++) {
        skein_total total = sk_tallies_total(sim->tallies + i, skein_pool_seats(sim->parts.pool),
                                             SK_TALLIES, sim->desc.ranks);
        if (done) totals[i] = total;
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

// In fixed point, where a view's sum is exact and its loop vectorises. Adding 6144 rounds a number
// between -1 and 1 to a multiple of 2^-40, and 1,024 of those add up to a double without rounding.
SKEIN_INLINE void add_headings_as(const skein_view *view, size_t dim, size_t real_size) {
    const double lift = 6144;
    const void *columns[] = {skein_column(view, 2, 0), skein_column(view, 2, 1),
                             skein_column(view, 2, dim - 1)};
    int64_t sums[3] = {0};
    for (size_t row = 0, count = view->count; row < count; row++) {
        double v[3] = {0}, square = 0;
        for (size_t i = 0; i < dim; i++) {
            v[i] = real_size == sizeof(float) ? ((const float *)columns[i])[row]
                                              : ((const double *)columns[i])[row];
            square += v[i] * v[i];
        }
        double scale = 1 / sqrt(square > 1e-300 ? square : 1e-300);
        for (size_t i = 0; i < dim; i++) {
            double unit = fabs(v[i] * scale) < 2 ? v[i] * scale : 0; // or it is not finite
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
    return total->count ? total->sum / (double)total->count : (double)NAN;
}

void sk_measure(skein_sim *sim) {
    for (size_t i = 0; !sim->measured && i < sim->model->metric_count; i++)
        sim->readings[i] = read_metric(sim, i);
    sim->measured = true;
}

void sk_average(skein_sim *sim) {
    sk_measure(sim);
    for (size_t i = 0; i < sim->model->metric_count; i++) {
        sk_moments *moments = skein_resource(sim->parts.world, sim->moments[i]);
        double value = sim->readings[i], square = value * value;
        if (isnan(value)) continue;
        skein_tally_add(&moments->first, value);
        skein_tally_add(&moments->second, square);
        skein_tally_add(&moments->fourth, square * square);
    }
}

static double mean_of(const skein_tally *tally) {
    return tally->count ? skein_tally_total(tally).sum / (double)tally->count : (double)NAN;
}

skein_reading skein_sim_metric(skein_sim *sim, size_t index) {
    if (index >= sim->model->metric_count) return (skein_reading){0};
    const skein_metric *metric = &sim->model->metrics[index];
    const sk_moments *moments = skein_resource(sim->parts.world, sim->moments[index]);
    double mean = mean_of(&moments->first), second = mean_of(&moments->second),
           variance = second - mean * mean;
    return (skein_reading){metric->name,
                           metric->meaning ? metric->meaning : "",
                           read_metric(sim, index),
                           moments->first.count,
                           mean,
                           variance < 0 ? 0 : variance,
                           second,
                           mean_of(&moments->fourth)};
}
