// Registering components, and reading their schemas back.
#include "ecs/world.h"

#include <ctype.h>

enum { MAX_NAME = 255, MAX_ALIGNMENT = 4096 };
#define MAX_VALUE_SIZE ((size_t)1 << 31)

static const struct {
    const char *name;
    size_t size;
} types[] = {{"opaque", 1}, {"i8", 1},  {"u8", 1},  {"i16", 2}, {"u16", 2}, {"i32", 4},
             {"u32", 4},    {"i64", 8}, {"u64", 8}, {"f32", 4}, {"f64", 8}, {"entity", 8}};

size_t sk_type_size(skein_type type) {
    return (unsigned)type < SK_COUNT(types) ? types[type].size : 0;
}

const char *sk_type_name(skein_type type) {
    return (unsigned)type < SK_COUNT(types) ? types[type].name : "unknown";
}

bool sk_is_name_letter(char letter) {
    return letter && (letter & 0x80 || isalnum((unsigned char)letter) || strchr("_.:-", letter));
}

static bool is_name(const char *name) {
    size_t length = 0;
    while (name && sk_is_name_letter(name[length])) length++;
    return length && length <= MAX_NAME && !name[length];
}

size_t sk_field_find(const skein_component_desc *desc, const char *name, size_t length) {
    size_t i = 0;
    while (i < desc->field_count &&
           (strncmp(desc->fields[i].name, name, length) != 0 || desc->fields[i].name[length]))
        i++;
    return i;
}

// These give what is wrong, or NULL.
static const char *field_fault(const skein_component_desc *desc, size_t index) {
    const skein_field *field = &desc->fields[index];
    size_t unit = sk_type_size(field->type);
    if (!field->name || !*field->name || strlen(field->name) > MAX_NAME)
        return "needs a name of 1 to 255 bytes";
    if (!unit) return "has an unknown type";
    if (!field->size || field->size % unit) return "has a size that does not suit its type";
    if (field->size > desc->value_size || field->offset > desc->value_size - field->size)
        return "lies outside the struct";
    for (const skein_field *other = desc->fields; other < field; other++) {
        if (strcmp(other->name, field->name) == 0) return "is there twice";
        if (field->offset < other->offset + other->size &&
            other->offset < field->offset + field->size)
            return "overlaps another";
    }
    return NULL;
}

static const char *component_fault(const skein_world *world, const skein_component_desc *desc) {
    size_t alignment = desc->alignment;
    bool hooked = desc->destroy || desc->copy || desc->save || desc->load;
    if (!is_name(desc->name)) return "needs a name of letters, digits, '_', '.', ':' and '-'";
    const char *const reserved[] = {"and", "or", "not", "has", "changed"};
    for (size_t i = 0; i < SK_COUNT(reserved); i++)
        if (strcmp(desc->name, reserved[i]) == 0) return "has a name that filters use as a word";
    if (skein_component_find(world, desc->name).id) return "is already registered";
    bool has_object = desc->host_owned && desc->defaults && *(void *const *)desc->defaults;
    if (desc->host_owned && (hooked || has_object))
        return "is host-owned, so it has no hooks or default";
    if (desc->value_size > MAX_VALUE_SIZE) return "is larger than 2 GiB";
    if (desc->value_size &&
        (!alignment || alignment & (alignment - 1) || alignment > MAX_ALIGNMENT))
        return "needs an alignment that is a power of two, up to 4096";
    if (desc->value_size && desc->value_size % alignment)
        return "has a size that is no multiple of its alignment";
    if (desc->field_count > SKEIN_MAX_FIELDS) return "has more than 32 fields";
    if ((desc->field_count && !desc->fields) || (desc->fulfil_count && !desc->fulfils))
        return "has a count without its list";
    if (hooked && (!desc->destroy || !desc->save != !desc->load))
        return "needs `destroy` with any hook, and `save` with `load`";
    if (hooked && (desc->field_count != 1 || desc->fields->type != SKEIN_OPAQUE ||
                   desc->fields->size != desc->value_size))
        return "has hooks, so it must be one opaque value";
    return NULL;
}

static bool keep_description(skein_world *world, sk_component *component) {
    skein_component_desc *desc = &component->desc;
    const skein_allocator *allocator = &world->allocator;
    sk_arena *memory = &component->memory;
    bool ok = true;
    skein_field *fields =
        sk_arena_copy(allocator, memory, desc->fields, desc->field_count * sizeof *fields, &ok);
    skein_fulfilment *fulfils =
        sk_arena_copy(allocator, memory, desc->fulfils, desc->fulfil_count * sizeof *fulfils, &ok);
    desc->fields = fields;
    desc->fulfils = fulfils;
    desc->name = sk_arena_text(allocator, memory, desc->name, &ok);
    for (size_t i = 0; ok && i < desc->field_count; i++) {
        fields[i].name = sk_arena_text(allocator, memory, fields[i].name, &ok);
        component->has_entity_fields |= fields[i].type == SKEIN_ENTITY;
    }
    for (size_t i = 0; ok && i < desc->fulfil_count; i++)
        fulfils[i].mapping = sk_arena_text(allocator, memory, fulfils[i].mapping, &ok);
    desc->defaults = sk_arena_copy(allocator, memory, desc->defaults, desc->value_size, &ok);
    return ok;
}

skein_status sk_component_prepare(skein_world *world, const skein_component_desc *given,
                                  sk_component **made) {
    skein_component_desc desc = *given;
    desc.size = sizeof desc;
    if (desc.host_owned) {
        desc.value_size = desc.alignment = sizeof(void *);
        desc.field_count = 0;
    }
    skein_field whole = {desc.host_owned ? "object" : "value", SKEIN_OPAQUE, 0, desc.value_size};
    if (desc.value_size && !desc.field_count) {
        desc.fields = &whole;
        desc.field_count = 1;
    }
    const char *fault = component_fault(world, &desc);
    if (fault)
        return sk_world_fail(world, SKEIN_INVALID, "component '%s' %s", desc.name ? desc.name : "",
                             fault);
    for (size_t i = 0; i < desc.field_count; i++) {
        fault = field_fault(&desc, i);
        if (fault)
            return sk_world_fail(world, SKEIN_INVALID, "field %zu of '%s' %s", i, desc.name, fault);
    }
    uint32_t id = (uint32_t)world->components.count;
    if (id > SKEIN_MAX_COMPONENTS)
        return sk_world_fail(world, SKEIN_LIMIT, "'%s' would pass the limit of %d components",
                             desc.name, SKEIN_MAX_COMPONENTS);
    const skein_allocator *allocator = &world->allocator;
    sk_component *component = sk_new(allocator, sizeof *component);
    if (component)
        *component = (sk_component){.desc = desc, .id = id, .parts = {id}, .part_count = 1};
    if (!component || !keep_description(world, component) ||
        !sk_reserve(allocator, world->components, id + 1) ||
        !sk_reserve(allocator, world->sparse_ids, world->sparse_ids.count + 1)) {
        sk_component_delete(world, component);
        return sk_world_fail(world, SKEIN_NO_MEMORY, "out of memory for component '%s'", desc.name);
    }
    *made = component;
    return SKEIN_OK;
}

void sk_component_publish(skein_world *world, sk_component *component, skein_component *handle) {
    world->components.items[world->components.count++] = component;
    if (component->desc.sparse) world->sparse_ids.items[world->sparse_ids.count++] = component->id;
    if (handle) handle->id = component->id;
}

void sk_component_delete(skein_world *world, sk_component *component) {
    if (!component) return;
    sk_release(&world->allocator, component->suppliers);
    sk_arena_release(&world->allocator, &component->memory);
    sk_delete(&world->allocator, component, sizeof *component);
}

skein_status skein_component_register(skein_world *world, const skein_component_desc *given,
                                      skein_component *handle) {
    if (handle) handle->id = 0;
    SKEIN_TRY(sk_check_unlocked(world));
    skein_component_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, &world->error));
    sk_component *component;
    SKEIN_TRY(sk_component_prepare(world, &desc, &component));
    skein_status status = sk_fulfil(world, component);
    if (status == SKEIN_OK)
        sk_component_publish(world, component, handle);
    else
        sk_component_delete(world, component);
    return status;
}

skein_component skein_component_find(const skein_world *world, const char *name) {
    for (uint32_t id = 1; name && id < world->components.count; id++)
        if (strcmp(sk_name_of(world, id), name) == 0) return (skein_component){id};
    return (skein_component){0};
}

const skein_component_desc *skein_component_describe(const skein_world *world,
                                                     skein_component handle) {
    const sk_component *component = sk_component_of(world, handle);
    return component ? &component->desc : NULL;
}
