// Setting up a neighbour search, and running it.
#include "space/search.h"

#include <float.h>
#include <stdio.h>

enum { RESORT_EVERY = 16 };

// For the nearest, strips are as wide as a square or cube that holds that many on average.
static double strip_width(const sk_search *search, size_t agents) {
    const skein_search_desc *desc = &search->desc;
    double width = desc->radius;
    if (desc->nearest && desc->box.boundary != SKEIN_OPEN) {
        double volume = (double)desc->nearest / (double)(agents + 1);
        for (size_t i = 0; i < desc->rule->dim; i++) volume *= desc->box.size[i];
        width = skein_exp(skein_log(volume) / (double)desc->rule->dim) * 0.75;
    }
    return (desc->nearest && width == 0 ? 1 : width) +
           (desc->sequential ? desc->travel * (1 + 1e-3) : 0);
}

sk_geometry sk_search_geometry(const sk_search *search, size_t agents) {
    const skein_search_desc *desc = &search->desc;
    return sk_geometry_for(desc->rule->dim, desc->rule->real_size, desc->box,
                           strip_width(search, agents), agents);
}

static bool build(sk_strips *strips, sk_geometry geometry, const skein_view *view) {
    strips->geometry = geometry;
    if (!sk_strips_build(strips, view->world, sk_workers_of(view)))
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for an index of %zu agents",
                     strips->sorter.roster.count);
    else if (strips->sorter.entries.count < strips->sorter.roster.count)
        sk_strips_report(strips, view);
    else
        return true;
    return false;
}

static void update(const skein_view *view) {
    sk_search *search = view->data;
    sk_strips *seekers = &search->seekers, *targets = search->targets;
    search->view = view;
    search->slack = 0;
    if (!sk_row_list_fill(&seekers->sorter.roster, search->seeker_query)) return;
    if (search->target_query && !sk_row_list_fill(&targets->sorter.roster, search->target_query))
        return;
    size_t agents = SK_MAX(seekers->sorter.roster.count, targets->sorter.roster.count);
    search->own_sheets = seekers->sorter.roster.sheets.count;
    search->own_seekers = seekers->sorter.roster.count;
    if (search->ranks && !sk_halo_add(search, &agents)) return;
    sk_geometry geometry = sk_search_geometry(search, agents);
    if (!build(seekers, geometry, view) || (targets != seekers && !build(targets, geometry, view)))
        return;
    if (!sk_desks_prepare(search, view) || (search->desc.sequential && !sk_take_turns(search))) {
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for a neighbour search");
        return;
    }
    if (!search->desc.sequential)
        sk_loop(sk_workers_of(view), "meet", seekers->sorter.entries.count, SKEIN_BATCH,
                search->desc.nearest ? sk_sweep_nearest : sk_sweep, search);
    skein_total *total = skein_resource(view->world, search->desc.neighbors);
    if (total) *total = sk_desks_total(search);
    if (total && search->ranks) sk_halo_total(search->ranks, total);
}

static void release(skein_world *world, sk_search *search) {
    skein_query_destroy(search->seeker_query);
    skein_query_destroy(search->target_query);
    skein_query_destroy(search->sort_query);
    sk_strips_release(&world->allocator, &search->seekers);
    sk_strips_release(&world->allocator, &search->separate_targets);
    sk_sorter_release(&world->allocator, &search->turns);
    sk_release(&world->allocator, search->stretches);
    sk_release(&world->allocator, search->ghosts);
    sk_release(&world->allocator, search->outgoing);
    sk_delete(&world->allocator, search->desks, search->desk_count * search->desk_size);
    sk_delete(&world->allocator, search, sizeof *search);
}

static void finalize(const skein_view *view) {
    release(view->world, view->data);
}

// What is wrong with the numbers, or NULL.
static const char *fault_in(skein_search_desc *desc) {
    const skein_rule *rule = desc->rule;
    if (!rule || !desc->data) return "it needs a rule and its data";
    if (SK_MAX(SK_MAX(rule->self_size, rule->other_size), rule->sum_size) >
        SKEIN_MAX_WORDS * rule->real_size)
        return "a struct of the rule has more than 24 numbers";
    if (SK_MIN(rule->self_size, rule->other_size) < rule->dim * rule->real_size)
        return "the rule's structs must start with a position";
    if (!(desc->radius >= 0) || !(desc->travel >= 0))
        return "the radius and the travel must be 0 or more";
    if (desc->nearest > SKEIN_MAX_NEAREST) return "at most the 1024 nearest can be met";
    if ((unsigned)desc->box.boundary > SKEIN_OPEN) return "the boundary is unknown";
    for (size_t i = 0; desc->box.boundary != SKEIN_OPEN && i < rule->dim; i++) {
        double *size = &desc->box.size[i];
        if (!(*size >= FLT_MIN && *size <= FLT_MAX / 4))
            return "each side of the box must be above 0 and finite";
        if (rule->real_size == sizeof(float)) *size = (float)*size; // as the rule will see it
    }
    return NULL;
}

static skein_status check_fields(skein_world *world, const skein_term *terms, size_t count,
                                 size_t size, size_t real_size) {
    skein_type type = real_size == sizeof(float) ? SKEIN_F32 : SKEIN_F64;
    size_t words = 0;
    for (size_t i = 0; i < count; i++) {
        SKEIN_TRY(sk_check_component(world, terms[i].component));
        const skein_component_desc *desc = skein_component_describe(world, terms[i].component);
        if (!sk_has_fields(world, terms[i].component, type, desc->field_count) ||
            terms[i].access & SKEIN_OPTIONAL)
            return sk_world_fail(world, SKEIN_INVALID,
                                 "'%s' must be required, and all its fields %s as in the rule",
                                 desc->name, sk_type_name(type));
        words += desc->field_count;
    }
    if (words * real_size == size) return SKEIN_OK;
    return sk_world_fail(world, SKEIN_INVALID,
                         "components with %zu fields cannot fill a struct of %zu numbers", words,
                         size / real_size);
}

static skein_status make_queries(skein_world *world, sk_search *search) {
    const skein_search_desc *desc = &search->desc;
    const skein_rule *rule = desc->rule;
    skein_term terms[2 * SKEIN_MAX_LINKS] = {{{0}}};
    size_t selves = 0, others = 0;
    for (; selves < SKEIN_MAX_LINKS && desc->self[selves].component.id; selves++)
        terms[selves] = desc->self[selves];
    for (; others < SKEIN_MAX_LINKS && desc->other[others].id; others++)
        terms[selves + others] = (skein_term){desc->other[others], SKEIN_READ};
    SKEIN_TRY(check_fields(world, terms, selves, rule->self_size, rule->real_size));
    SKEIN_TRY(check_fields(world, terms + selves, others, rule->other_size, rule->real_size));
    for (size_t i = 0; i < selves; i++)
        for (size_t field = 0;
             field < skein_component_describe(world, terms[i].component)->field_count; field++)
            search->written |= (terms[i].access & SKEIN_WRITE) << search->self_words++;
    if (!desc->among && terms[0].component.id != terms[selves].component.id)
        return sk_world_fail(
            world, SKEIN_INVALID,
            "`self` and `other` must start with the same position, or `among` be given");
    size_t count = desc->among ? selves : selves + others;
    SKEIN_TRY(
        sk_row_list_query(world, terms, count, desc->id, desc->filter, &search->seeker_query));
    if (desc->among)
        SKEIN_TRY(sk_row_list_query(world, terms + selves, others, desc->id, desc->among,
                                    &search->target_query));
    search->targets = desc->among ? &search->separate_targets : &search->seekers;
    search->mirrored = !desc->among && !desc->sequential && selves == others;
    for (size_t i = 0; i < selves; i++)
        search->mirrored &= desc->self[i].component.id == desc->other[i].id;
    search->seekers.position = 1;
    search->targets->position = desc->among ? 1 : 1 + search->self_words;
    search->targets->carried = rule->other_size / rule->real_size;
    search->targets->mapped =
        desc->sequential ||
        (desc->among && sk_filters_can_meet(world, &search->seeker_query->filter,
                                            &search->target_query->filter, desc->id.id));
    for (size_t i = 0; i < selves; i++) terms[i].access = SKEIN_READ;
    return sk_row_list_query(world, terms, count, desc->id, desc->filter, &search->sort_query);
}

static skein_status check_divisible(skein_world *world, const skein_search_desc *desc,
                                    unsigned ranks) {
    double side = desc->box.size[sk_split_axis(desc->box, desc->rule->dim)];
    if (desc->nearest || desc->sequential)
        return sk_world_fail(world, SKEIN_INVALID, "it cannot be split among ranks, as %s",
                             desc->nearest ? "the nearest may be at any distance"
                                           : "its agents take turns");
    if (side > 0 && side / ranks >= desc->radius) return SKEIN_OK;
    return sk_world_fail(world, SKEIN_INVALID,
                         "the box's longest side, %g, divided by %u ranks is below the radius, %g: "
                         "use fewer ranks or a larger size",
                         side, ranks, desc->radius);
}

static skein_status prepare(skein_world *world, sk_search *search) {
    const char *fault = fault_in(&search->desc);
    if (fault) return sk_world_fail(world, SKEIN_INVALID, "%s", fault);
    if (search->ranks) SKEIN_TRY(check_divisible(world, &search->desc, search->ranks->count));
    const skein_component_desc *total = skein_component_describe(world, search->desc.neighbors);
    if (total && total->value_size != sizeof(skein_total))
        return sk_world_fail(world, SKEIN_INVALID, "'%s' is no SKEIN_TOTAL", total->name);
    return make_queries(world, search);
}

skein_status skein_search_add(skein_schedule *schedule, const skein_search_desc *given) {
    skein_world *world = schedule->world;
    skein_search_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, &world->error));
    if (!desc.name) return sk_world_fail(world, SKEIN_INVALID, "a search needs a name");
    sk_search *search = sk_new(&world->allocator, sizeof *search);
    if (!search) return sk_world_no_memory(world, "a search");
    search->desc = desc;
    search->ranks = schedule->desc.ranks;
    search->salt = sk_hash(desc.name, strlen(desc.name), 0);
    skein_status status = prepare(world, search);
    if (status == SKEIN_OK)
        status = sk_system_add(
            schedule,
            SKEIN_DESC(
                system, .name = desc.name, .update = update, .finalize = finalize, .data = search,
                .phase = desc.phase, .queries = {search->seeker_query, search->target_query},
                .resources = {{desc.neighbors, desc.neighbors.id ? SKEIN_WRITE : SKEIN_READ}}));
    if (status != SKEIN_OK) {
        sk_error_prefix(&world->error, "search '%s': ", desc.name);
        release(world, search);
        return status;
    }
    if (desc.keep_rows) return SKEIN_OK;
    char name[300];
    snprintf(name, sizeof name, "%s.sort", desc.name);
    // Before all phases, where its being exclusive cuts no stage of the user's in two.
    return sk_system_add(schedule,
                         SKEIN_DESC(system, .name = name, .update = sk_resort, .data = search,
                                    .phase = INT32_MIN, .exclusive = true, .every = RESORT_EVERY));
}
