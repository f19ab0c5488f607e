// The system that computes placements from transforms. It first places every entity as if it were a
// root, and then multiplies by the ancestors' placements one depth at a time, each in parallel.
#include "ecs/value.h"
#include "sched/schedule.h"

#include <skein/scene.h>

enum { GRAIN = 512 };

typedef struct descendant {
    uint32_t index;    // of an entity
    uint32_t ancestor; // 1 + the index of its nearest ancestor with a placement; or 0
} descendant;

typedef struct transforms {
    skein_world *world;
    skein_transforms components;
    skein_query *query;               // of all entities with both components
    SK_ARRAY(descendant) descendants; // all entities with a parent, by depth
    SK_ARRAY(size_t) level_ends;      // where each depth ends among them
    uint64_t hierarchy_version;       // the world's, when they were listed
    uint64_t version;                 // likewise
    const descendant *level;          // the first at the depth that is being placed
} transforms;

static const skein_placement identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

// Scales, then rotates by the quaternion, then moves.
static skein_placement matrix_of(skein_transform t) {
    float x = t.qx;
    float y = t.qy;
    float z = t.qz;
    float w = t.qw;
    return (skein_placement){{
        {(1 - 2 * (y * y + z * z)) * t.sx, 2 * (x * y - z * w) * t.sy, 2 * (x * z + y * w) * t.sz,
         t.x},
        {2 * (x * y + z * w) * t.sx, (1 - 2 * (x * x + z * z)) * t.sy, 2 * (y * z - x * w) * t.sz,
         t.y},
        {2 * (x * z - y * w) * t.sx, 2 * (y * z + x * w) * t.sy, (1 - 2 * (x * x + y * y)) * t.sz,
         t.z},
    }};
}

static skein_placement product(const skein_placement *parent, skein_placement own) {
    skein_placement result;
    for (int i = 0; i < 3; i++) {
        const float *row = parent->matrix[i];
        for (int j = 0; j < 4; j++)
            result.matrix[i][j] =
                row[0] * own.matrix[0][j] + row[1] * own.matrix[1][j] + row[2] * own.matrix[2][j];
        result.matrix[i][3] += row[3];
    }
    return result;
}

static void place_as_roots(const skein_view *view) {
    skein_placement *placements = skein_column(view, 1, 0);
    for (size_t row = 0; row < view->count; row++) {
        float fields[sizeof(skein_transform) / sizeof(float)];
        for (size_t i = 0; i < SK_COUNT(fields); i++)
            fields[i] = ((const float *)skein_column(view, 0, i))[row];
        skein_transform transform;
        memcpy(&transform, fields, sizeof transform);
        placements[row] = matrix_of(transform);
    }
}

static skein_placement *placement_of(const transforms *state, uint32_t index) {
    sk_place place = sk_place_of(state->world, index, state->components.placement.id);
    return place.table ? sk_field_at(place, 0) : NULL;
}

static bool has_transform(const transforms *state, uint32_t index) {
    return sk_place_of(state->world, index, state->components.transform.id).table != NULL;
}

static void place_level(const skein_job *job) {
    const transforms *state = job->data;
    for (size_t i = job->begin; i < job->end; i++) {
        descendant entity = state->level[i];
        if (!entity.ancestor) continue;
        skein_placement *own = placement_of(state, entity.index);
        if (!own || !has_transform(state, entity.index)) continue;
        const skein_placement *above = placement_of(state, entity.ancestor - 1);
        SK_ASSERT(above);
        *own = product(above, *own);
    }
}

// These two give false when memory runs out.
static bool list_children(transforms *state, descendant parent) {
    const sk_node *nodes = state->world->store.nodes.items;
    uint32_t first = nodes[parent.index].first_child; // nodes link by 1 + an index
    if (!first) return true;
    uint32_t ancestor = placement_of(state, parent.index) ? parent.index + 1 : parent.ancestor;
    for (uint32_t child = first; child; child = nodes[child - 1].next)
        if (!sk_push(&state->world->allocator, state->descendants,
                     (descendant){child - 1, ancestor}))
            return false;
    return true;
}

// A breadth-first walk from the roots.
static bool list_levels(transforms *state) {
    const skein_world *world = state->world;
    state->descendants.count = 0;
    state->level_ends.count = 0;
    for (uint32_t index = 0; index < world->store.nodes.count; index++) {
        bool is_root = !world->store.nodes.items[index].parent;
        if (is_root && !list_children(state, (descendant){index, 0})) return false;
    }
    size_t begin = 0;
    while (begin < state->descendants.count) {
        size_t end = state->descendants.count;
        if (!sk_push(&world->allocator, state->level_ends, end)) return false;
        for (size_t i = begin; i < end; i++)
            if (!list_children(state, state->descendants.items[i])) return false;
        begin = end;
    }
    state->hierarchy_version = world->hierarchy_version;
    state->version = world->version;
    return true;
}

static void update(const skein_view *view) {
    transforms *state = view->data;
    sk_workers workers = sk_workers_of(view);
    bool outdated = state->hierarchy_version != view->world->hierarchy_version ||
                    state->version != view->world->version;
    if (outdated && !list_levels(state)) {
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for the hierarchy's levels");
        return;
    }
    skein_query_spread(state->query, workers.pool, place_as_roots, NULL);
    size_t begin = 0;
    SK_EACH (const size_t, end, state->level_ends) {
        state->level = state->descendants.items + begin;
        sk_loop(workers, "level", *end - begin, GRAIN, place_level, state);
        begin = *end;
    }
}

static void finalize(const skein_view *view) {
    transforms *state = view->data;
    skein_query_destroy(state->query);
    sk_release(&view->world->allocator, state->descendants);
    sk_release(&view->world->allocator, state->level_ends);
}

// Another schedule on this world may have registered the component already.
static skein_status find_or_register(skein_world *world, skein_component_desc *desc,
                                     const char *name, skein_component *component) {
    desc->name = name;
    *component = skein_component_find(world, name);
    const skein_component_desc *found = skein_component_describe(world, *component);
    if (found && found->value_size == desc->value_size && found->field_count == desc->field_count)
        return SKEIN_OK;
    return skein_component_register(world, desc, component);
}

skein_status skein_transforms_add(skein_schedule *schedule, int phase,
                                  skein_transforms *components) {
    skein_world *world = schedule->world;
    const skein_transform unchanged = {.qw = 1, .sx = 1, .sy = 1, .sz = 1};
    const skein_field matrix = {"matrix", SKEIN_F32, 0, sizeof identity};
    SKEIN_TRY(find_or_register(
        world,
        SKEIN_DESC(component, SKEIN_STRUCT(skein_transform, x, y, z, qx, qy, qz, qw, sx, sy, sz),
                   .defaults = &unchanged),
        "Transform", &components->transform));
    SKEIN_TRY(
        find_or_register(world,
                         SKEIN_DESC(component, SKEIN_WHOLE(skein_placement), .fields = &matrix,
                                    .field_count = 1, .defaults = &identity),
                         "Placement", &components->placement));
    transforms state = {.world = world, .components = *components};
    SKEIN_TRY(skein_query_create(
        world,
        SKEIN_QUERY({components->transform, SKEIN_READ}, {components->placement, SKEIN_WRITE}),
        &state.query));
    skein_status status = skein_system_add(
        schedule, SKEIN_DESC(system, .name = "transforms", .update = update, .finalize = finalize,
                             .data = &state, .data_size = sizeof state, .queries = {state.query},
                             .others = {components->placement}, .phase = phase));
    if (status != SKEIN_OK) skein_query_destroy(state.query);
    return status;
}
