// The layout and the memory of tables, and copying their rows.
#include "ecs/world.h"

// A chunk's values take between half of this and all of it, and so fit a 32 KiB L1 cache.
enum {
    CHUNK_BUDGET = 24 << 10,
    FIRST_ROWS = 16,
    STAGGER_AT = 1024,
    STAGGER = SK_LINE,
    SLAB_SIZE = 4 << 20
};

static size_t table_size(size_t column_count, size_t id_span) {
    return sizeof(sk_table) + column_count * sizeof(sk_column) + id_span * sizeof(uint16_t);
}

sk_table *sk_table_create(const skein_world *world, const sk_mask *components) {
    uint32_t column_count = 1, id_span = 0;
    SK_EACH_ID (id, components) {
        column_count += (uint32_t)sk_component_at(world, id)->desc.field_count;
        id_span = id + 1;
    }
    sk_table *table = sk_new(&world->allocator, table_size(column_count, id_span));
    if (!table) return NULL;
    *table = (sk_table){.column_count = 1,
                        .id_span = id_span,
                        .alignment = SK_LINE,
                        .narrow = true,
                        .components = *components};
    table->columns = (sk_column *)(table + 1);
    table->first_column = (uint16_t *)(table->columns + column_count);
    table->columns[0].size = sizeof(skein_entity);
    size_t row_size = 0;
    SK_EACH_ID (id, components) {
        const skein_component_desc *desc = &sk_component_at(world, id)->desc;
        table->component_count++;
        table->first_column[id] = (uint16_t)table->column_count;
        table->alignment = SK_MAX(table->alignment, desc->alignment);
        for (size_t i = 0; i < desc->field_count; i++) {
            const skein_field *field = &desc->fields[i];
            table->columns[table->column_count++] =
                (sk_column){0, (uint32_t)field->size, (uint16_t)id, (uint16_t)i,
                            (const char *)desc->defaults + field->offset};
            row_size += field->size;
            table->narrow &= field->size == sizeof(uint32_t);
        }
    }
    table->shift = SK_CHUNK_BITS;
    while (table->shift && row_size << table->shift > CHUNK_BUDGET) table->shift--;
    table->row_mask = (1u << table->shift) - 1;
    sk_table_review(world, table);
    return table;
}

void sk_table_review(const skein_world *world, sk_table *table) {
    table->watched = table->has_hooks = false;
    SK_EACH_ID (id, &table->components) {
        table->watched |= sk_component_at(world, id)->watched;
        table->has_hooks |= sk_has_hooks(sk_component_at(world, id));
    }
}

static void release_last_slab(const skein_allocator *allocator, sk_table *table) {
    sk_block slab = table->slabs.items[--table->slabs.count];
    allocator->release(slab.bytes, slab.size, table->alignment, allocator->data);
    table->chunks.count -= slab.size / table->chunk_size;
    table->room = (uint32_t)(table->chunks.count << table->shift);
}

void sk_table_destroy(const skein_allocator *allocator, sk_table *table) {
    if (!table) return;
    table->count = 0;
    sk_table_trim(allocator, table);
    sk_delete(allocator, table, table_size(table->column_count, table->id_span));
}

static size_t header_size(const sk_table *table) {
    return sk_round_up(table->column_count * sizeof(uint64_t), table->alignment);
}

// Columns a multiple of 4 KiB apart would look alike to the cache and to the store buffer.
static size_t column_size(const sk_table *table, size_t column, size_t rows) {
    size_t size = table->columns[column].size * rows;
    return sk_round_up(size + (size % STAGGER_AT == 0 ? STAGGER : 0), table->alignment);
}

// Replaces the table's only chunk, if it has one, with one of `rows` rows.
static bool resize_first_chunk(const skein_allocator *allocator, sk_table *table, size_t rows) {
    size_t size = header_size(table);
    for (size_t i = 0; i < table->column_count; i++) size += column_size(table, i, rows);
    if (!sk_reserve(allocator, table->chunks, 1) || !sk_reserve(allocator, table->slabs, 1))
        return false;
    char *chunk = allocator->allocate(size, table->alignment, allocator->data);
    if (!chunk) return false;
    size_t offset = header_size(table);
    if (table->count) memcpy(chunk, table->chunks.items[0], table->column_count * sizeof(uint64_t));
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->count)
            memcpy(chunk + offset, sk_value_at(table, 0, i),
                   (size_t)table->count * table->columns[i].size);
        table->columns[i].offset = offset;
        offset += column_size(table, i, rows);
    }
    if (table->slabs.count) release_last_slab(allocator, table);
    table->chunks.items[table->chunks.count++] = chunk;
    table->slabs.items[table->slabs.count++] = (sk_block){chunk, size};
    table->chunk_size = size;
    table->room = (uint32_t)rows;
    return true;
}

// Slabs double up to a few huge pages: few allocations, few TLB misses, and little left unused.
static bool add_slab(const skein_allocator *allocator, sk_table *table, size_t rows) {
    size_t missing = sk_divide_up(rows - table->room, table->row_mask + 1);
    size_t chunks =
        SK_MIN(SK_MAX(table->chunks.count, missing), SK_MAX(SLAB_SIZE / table->chunk_size, 1));
    sk_block slab = {.size = chunks * table->chunk_size};
    if (!sk_reserve(allocator, table->chunks, table->chunks.count + chunks) ||
        !sk_reserve(allocator, table->slabs, table->slabs.count + 1))
        return false;
    slab.bytes = allocator->allocate(slab.size, table->alignment, allocator->data);
    if (!slab.bytes) return false;
    table->slabs.items[table->slabs.count++] = slab;
    for (size_t i = 0; i < chunks; i++)
        table->chunks.items[table->chunks.count++] = slab.bytes + i * table->chunk_size;
    table->room = (uint32_t)(table->chunks.count << table->shift);
    return true;
}

static size_t first_chunk_rows(const sk_table *table, size_t rows) {
    size_t fitting = FIRST_ROWS;
    while (fitting < rows && fitting <= table->row_mask) fitting *= 2;
    return SK_MIN(fitting, table->row_mask + 1);
}

bool sk_table_grow(const skein_allocator *allocator, sk_table *table, size_t rows) {
    if (table->room <= table->row_mask &&
        !resize_first_chunk(allocator, table, first_chunk_rows(table, rows)))
        return false;
    while (table->room < rows)
        if (!add_slab(allocator, table, rows)) return false;
    return true;
}

void sk_table_trim(const skein_allocator *allocator, sk_table *table) {
    size_t needed = sk_divide_up(table->count, table->row_mask + 1);
    while (table->slabs.count) {
        sk_block *last = &table->slabs.items[table->slabs.count - 1];
        size_t first = table->chunks.count - last->size / table->chunk_size;
        if (first >= needed) {
            release_last_slab(allocator, table);
            continue;
        }
        // Moves what is used of the last slab into one that fits, if memory for that is to be had.
        sk_block fitted = {.size = (needed - first) * table->chunk_size};
        if (fitted.size < last->size)
            fitted.bytes = allocator->allocate(fitted.size, table->alignment, allocator->data);
        if (!fitted.bytes) break;
        memcpy(fitted.bytes, last->bytes, fitted.size);
        release_last_slab(allocator, table);
        table->slabs.items[table->slabs.count++] = fitted;
        for (size_t i = 0; table->chunks.count < needed; i++)
            table->chunks.items[table->chunks.count++] = fitted.bytes + i * table->chunk_size;
        table->room = (uint32_t)(needed << table->shift);
    }
    if (!table->count) {
        sk_release(allocator, table->chunks);
        sk_release(allocator, table->slabs);
    } else if (table->chunks.count == 1 && first_chunk_rows(table, table->count) < table->room) {
        resize_first_chunk(allocator, table, first_chunk_rows(table, table->count));
    }
}

// The size is a constant in each call, so that the loop vectorises.
static inline void repeat(char *restrict to, const void *restrict value, size_t size,
                          size_t count) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, value, size);
}

void sk_table_fill(const sk_table *table, size_t column, size_t begin, size_t end,
                   const void *value) {
    size_t size = table->columns[column].size;
    for (size_t stop; begin < end; begin = stop) {
        stop = sk_chunk_end(table, begin, end);
        char *to = sk_value_at(table, begin, column);
        if (size == 4)
            repeat(to, value, 4, stop - begin);
        else if (size == 8)
            repeat(to, value, 8, stop - begin);
        else
            repeat(to, value, size, stop - begin);
    }
}

// The column of `from` that holds the same field as `column`, which is not 0; or 0 if none does.
static inline size_t counterpart(const sk_table *from, const sk_column *column) {
    size_t first = sk_first_column(from, column->component);
    return first ? first + column->field : 0;
}

static void copy_ticks(const sk_table *to, size_t to_row, const sk_table *from, size_t from_row,
                       uint64_t tick) {
    for (size_t i = 1; i < to->column_count; i++) {
        size_t source = counterpart(from, &to->columns[i]);
        sk_stamp(to, to_row, i, source ? sk_tick_of(from, from_row, source) : tick);
    }
}

void sk_table_copy(const sk_table *to, size_t to_row, const sk_table *from, size_t from_row,
                   size_t count, uint64_t tick) {
    for (size_t i = 0; i < to->column_count; i++) {
        size_t source = i ? counterpart(from, &to->columns[i]) : 0;
        if (source || !i)
            memcpy(sk_value_at(to, to_row, i), sk_value_at(from, from_row, source),
                   count * to->columns[i].size);
        else
            sk_table_fill(to, i, to_row, to_row + count, to->columns[i].initial);
    }
    if (to->watched) copy_ticks(to, to_row, from, from_row, tick);
}

// Copies the cells of one row for which the two tables' columns, taken in step, agree. Those of the
// `toggled` component are the only ones that either has alone.
SKEIN_INLINE void copy_cells(const sk_table *to, size_t to_row, const sk_table *from,
                             size_t from_row, uint32_t toggled, bool narrow) {
    char *target = sk_chunk_of(to, to_row);
    const char *origin = sk_chunk_of(from, from_row);
    size_t to_place = to_row & to->row_mask, from_place = from_row & from->row_mask;
    const sk_column *a = to->columns, *b = from->columns;
    ptrdiff_t gained = (ptrdiff_t)to->column_count - from->column_count;
    const sk_column *gap = a + (gained ? sk_first_column(gained > 0 ? to : from, toggled)
                                       : to->column_count),
                    *end = a + to->column_count;
    memcpy(target + a++->offset + to_place * sizeof(skein_entity),
           origin + b++->offset + from_place * sizeof(skein_entity), sizeof(skein_entity));
    for (const sk_column *stop = gap;; stop = end) {
        for (; a < stop; a++, b++) {
            size_t size = narrow ? sizeof(uint32_t) : a->size;
            sk_copy(target + a->offset + to_place * size, origin + b->offset + from_place * size,
                    size);
        }
        if (stop == end) return;
        a += SK_MAX(gained, 0);
        b -= SK_MIN(gained, 0);
    }
}

__attribute__((noinline)) static void copy_any_row(const sk_table *to, size_t to_row,
                                                   const sk_table *from, size_t from_row,
                                                   uint32_t toggled) {
    copy_cells(to, to_row, from, from_row, toggled, false);
    if (to->watched) copy_ticks(to, to_row, from, from_row, 0);
}

void sk_table_copy_row(const sk_table *to, size_t to_row, const sk_table *from, size_t from_row,
                       uint32_t toggled) {
    if (to->narrow && !to->watched)
        copy_cells(to, to_row, from, from_row, toggled, true);
    else
        copy_any_row(to, to_row, from, from_row, toggled);
}

skein_entity sk_table_remove(sk_table *table, uint32_t row) {
    uint32_t last = --table->count;
    if (row == last) return (skein_entity){0};
    skein_entity moved = *sk_entity_at(table, last);
    if (table->narrow && !table->watched)
        copy_cells(table, row, table, last, 0, true);
    else
        copy_any_row(table, row, table, last, 0);
    return moved;
}
