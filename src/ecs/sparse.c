// Sparse components: a table of values, and an index from entities into it.
#include "ecs/value.h"

bool sk_sparse_grow(skein_world *world, const sk_component *component, size_t index_limit,
                    size_t more) {
    const skein_allocator *allocator = &world->allocator;
    if (component->id >= world->store.sparse.count &&
        !sk_resize(allocator, world->store.sparse, component->id + 1))
        return false;
    sk_sparse *set = &world->store.sparse.items[component->id];
    if (!set->table) {
        sk_mask alone = {0};
        sk_mask_add(&alone, component->id);
        set->table = sk_table_create(world, &alone);
        if (!set->table) return false;
    }
    // Indices tend to come in order, so the index grows by pages rather than by entities.
    if (index_limit > set->rows.count &&
        !sk_resize(allocator, set->rows, sk_round_up(index_limit, SK_CHUNK_ROWS)))
        return false;
    if (component->watched && !sk_resize(allocator, set->ticks, set->rows.count)) return false;
    return sk_table_reserve(allocator, set->table, (size_t)set->table->count + more);
}

sk_place sk_sparse_insert(skein_world *world, skein_entity entity, uint32_t id) {
    sk_sparse *set = &world->store.sparse.items[id];
    SK_ASSERT(sk_index_of(entity) < set->rows.count && !set->rows.items[sk_index_of(entity)]);
    uint32_t row = sk_table_extend(set->table, 1);
    *sk_entity_at(set->table, row) = entity;
    set->rows.items[sk_index_of(entity)] = row + 1;
    world->version++;
    return (sk_place){set->table, row, 1};
}

void sk_sparse_erase(skein_world *world, uint32_t index, uint32_t id) {
    sk_sparse *set = &world->store.sparse.items[id];
    skein_entity moved = sk_table_remove(set->table, set->rows.items[index] - 1);
    if (moved.bits) set->rows.items[sk_index_of(moved)] = set->rows.items[index];
    set->rows.items[index] = 0;
    world->version++;
}
