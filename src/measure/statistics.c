// Computing the statistics. Sums are exact, so the order of the agents does not enter them.
#include "measure/statistics.h"
#include "measure/mean.h"

#include <math.h>

const sk_statistic_info sk_statistics[SK_STATISTICS] = {
    [SK_AGENT_COUNT] = {"agents", "how many there are"},
    [SK_SPEED] = {"speed", "the mean length of their velocities"},
    [SK_POLARIZATION] = {"polarization", "the length of the mean unit heading"},
    [SK_ROTATION] = {"rotation", "the length of the mean unit angular momentum about the centroid"},
    [SK_NEAREST_DISTANCE] = {"nearest_distance", "the mean distance to the nearest other agent"},
    [SK_CLUSTERS] = {"clusters",
                     "the groups of agents that are linked, directly or through others"},
    [SK_LARGEST_CLUSTER] = {"largest_cluster", "the agents in the largest such group"},
};

static double length_of(const double vector[3]) {
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

// False if the vector has no direction; `unit` is then 0.
static bool normalize(const double vector[3], double unit[3]) {
    double length = length_of(vector);
    bool has_direction = length > 0 && isfinite(length);
    for (size_t axis = 0; axis < 3; axis++) unit[axis] = has_direction ? vector[axis] / length : 0;
    return has_direction;
}

// The length of the mean of vectors that are at most 1 long.
static double mean_length(const skein_tally tallies[3]) {
    const double mean[3] = {sk_tally_mean(&tallies[0]), sk_tally_mean(&tallies[1]),
                            sk_tally_mean(&tallies[2])};
    double length = length_of(mean);
    return length > 1 ? 1 : length; // by rounding
}

sk_body sk_body_moving(const double position[3], const double velocity[3]) {
    sk_body body = {.speed = length_of(velocity)};
    memcpy(body.position, position, sizeof body.position);
    memcpy(body.direction, velocity, sizeof body.direction);
    return body;
}

// ---- Motion ----

static double mean_speed(const sk_group *group) {
    skein_tally speeds = {0};
    for (size_t i = 0; i < group->count; i++)
        if (!isnan(group->bodies[i].speed)) skein_tally_add(&speeds, group->bodies[i].speed);
    return sk_tally_mean(&speeds);
}

static double polarization(const sk_group *group) {
    skein_tally headings[3] = {0};
    for (size_t i = 0; i < group->count; i++) {
        double heading[3];
        if (!normalize(group->bodies[i].direction, heading)) continue;
        for (size_t axis = 0; axis < 3; axis++) skein_tally_add(&headings[axis], heading[axis]);
    }
    return mean_length(headings);
}

static void find_centroid(const sk_group *group, double centroid[3]) {
    for (size_t axis = 0; axis < 3; axis++) {
        skein_tally coordinates = {0};
        for (size_t i = 0; i < group->count; i++)
            skein_tally_add(&coordinates, group->bodies[i].position[axis]);
        centroid[axis] = sk_tally_mean(&coordinates);
    }
}

static double rotation(const sk_group *group) {
    double centroid[3];
    find_centroid(group, centroid);
    skein_tally momenta[3] = {0};
    for (size_t i = 0; i < group->count; i++) {
        double heading[3];
        if (!normalize(group->bodies[i].direction, heading)) continue;
        double offset[3];
        for (size_t axis = 0; axis < 3; axis++)
            offset[axis] = group->bodies[i].position[axis] - centroid[axis];
        normalize(offset, offset);
        for (size_t axis = 0; axis < 3; axis++) {
            size_t next = (axis + 1) % 3;
            size_t last = (axis + 2) % 3;
            skein_tally_add(&momenta[axis],
                            offset[next] * heading[last] - offset[last] * heading[next]);
        }
    }
    return mean_length(momenta);
}

// ---- Distances. An agent's id in the index is its place in the group. ----

static skein_status fill_index(const sk_group *group, skein_index *index, skein_error *error) {
    size_t dim = group->space.dim;
    size_t size = group->count * dim * sizeof(double);
    double *coordinates = sk_new(&group->space.allocator, size);
    if (!coordinates) return sk_no_memory(error, "the agents' positions");
    for (size_t i = 0; i < group->count; i++)
        memcpy(&coordinates[i * dim], group->bodies[i].position, dim * sizeof(double));
    skein_status status = skein_index_fill(index, coordinates, NULL, group->count, error);
    sk_delete(&group->space.allocator, coordinates, size);
    return status;
}

static skein_status mean_nearest_distance(skein_index *index, double *mean, skein_error *error) {
    const skein_neighbor_lists *lists;
    SKEIN_TRY(skein_index_lists(index, HUGE_VAL, 1, &lists, error));
    skein_tally distances = {0};
    for (size_t i = 0; i < lists->starts[lists->count]; i++)
        skein_tally_add(&distances, sqrt(lists->distances2[i]));
    *mean = sk_tally_mean(&distances);
    return SKEIN_OK;
}

// A breadth-first search. It asks for one agent's neighbours at a time, as the lists of all agents
// would take quadratic memory where the link is long.
typedef struct cluster_search {
    const sk_group *group;
    const skein_index *index;
    SK_ARRAY(bool) is_reached;
    SK_ARRAY(size_t) reached; // cluster after cluster
    SK_ARRAY(skein_neighbor) neighbors;
} cluster_search;

static void reach(cluster_search *search, size_t agent) {
    if (search->is_reached.items[agent]) return;
    search->is_reached.items[agent] = true;
    search->reached.items[search->reached.count++] = agent;
}

// Returns the size of the agent's cluster.
static size_t reach_cluster(cluster_search *search, size_t first_agent) {
    const sk_group *group = search->group;
    size_t start = search->reached.count;
    reach(search, first_agent);
    for (size_t next = start; next < search->reached.count; next++) {
        if (search->reached.count == group->count) break;
        const double *position = group->bodies[search->reached.items[next]].position;
        size_t count = skein_index_within(search->index, position, group->link,
                                          search->neighbors.items, group->count);
        for (size_t i = 0; i < count; i++) reach(search, search->neighbors.items[i].id);
    }
    return search->reached.count - start;
}

static skein_status count_clusters(const sk_group *group, const skein_index *index,
                                   double values[SK_STATISTICS], skein_error *error) {
    const skein_allocator *allocator = &group->space.allocator;
    cluster_search search = {group, index};
    bool ok = sk_resize(allocator, search.is_reached, group->count) &&
              sk_reserve(allocator, search.reached, group->count) &&
              sk_reserve(allocator, search.neighbors, group->count);
    for (size_t agent = 0; ok && agent < group->count; agent++) {
        if (search.is_reached.items[agent]) continue;
        double size = (double)reach_cluster(&search, agent);
        values[SK_CLUSTERS]++;
        values[SK_LARGEST_CLUSTER] = fmax(values[SK_LARGEST_CLUSTER], size);
    }
    sk_release(allocator, search.is_reached);
    sk_release(allocator, search.reached);
    sk_release(allocator, search.neighbors);
    return ok ? SKEIN_OK : sk_no_memory(error, "clusters");
}

static skein_status measure_distances(const sk_group *group, unsigned wanted,
                                      double values[SK_STATISTICS], skein_error *error) {
    skein_index *index;
    SKEIN_TRY(skein_index_create(&group->space, &index, error));
    skein_status status = fill_index(group, index, error);
    if (status == SKEIN_OK && wanted & 1 << SK_NEAREST_DISTANCE)
        status = mean_nearest_distance(index, &values[SK_NEAREST_DISTANCE], error);
    if (status == SKEIN_OK && wanted & SK_NEED_LINK)
        status = count_clusters(group, index, values, error);
    skein_index_destroy(index);
    return status;
}

skein_status sk_group_measure(const sk_group *group, unsigned wanted, double values[SK_STATISTICS],
                              skein_error *error) {
    values[SK_AGENT_COUNT] = (double)group->count;
    values[SK_SPEED] = wanted & 1 << SK_SPEED ? mean_speed(group) : (double)NAN;
    values[SK_POLARIZATION] = wanted & 1 << SK_POLARIZATION ? polarization(group) : (double)NAN;
    values[SK_ROTATION] = wanted & 1 << SK_ROTATION ? rotation(group) : (double)NAN;
    values[SK_NEAREST_DISTANCE] = NAN;
    values[SK_CLUSTERS] = 0;
    values[SK_LARGEST_CLUSTER] = 0;
    bool needs_index = group->count > 0 && wanted & (1 << SK_NEAREST_DISTANCE | SK_NEED_LINK);
    return needs_index ? measure_distances(group, wanted, values, error) : SKEIN_OK;
}
