// Reordering the rows of an archetype.
#include "base/sort.h"
#include "ecs/query.h"

size_t sk_widest_column(const sk_table *table) {
    size_t widest = 0;
    for (size_t i = 0; i < table->column_count; i++)
        widest = SK_MAX(widest, table->columns[i].size);
    return widest;
}

static inline void gather(const sk_table *table, size_t offset, size_t size, const uint32_t *order,
                          size_t begin, size_t end, char *restrict spare) {
    char *const *chunks = table->chunks.items;
    uint32_t shift = table->shift, mask = table->row_mask;
    for (size_t i = begin; i < end; i++)
        memcpy(spare + i * size, chunks[order[i] >> shift] + offset + (order[i] & mask) * size,
               size);
}

void sk_column_gather(const sk_table *table, size_t column, const uint32_t *order, size_t begin,
                      size_t end, char *spare) {
    size_t offset = table->columns[column].offset, size = table->columns[column].size;
    if (size == 4)
        gather(table, offset, 4, order, begin, end, spare);
    else if (size == 8)
        gather(table, offset, 8, order, begin, end, spare);
    else
        gather(table, offset, size, order, begin, end, spare);
}

void sk_column_put_back(const skein_world *world, const sk_table *table, size_t column,
                        size_t begin, size_t end, const char *spare) {
    size_t size = table->columns[column].size;
    for (size_t row = begin, stop; row < end; row = stop) {
        stop = sk_chunk_end(table, row, end);
        memcpy(sk_value_at(table, row, column), spare + row * size, (stop - row) * size);
    }
    if (column == 0) sk_rows_record(world, table, begin, end);
}

// A changed row may now be anywhere, so every chunk takes the latest tick.
void sk_reorder_finish(skein_world *world, const sk_table *table) {
    for (size_t i = 1; table->watched && i < table->column_count; i++) {
        uint64_t latest = 0;
        for (size_t row = 0; row < table->count; row += table->row_mask + 1)
            latest = SK_MAX(latest, sk_tick_of(table, row, i));
        for (size_t row = 0; row < table->count; row += table->row_mask + 1)
            sk_stamp(table, row, i, latest);
    }
    world->version++;
}

// An unsigned number that sorts as the value does.
static uint64_t key_of(const void *value, skein_type type) {
    size_t size = sk_type_size(type);
    uint64_t bits = 0, sign = (uint64_t)1 << 63;
    memcpy(&bits, value, size);
    bits <<= 64 - 8 * size;
    if (type == SKEIN_F32 || type == SKEIN_F64) return bits > sign ? ~bits : bits | sign;
    return type == SKEIN_I8 || type == SKEIN_I16 || type == SKEIN_I32 || type == SKEIN_I64
               ? bits ^ sign
               : bits;
}

static skein_status sort_table(skein_world *world, const sk_table *table, size_t column,
                               skein_type type) {
    size_t count = table->count,
           spare_size = count * SK_MAX(sk_widest_column(table), 2 * sizeof(sk_keyed));
    char *spare = sk_new(&world->allocator, spare_size + count * sizeof(uint32_t) + SK_LINE);
    if (!spare) return sk_world_no_memory(world, "sorting");
    sk_keyed *keys = (sk_keyed *)spare;
    uint32_t *order = (uint32_t *)(spare + sk_round_up(spare_size, SK_LINE));
    for (uint32_t row = 0; row < count; row++)
        keys[row] = (sk_keyed){key_of(sk_value_at(table, row, column), type), {row}};
    keys = sk_sort(NULL, keys, keys + count, count);
    for (size_t row = 0; row < count; row++) order[row] = (uint32_t)keys[row].index;
    for (size_t i = 0; i < table->column_count; i++) {
        sk_column_gather(table, i, order, 0, count, spare);
        sk_column_put_back(world, table, i, 0, count, spare);
    }
    sk_reorder_finish(world, table);
    sk_delete(&world->allocator, spare, spare_size + count * sizeof(uint32_t) + SK_LINE);
    return SKEIN_OK;
}

skein_status skein_query_sort(skein_query *query, skein_component component, size_t field) {
    skein_world *world = query->world;
    SKEIN_TRY(sk_check_unlocked(world));
    SKEIN_TRY(sk_check_component(world, component));
    const skein_component_desc *desc = &sk_component_at(world, component.id)->desc;
    skein_type type = field < desc->field_count ? desc->fields[field].type : SKEIN_OPAQUE;
    if (desc->sparse || type == SKEIN_OPAQUE || desc->fields[field].size != sk_type_size(type))
        return sk_world_fail(world, SKEIN_INVALID,
                             "field %zu of '%s' is no key: a key is one number, stored in chunks",
                             field, desc->name);
    SKEIN_TRY(sk_query_refresh(query));
    SK_EACH (const uint32_t, i, query->occupied) {
        const sk_table *table = query->matches.items[*i].table;
        size_t first = sk_first_column(table, component.id);
        if (first) SKEIN_TRY(sort_table(world, table, first + field, type));
    }
    return SKEIN_OK;
}
