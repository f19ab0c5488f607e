// Agents on their way between worlds that have the same components. Each is the id and the struct
// of each of its components, and then a zero id.
#include "sim/sim.h"

enum { MOST_COMPONENTS = 256 };

skein_status sk_pack_agent(skein_sim *sim, const skein_world *from, skein_entity agent) {
    skein_component components[MOST_COMPONENTS + 1];
    sk_bytes *bytes = &sim->luggage;
    size_t count = skein_components_of(from, agent, components, MOST_COMPONENTS);
    if (count > MOST_COMPONENTS)
        return sk_fail(&sim->refusal, SKEIN_LIMIT,
                       "an agent that changes ranks has at most %d components", MOST_COMPONENTS);
    components[count].id = 0;
    for (size_t i = 0; i <= count; i++) {
        uint16_t id = (uint16_t)components[i].id;
        size_t size = id ? skein_component_describe(from, components[i])->value_size : 0,
               at = bytes->count;
        if (!sk_resize(sk_allocator_of(sim), *bytes, at + sizeof id + size))
            return sk_no_memory(&sim->refusal, "agents that change ranks");
        memcpy(bytes->items + at, &id, sizeof id);
        if (size) skein_get(from, agent, components[i], bytes->items + at + sizeof id);
    }
    return SKEIN_OK;
}

skein_status sk_unpack_agents(skein_sim *sim, const char *bytes, size_t size) {
    skein_value values[MOST_COMPONENTS];
    for (size_t at = 0, count = 0; at < size;) {
        uint16_t id;
        memcpy(&id, bytes + at, sizeof id);
        at += sizeof id;
        if (id) {
            values[count] = (skein_value){{id}, bytes + at};
            at += skein_component_describe(sim->parts.world, values[count++].component)->value_size;
            continue;
        }
        SKEIN_TRY(skein_create(sim->parts.world, values, count, NULL));
        count = 0;
    }
    return SKEIN_OK;
}

static void take_rows(const skein_view *view) {
    skein_sim *sim = view->data;
    skein_status status = SKEIN_OK;
    sim->luggage.count = 0;
    for (size_t row = 0; status == SKEIN_OK && row < view->count; row++)
        status = sk_pack_agent(sim, view->world, view->entities[row]);
    if (status == SKEIN_OK) status = sk_unpack_agents(sim, sim->luggage.items, sim->luggage.count);
    skein_error error;
    if (sk_from_world(sim, status, &error) != SKEIN_OK) skein_fail(view, "%s", error.message);
}

skein_status sk_take_agents(skein_sim *sim, skein_world *from) {
    skein_query *all;
    SKEIN_TRY(skein_query_create(from, SKEIN_QUERY({sim->parts.id}), &all));
    skein_status status = skein_query_each(all, take_rows, sim);
    skein_query_destroy(all);
    return status;
}
