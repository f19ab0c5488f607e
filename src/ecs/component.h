// What a world knows of a component or an interface.
#ifndef SK_COMPONENT_H
#define SK_COMPONENT_H

#include "base/arena.h"

#include <skein/ecs.h>

enum { SK_MAX_INTERFACE_SIZE = 256 };

// One way in which a plain interface is fulfilled.
typedef struct sk_supplier {
    uint32_t component;
    uint8_t fields[SKEIN_MAX_FIELDS];  // the component's, for each of the interface's
    const skein_fulfilment *accessors; // or these
} sk_supplier;

typedef struct sk_component {
    skein_component_desc desc; // `defaults` and `fields` are always filled in
    uint32_t id;
    bool is_interface;
    // The engine's own, with hooks whose `data` is the world. It stays out of the hash as a
    // host-owned component does, and gets its default from a snapshot that has it as host-owned.
    bool is_internal;
    bool has_entity_fields;
    bool watched;                    // by a changed() filter, so writes are stamped
    unsigned observed;               // a bit for each skein_event
    uint32_t parts[SKEIN_MAX_TERMS]; // the plain interfaces in it; else only itself
    size_t part_count;
    SK_ARRAY(sk_supplier) suppliers; // of a plain interface, by ascending id
    sk_arena memory;                 // holds all that `desc` points to
} sk_component;

// Whether a value cannot simply be copied or forgotten.
static inline bool sk_has_hooks(const sk_component *component) {
    return component->desc.destroy || component->desc.host_owned || component->observed;
}

size_t sk_type_size(skein_type type);
const char *sk_type_name(skein_type type);
bool sk_is_name_letter(char letter);

// The index of the field whose name is the first `length` bytes of `name`, or field_count.
size_t sk_field_find(const skein_component_desc *desc, const char *name, size_t length);

// Checks a description and makes a component of it that the world does not list yet.
skein_status sk_component_prepare(skein_world *world, const skein_component_desc *desc,
                                  sk_component **made);
void sk_component_publish(skein_world *world, sk_component *component, skein_component *handle);
void sk_component_delete(skein_world *world, sk_component *component);

// interface.c: enters the component among the suppliers of what it fulfils, or changes nothing.
skein_status sk_fulfil(skein_world *world, const sk_component *component);

#endif
