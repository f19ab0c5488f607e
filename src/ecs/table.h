// Rows of entities with the same components, stored as columns in chunks. An archetype is a table,
// and so are the values of a sparse component.
//
// A chunk starts with a tick for each column, and then come the columns, each on whole cache lines.
// Column 0 holds the entities. Rows are dense: row r is in chunk r >> shift. So that a small table
// is small, its first chunk starts short and doubles until it is full size.
#ifndef SK_TABLE_H
#define SK_TABLE_H

#include "ecs/component.h"
#include "ecs/mask.h"

#include <stdatomic.h>

enum { SK_CHUNK_BITS = 10, SK_CHUNK_ROWS = 1 << SK_CHUNK_BITS }; // the most that a chunk holds

typedef struct sk_column {
    size_t offset; // in a chunk
    uint32_t size; // of one value
    uint16_t component, field;
    const char *initial; // the default value
} sk_column;

typedef struct sk_table {
    uint32_t count, room; // rows in use, and allocated
    uint32_t shift, row_mask;
    uint32_t index; // among the archetypes
    uint32_t component_count, column_count, id_span;
    bool watched, has_hooks; // whether any of its components is or does
    bool narrow;             // all its fields have four bytes, as most do
    SK_ARRAY(char *) chunks;
    sk_column *columns;
    uint16_t *first_column; // by component id, below id_span; 0 if absent
    size_t chunk_size, alignment;
    SK_ARRAY(sk_block) slabs; // the allocations that hold the chunks
    sk_mask components;
} sk_table;

static inline uint32_t sk_first_column(const sk_table *table, uint32_t id) {
    return id < table->id_span ? table->first_column[id] : 0;
}

static inline char *sk_chunk_of(const sk_table *table, size_t row) {
    return table->chunks.items[row >> table->shift];
}

static inline char *sk_value_at(const sk_table *table, size_t row, size_t column) {
    const sk_column *where = &table->columns[column];
    return sk_chunk_of(table, row) + where->offset + (row & table->row_mask) * where->size;
}

static inline skein_entity *sk_entity_at(const sk_table *table, size_t row) {
    return (skein_entity *)(sk_chunk_of(table, row) + table->columns[0].offset) +
           (row & table->row_mask);
}

// Where the chunk that holds `row` ends, or `end` if that comes first.
static inline size_t sk_chunk_end(const sk_table *table, size_t row, size_t end) {
    return SK_MIN((row | table->row_mask) + 1, end);
}

// When the chunk's values of a component, named by its first column, last changed. Workers that
// share a chunk store the same tick, and the schedule orders all else, so accesses are relaxed.
static inline uint64_t sk_tick_of(const sk_table *table, size_t row, size_t column) {
    return atomic_load_explicit((_Atomic uint64_t *)sk_chunk_of(table, row) + column,
                                memory_order_relaxed);
}

static inline void sk_stamp(const sk_table *table, size_t row, size_t column, uint64_t tick) {
    if (tick > sk_tick_of(table, row, column))
        atomic_store_explicit((_Atomic uint64_t *)sk_chunk_of(table, row) + column, tick,
                              memory_order_relaxed);
}

sk_table *sk_table_create(const skein_world *world, const sk_mask *components);
void sk_table_destroy(const skein_allocator *allocator, sk_table *table);

// Notes whether the table's components are watched or need care.
void sk_table_review(const skein_world *world, sk_table *table);

bool sk_table_grow(const skein_allocator *allocator, sk_table *table, size_t rows);
void sk_table_trim(const skein_allocator *allocator, sk_table *table);

static inline bool sk_table_reserve(const skein_allocator *allocator, sk_table *table,
                                    size_t rows) {
    return rows <= table->room || sk_table_grow(allocator, table, rows);
}

// Counts `count` more rows, for which there is room, and returns the first. Their values are unset.
static inline uint32_t sk_table_extend(sk_table *table, uint32_t count) {
    uint32_t first = table->count;
    table->count += count;
    if (count == 1 && first & table->row_mask) return first;
    for (size_t row = sk_round_up(first, table->row_mask + 1); row < table->count;
         row += table->row_mask + 1)
        memset(sk_chunk_of(table, row), 0, table->column_count * sizeof(uint64_t));
    return first;
}

// Sets rows [begin, end) of a column to one value.
void sk_table_fill(const sk_table *table, size_t column, size_t begin, size_t end,
                   const void *value);

// Gives `count` rows of `to` the entities and values of rows of `from`, and defaults for the rest,
// which are stamped with `tick`. Each range lies in one chunk.
void sk_table_copy(const sk_table *to, size_t to_row, const sk_table *from, size_t from_row,
                   size_t count, uint64_t tick);

// The same for one row, where `to` is `from` or has one component more or less, whose value is left
// unset.
void sk_table_copy_row(const sk_table *to, size_t to_row, const sk_table *from, size_t from_row,
                       uint32_t toggled);

// Moves the last row into `row`. Returns the entity that moved, or null if `row` was the last.
skein_entity sk_table_remove(sk_table *table, uint32_t row);

#endif
