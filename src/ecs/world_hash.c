// A world's hash is a sum of hashes, one for each fact about it, so that no order matters.
#include "ecs/world_hash.h"
#include "base/hash.h"
#include "ecs/events.h"
#include "ecs/holes.h"
#include "ecs/links.h"

static bool absorb(void *bytes, size_t size, void *hasher) {
    sk_hasher_add(hasher, bytes, size);
    return true;
}

// Addresses differ from run to run, so a value that holds one counts by what its hook saves.
static uint64_t hash_field(const skein_component_desc *desc, size_t field, const void *value,
                           uint64_t seed) {
    sk_hasher hasher = sk_hasher_start(seed);
    if (desc->save)
        desc->save(value, (skein_stream){absorb, &hasher}, desc->data);
    else if (!desc->destroy && !desc->host_owned)
        sk_hasher_add(&hasher, value, desc->fields[field].size);
    return sk_hasher_finish(&hasher);
}

static uint64_t hash_table(const sk_table *table, const sk_component *component) {
    size_t first = table ? sk_first_column(table, component->id) : 0;
    if (!first) return 0;
    const skein_component_desc *desc = &component->desc;
    uint64_t name = sk_hash_text(desc->name, 0);
    uint64_t sum = 0;
    for (size_t row = 0; row < table->count; row++)
        if (!sk_is_hole(table, row)) sum += sk_mix(name ^ sk_mix(sk_entity_at(table, row)->bits));
    for (size_t i = 0; i < desc->field_count; i++) {
        uint64_t field = sk_hash_text(desc->fields[i].name, name);
        for (size_t row = 0; row < table->count; row++)
            if (!sk_is_hole(table, row))
                sum += hash_field(desc, i, sk_value_at(table, row, first + i),
                                  field ^ sk_entity_at(table, row)->bits);
    }
    return sum;
}

static uint64_t hash_struct(const skein_component_desc *desc, const char *value, uint64_t seed) {
    uint64_t sum = 0;
    for (size_t i = 0; i < desc->field_count; i++) {
        const skein_field *field = &desc->fields[i];
        sum += hash_field(desc, i, value + field->offset, sk_hash_text(field->name, seed));
    }
    return sum;
}

static uint64_t hash_links(const skein_world *world, const sk_component *kind) {
    const sk_link_set *set = sk_links_of(world, kind->id);
    uint64_t name = sk_hash_text(kind->desc.name, 0);
    uint64_t sum = 0;
    for (uint32_t source = 0; source < world->store.records.count; source++) {
        SK_EACH_LINK (number, set, source, SK_OUTGOING) {
            uint64_t pair = sk_mix(sk_mix(name + source) + sk_other_end(set, number, source));
            sum += pair + hash_struct(&kind->desc, sk_link_value(set, number), pair);
        }
    }
    return sum;
}

uint64_t sk_hash_component(const skein_world *world, uint32_t id) {
    const sk_component *component = sk_component_at(world, id);
    if (component->link) return hash_links(world, component);
    uint64_t sum = id < world->store.sparse.count
                       ? hash_table(world->store.sparse.items[id].table, component)
                       : 0;
    SK_EACH (sk_table *, table, world->store.tables) sum += hash_table(*table, component);
    return sum;
}

static uint64_t hash_events(const skein_world *world, const sk_component *kind) {
    const sk_event_queue *queue = sk_events_of(world, kind);
    uint64_t name = sk_hash_text(kind->desc.name, 1);
    uint64_t sum = 0;
    for (uint64_t number = queue->first; number < queue->end; number++) {
        uint64_t seed = sk_mix(name + number);
        sum += seed + hash_struct(&kind->desc, sk_event_at(queue, kind, number), seed);
    }
    return sum;
}

uint64_t sk_hash_resource(const skein_world *world, uint32_t id) {
    if (sk_component_at(world, id)->event) return hash_events(world, sk_component_at(world, id));
    const char *value = id < world->store.resources.count ? world->store.resources.items[id] : NULL;
    if (!value) return 0;
    const skein_component_desc *desc = &sk_component_at(world, id)->desc;
    uint64_t name = sk_hash_text(desc->name, 1);
    // As a host-owned value, whose one field has this name and adds no bytes.
    if (sk_component_at(world, id)->is_internal)
        return name + sk_hash("", 0, sk_hash_text("object", name));
    return name + hash_struct(desc, value, name);
}

uint64_t skein_world_hash(const skein_world *world) {
    uint64_t sum = 0;
    for (uint32_t id = 1; id < world->components.count; id++)
        sum += sk_hash_component(world, id) + sk_hash_resource(world, id);
    for (uint32_t index = 0; index < world->store.records.count; index++) {
        skein_entity entity = sk_entity_by_index(world, index);
        if (!sk_record_of(world, entity)) continue;
        const char *name = skein_name(world, entity);
        sum +=
            sk_hash_text(name ? name : "", sk_mix(entity.bits) ^ skein_parent(world, entity).bits);
    }
    return sk_hash(&sum, sizeof sum, world->store.clock.step);
}
