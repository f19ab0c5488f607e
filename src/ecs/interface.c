// Interfaces, and the components that fulfil them.
#include "ecs/world.h"

static skein_status gather_parts(skein_world *world, const skein_interface_desc *desc,
                                 sk_component *into) {
    into->part_count = 0;
    for (size_t i = 0; i < SKEIN_MAX_TERMS && desc->parts[i].id; i++) {
        const sk_component *part = sk_component_of(world, desc->parts[i]);
        if (!part || !part->is_interface)
            return sk_world_fail(world, SKEIN_INVALID, "part %zu of '%s' is no interface", i,
                                 desc->name);
        if (into->part_count + part->part_count > SKEIN_MAX_TERMS)
            return sk_world_fail(world, SKEIN_LIMIT, "'%s' has more than %d parts", desc->name,
                                 SKEIN_MAX_TERMS);
        memcpy(into->parts + into->part_count, part->parts, part->part_count * sizeof *part->parts);
        into->part_count += part->part_count;
    }
    return SKEIN_OK;
}

skein_status skein_interface_register(skein_world *world, const skein_interface_desc *given,
                                      skein_component *handle) {
    if (handle) handle->id = 0;
    SKEIN_TRY(sk_check_unlocked(world));
    skein_interface_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, &world->error));
    sk_component *interface;
    SKEIN_TRY(
        sk_component_prepare(world,
                             SKEIN_DESC(component, .name = desc.name, .value_size = desc.value_size,
                                        .alignment = desc.alignment, .fields = desc.fields,
                                        .field_count = desc.field_count),
                             &interface));
    interface->is_interface = true;
    skein_status status = SKEIN_OK;
    if (desc.value_size > SK_MAX_INTERFACE_SIZE || desc.alignment > SK_LINE)
        status = sk_world_fail(world, SKEIN_LIMIT,
                               "interface '%s' has more than %d bytes, or an alignment above %d",
                               desc.name, SK_MAX_INTERFACE_SIZE, SK_LINE);
    else if (desc.parts[0].id && desc.value_size)
        status = sk_world_fail(world, SKEIN_INVALID, "interface '%s' has both fields and parts",
                               desc.name);
    else if (desc.parts[0].id)
        status = gather_parts(world, &desc, interface);
    if (status == SKEIN_OK)
        sk_component_publish(world, interface, handle);
    else
        sk_component_delete(world, interface);
    return status;
}

// Finds "name=other" in a mapping. Gives `other`, or else `name` itself, and its length.
static const char *mapped_name(const char *mapping, const char *name, size_t *length,
                               size_t *used) {
    *length = strlen(name);
    for (const char *entry = mapping; entry && *(entry += strspn(entry, ", "));
         entry += strcspn(entry, ",")) {
        size_t key = strcspn(entry, "=, ");
        const char *other = entry + key + strspn(entry + key, "= ");
        if (key != *length || strncmp(entry, name, key) != 0) continue;
        *length = strcspn(other, ", ");
        ++*used;
        return other;
    }
    return name;
}

static skein_status map_fields(skein_world *world, const skein_component_desc *desc,
                               const char *mapping, const skein_component_desc *interface,
                               sk_supplier *supplier, size_t *used) {
    for (size_t i = 0; i < interface->field_count; i++) {
        const skein_field *wanted = &interface->fields[i];
        size_t length;
        const char *name = mapped_name(mapping, wanted->name, &length, used);
        size_t found = sk_field_find(desc, name, length);
        if (found == desc->field_count)
            return sk_world_fail(world, SKEIN_INVALID,
                                 "'%s' cannot fulfil '%s': it has no field '%.*s'", desc->name,
                                 interface->name, (int)length, name);
        if (desc->fields[found].type != wanted->type || desc->fields[found].size != wanted->size)
            return sk_world_fail(world, SKEIN_INVALID,
                                 "'%s' cannot fulfil '%s': field '%s' must be %s of %zu bytes",
                                 desc->name, interface->name, desc->fields[found].name,
                                 sk_type_name(wanted->type), wanted->size);
        supplier->fields[i] = (uint8_t)found;
    }
    return SKEIN_OK;
}

// To fulfil a combined interface is to fulfil each of its parts.
static skein_status fulfil_one(skein_world *world, const sk_component *component,
                               const skein_fulfilment *how) {
    const skein_component_desc *desc = &component->desc;
    const sk_component *interface = sk_component_of(world, how->interface);
    if (!interface || !interface->is_interface)
        return sk_world_fail(world, SKEIN_INVALID, "'%s' fulfils something that is no interface",
                             desc->name);
    if (desc->host_owned ? !how->get || interface->parts[0] != interface->id : how->get || how->set)
        return sk_world_fail(world, SKEIN_INVALID,
                             "'%s' cannot fulfil '%s': host-owned components, and only they, give "
                             "accessors, for each plain interface",
                             desc->name, interface->desc.name);
    size_t used = 0, entries = 0;
    for (size_t i = 0; i < interface->part_count; i++) {
        sk_component *part = sk_component_at(world, interface->parts[i]);
        sk_supplier supplier = {.component = component->id, .accessors = how->get ? how : NULL};
        if (!how->get)
            SKEIN_TRY(map_fields(world, desc, how->mapping, &part->desc, &supplier, &used));
        if (!sk_push(&world->allocator, part->suppliers, supplier))
            return sk_world_no_memory(world, "an interface");
    }
    for (const char *letter = how->mapping; letter && *letter; letter++) entries += *letter == '=';
    if (used < entries)
        return sk_world_fail(world, SKEIN_INVALID,
                             "'%s' maps a field that '%s' does not have, in \"%s\"", desc->name,
                             interface->desc.name, how->mapping);
    return SKEIN_OK;
}

skein_status sk_fulfil(skein_world *world, const sk_component *component) {
    skein_status status = SKEIN_OK;
    for (size_t i = 0; status == SKEIN_OK && i < component->desc.fulfil_count; i++)
        status = fulfil_one(world, component, &component->desc.fulfils[i]);
    for (uint32_t id = 1; status != SKEIN_OK && id < world->components.count; id++) {
        sk_component *each = sk_component_at(world, id);
        while (each->suppliers.count &&
               each->suppliers.items[each->suppliers.count - 1].component == component->id)
            each->suppliers.count--;
    }
    // A sparse supplier can turn up in any archetype, so queries must match them all again.
    if (status == SKEIN_OK && component->desc.fulfil_count) world->epoch++;
    return status;
}
