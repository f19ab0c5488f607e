// Building the tree of boxes. Its upper part halves the outlines by where they lie. Its lower part
// halves each outline along its length, so that a node's walls form one chain, which inside.c
// needs.
#include "base/sort.h"
#include "walls/walls.h"

enum { LEAF_WALLS = 4 };

// An outline's walls in the list as it was given.
typedef struct chain {
    const skein_wall *walls;
    uint32_t count;
    skein_xy centre;
} chain;

typedef struct builder {
    skein_walls *walls; // its list is filled anew, in the order of the leaves
    SK_ARRAY(skein_wall) given;
    SK_ARRAY(chain) chains;
    SK_ARRAY(sk_keyed) order, spare; // pointers to the chains
} builder;

static sk_rectangle box_of(const skein_wall *walls, size_t count) {
    sk_rectangle box = sk_wall_box(walls);
    for (size_t i = 1; i < count; i++) box = sk_rectangle_union(box, sk_wall_box(&walls[i]));
    return box;
}

// The node covers the walls that are listed until it is closed. SK_NO_WALL without memory.
static uint32_t open_node(skein_walls *walls) {
    sk_wall_node node = {.first = (uint32_t)walls->list.count};
    if (!sk_push(&walls->allocator, walls->nodes, node)) return SK_NO_WALL;
    return (uint32_t)walls->nodes.count - 1;
}

static void close_node(skein_walls *walls, uint32_t index) {
    sk_wall_node *node = &walls->nodes.items[index];
    node->count = (uint32_t)walls->list.count - node->first;
    node->end = (uint32_t)walls->nodes.count;
    node->is_leaf = node->end == index + 1;
    if (node->is_leaf)
        node->box = box_of(&walls->list.items[node->first], node->count);
    else
        node->box = sk_rectangle_union(node[1].box, walls->nodes.items[node[1].end].box);
}

static bool add_chain(skein_walls *walls, const skein_wall *chain, size_t count) {
    uint32_t node = open_node(walls);
    if (node == SK_NO_WALL) return false;
    size_t half = count / 2;
    if (count <= LEAF_WALLS) {
        memcpy(&walls->list.items[walls->list.count], chain, count * sizeof *chain);
        walls->list.count += count;
    } else if (!add_chain(walls, chain, half) || !add_chain(walls, chain + half, count - half)) {
        return false;
    }
    close_node(walls, node);
    return true;
}

static const chain *chain_of(sk_keyed item) {
    return item.pointer;
}

// Sorts chains along the axis on which their centres are spread the widest.
static void sort_chains(builder *builder, sk_keyed *order, size_t count) {
    sk_rectangle box = {chain_of(*order)->centre, chain_of(*order)->centre};
    for (size_t i = 1; i < count; i++) {
        skein_xy centre = chain_of(order[i])->centre;
        box = sk_rectangle_union(box, (sk_rectangle){centre, centre});
    }
    skein_xy extent = sk_xy_sub(box.high, box.low);
    if (sk_xy_largest(extent) == 0) return;
    for (size_t i = 0; i < count; i++) {
        skein_xy offset = sk_xy_sub(chain_of(order[i])->centre, box.low);
        double share = extent.x > extent.y ? offset.x / extent.x : offset.y / extent.y;
        order[i].key = (uint64_t)(share * UINT32_MAX);
    }
    memmove(order, sk_sort(NULL, order, builder->spare.items, count), count * sizeof *order);
}

static bool add_chains(builder *builder, sk_keyed *order, size_t count) {
    if (count == 1)
        return add_chain(builder->walls, chain_of(*order)->walls, chain_of(*order)->count);
    uint32_t node = open_node(builder->walls);
    if (node == SK_NO_WALL) return false;
    sort_chains(builder, order, count);
    size_t half = count / 2;
    if (!add_chains(builder, order, half) || !add_chains(builder, order + half, count - half))
        return false;
    close_node(builder->walls, node);
    return true;
}

static bool list_chains(builder *builder) {
    const skein_allocator *allocator = &builder->walls->allocator;
    const skein_wall *end = builder->given.items + builder->given.count;
    for (const skein_wall *first = builder->given.items; first < end;) {
        uint32_t count = 1;
        while (first + count < end && first[count].outline == first->outline) count++;
        sk_rectangle box = box_of(first, count);
        skein_xy centre = sk_xy_add_scaled(box.low, sk_xy_sub(box.high, box.low), 0.5);
        if (!sk_push(allocator, builder->chains, (chain){first, count, centre})) return false;
        first += count;
    }
    SK_EACH (chain, each, builder->chains)
        if (!sk_push(allocator, builder->order, (sk_keyed){.pointer = each})) return false;
    return sk_resize(allocator, builder->spare, builder->order.count);
}

static bool build(builder *builder) {
    skein_walls *walls = builder->walls;
    if (!sk_resize(&walls->allocator, builder->given, walls->list.count)) return false;
    memcpy(builder->given.items, walls->list.items, walls->list.count * sizeof(skein_wall));
    walls->list.count = 0;
    return list_chains(builder) && add_chains(builder, builder->order.items, builder->order.count);
}

bool sk_wall_tree_build(skein_walls *walls) {
    builder builder = {.walls = walls};
    bool ok = build(&builder);
    sk_release(&walls->allocator, builder.given);
    sk_release(&walls->allocator, builder.chains);
    sk_release(&walls->allocator, builder.order);
    sk_release(&walls->allocator, builder.spare);
    return ok;
}
