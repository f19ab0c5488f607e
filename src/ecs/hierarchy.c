// Parents, children and names. They are kept beside the archetypes, so changing them moves no row.
#include "base/hash.h"
#include "ecs/entity.h"

// `link` is an entity's index counted from 1, as in sk_node.
static sk_node *node_at(const skein_world *world, uint32_t link) {
    return &world->store.nodes.items[link - 1];
}

static uint32_t link_to(skein_entity entity) {
    return entity.bits ? sk_index_of(entity) + 1 : 0;
}

static skein_entity entity_at(const skein_world *world, uint32_t link) {
    return link ? sk_entity_by_index(world, link - 1) : (skein_entity){0};
}

static sk_node node_of(const skein_world *world, skein_entity entity) {
    bool listed = sk_record_of(world, entity) && sk_index_of(entity) < world->store.nodes.count;
    return listed ? *node_at(world, link_to(entity)) : (sk_node){0};
}

static uint32_t find_child(const skein_world *world, uint32_t parent, const char *name,
                           size_t length) {
    uint64_t hash = sk_hash(name, length, parent);
    size_t probe = 0;
    for (uint32_t link; (link = (uint32_t)sk_map_next(&world->store.names, hash, &probe));) {
        const sk_node *node = node_at(world, link);
        if (node->parent == parent && strncmp(node->name, name, length) == 0 && !node->name[length])
            return link;
    }
    return 0;
}

static void list_name(skein_world *world, uint32_t link,
                      void change(sk_map *, uint64_t, uint64_t)) {
    const sk_node *node = node_at(world, link);
    if (node->name)
        change(&world->store.names, sk_hash(node->name, strlen(node->name), node->parent), link);
}

static skein_status check_name_is_free(skein_world *world, uint32_t link, uint32_t parent,
                                       const char *name) {
    uint32_t holder = name ? find_child(world, parent, name, strlen(name)) : 0;
    if (!holder || holder == link) return SKEIN_OK;
    return sk_world_fail(world, SKEIN_INVALID, "a sibling is already named '%s'", name);
}

static void detach(skein_world *world, uint32_t link) {
    sk_node *node = node_at(world, link);
    if (!node->parent) return;
    sk_node *parent = node_at(world, node->parent);
    node_at(world, node->next ? node->next : parent->first_child)->previous = node->previous;
    if (parent->first_child == link)
        parent->first_child = node->next;
    else
        node_at(world, node->previous)->next = node->next;
    node->parent = node->next = node->previous = 0;
    world->hierarchy_version++;
}

static void attach(skein_world *world, uint32_t link, uint32_t parent_link) {
    sk_node *node = node_at(world, link), *parent = node_at(world, parent_link);
    node->parent = parent_link;
    if (parent->first_child) {
        node->previous = node_at(world, parent->first_child)->previous;
        node_at(world, node->previous)->next = link;
    } else {
        parent->first_child = link;
    }
    node_at(world, parent->first_child)->previous = link;
    world->hierarchy_version++;
}

void sk_node_clear(skein_world *world, uint32_t index) {
    list_name(world, index + 1, sk_map_remove);
    detach(world, index + 1);
    sk_string_delete(&world->allocator, node_at(world, index + 1)->name);
    node_at(world, index + 1)->name = NULL;
}

uint32_t sk_node_after(const skein_world *world, uint32_t link, uint32_t root) {
    if (node_at(world, link)->first_child) return node_at(world, link)->first_child;
    while (link != root && !node_at(world, link)->next) link = node_at(world, link)->parent;
    return link == root ? 0 : node_at(world, link)->next;
}

static bool make_nodes(skein_world *world, uint32_t link) {
    return link <= world->store.nodes.count ||
           sk_resize(&world->allocator, world->store.nodes, link);
}

static bool descends_from(const skein_world *world, uint32_t link, uint32_t ancestor) {
    if (!node_at(world, ancestor)->first_child) return link == ancestor; // spares a long climb
    while (link && link != ancestor) link = node_at(world, link)->parent;
    return link;
}

skein_status sk_entity_set_parent(skein_world *world, skein_entity child, skein_entity parent) {
    uint32_t link = link_to(child), parent_link = link_to(parent);
    if (!make_nodes(world, SK_MAX(link, parent_link)))
        return sk_world_no_memory(world, "the hierarchy");
    if (descends_from(world, parent_link, link))
        return sk_world_fail(world, SKEIN_INVALID, "entity %#llx would become its own ancestor",
                             (unsigned long long)child.bits);
    SKEIN_TRY(check_name_is_free(world, link, parent_link, node_at(world, link)->name));
    list_name(world, link, sk_map_remove);
    detach(world, link);
    if (parent_link) attach(world, link, parent_link);
    list_name(world, link, sk_map_put);
    return SKEIN_OK;
}

skein_status skein_set_parent(skein_world *world, skein_entity child, skein_entity parent) {
    SKEIN_TRY(sk_check_unlocked(world));
    SKEIN_TRY(sk_check_alive(world, child));
    if (parent.bits) SKEIN_TRY(sk_check_alive(world, parent));
    return sk_entity_set_parent(world, child, parent);
}

skein_status skein_set_name(skein_world *world, skein_entity entity, const char *name) {
    SKEIN_TRY(sk_check_unlocked(world));
    SKEIN_TRY(sk_check_alive(world, entity));
    if (name && (!*name || strchr(name, '/') || strlen(name) > UINT16_MAX))
        return sk_world_fail(world, SKEIN_INVALID,
                             "'%.64s' is no name: a name has 1 to 65,535 bytes and no '/'", name);
    uint32_t link = link_to(entity);
    SKEIN_TRY(check_name_is_free(world, link, node_of(world, entity).parent, name));
    if (!make_nodes(world, link) || !sk_map_reserve(&world->allocator, &world->store.names, 1))
        return sk_world_no_memory(world, "a name");
    char *copy = name ? sk_string_copy(&world->allocator, name) : NULL;
    if (name && !copy) return sk_world_no_memory(world, "a name");
    list_name(world, link, sk_map_remove);
    sk_string_delete(&world->allocator, node_at(world, link)->name);
    node_at(world, link)->name = copy;
    list_name(world, link, sk_map_put);
    return SKEIN_OK;
}

skein_entity skein_parent(const skein_world *world, skein_entity entity) {
    return entity_at(world, node_of(world, entity).parent);
}

skein_entity skein_first_child(const skein_world *world, skein_entity entity) {
    return entity_at(world, node_of(world, entity).first_child);
}

skein_entity skein_next_sibling(const skein_world *world, skein_entity entity) {
    return entity_at(world, node_of(world, entity).next);
}

const char *skein_name(const skein_world *world, skein_entity entity) {
    return node_of(world, entity).name;
}

skein_entity skein_find(const skein_world *world, skein_entity parent, const char *path) {
    if (parent.bits && !sk_record_of(world, parent)) return (skein_entity){0};
    for (uint32_t link = link_to(parent);; path++) {
        size_t length = strcspn(path, "/");
        link = find_child(world, link, path, length);
        path += length;
        if (!link || !*path) return entity_at(world, link);
    }
}
