// Copying values within and between tables.
//
// The loops over rows are inlined once for each usual size of a field, so that a value moves with
// one instruction and not with a call to memcpy.
#include "ecs/table.h"

SKEIN_INLINE void repeat(char *restrict to, const void *restrict value, size_t size, size_t count) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, value, size);
}

void sk_table_fill(const sk_table *table, size_t column, size_t begin, size_t end,
                   const void *value) {
    size_t size = table->columns[column].size;
    char *to = sk_value_at(table, begin, column);
    switch (size) {
    case 4: repeat(to, value, 4, end - begin); break;
    case 8: repeat(to, value, 8, end - begin); break;
    default: repeat(to, value, size, end - begin);
    }
}

// The column of `table` that holds the same field as `column` of another table, or 0 if none does.
static inline size_t counterpart(const sk_table *table, const sk_column *column) {
    size_t first = sk_first_column(table, column->component);
    return first ? first + column->field : 0;
}

// A component that `from` lacks gets `tick`.
static void copy_ticks(const sk_table *to, size_t to_row, const sk_table *from, size_t from_row,
                       uint64_t tick) {
    for (size_t i = 1; i < to->column_count; i++) {
        size_t source = counterpart(from, &to->columns[i]);
        sk_stamp(to, to_row, i, source ? sk_tick_of(from, from_row, source) : tick);
    }
}

void sk_table_call_move_hooks(const sk_table *to, size_t to_row, const sk_table *from,
                              size_t from_row) {
    for (size_t i = 1; i < to->column_count; i++) {
        const sk_column *column = &to->columns[i];
        size_t source = column->desc->move ? counterpart(from, column) : 0;
        if (source)
            sk_relocate(column->desc, sk_value_at(to, to_row, i),
                        sk_value_at(from, from_row, source));
    }
}

void sk_table_move_all(const sk_table *to, size_t first, const sk_table *from, uint64_t tick) {
    size_t count = from->count;
    memcpy(sk_entity_at(to, first), sk_entity_at(from, 0), count * sizeof(skein_entity));
    for (size_t i = 1; i < to->column_count; i++) {
        const sk_column *column = &to->columns[i];
        size_t source = counterpart(from, column);
        if (source)
            memcpy(sk_value_at(to, first, i), sk_value_at(from, 0, source), count * column->size);
        else
            sk_table_fill(to, i, first, first + count, sk_column_default(column));
    }
    for (size_t row = 0; to->has_move_hooks && row < count; row++)
        sk_table_finish_move(to, first + row, from, row);
    if (!to->watched) return;
    // The two tables' chunks end at different rows.
    for (size_t row = 0; row < count;) {
        copy_ticks(to, first + row, from, row, tick);
        size_t end_in_to = sk_chunk_end(to, first + row, first + count) - first;
        row = sk_chunk_end(from, row, end_in_to);
    }
}

SKEIN_INLINE void copy_listed(char *to, const uint32_t *to_rows, const char *from,
                              const uint32_t *from_rows, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + to_rows[i] * size, from + from_rows[i] * size, size);
}

void sk_table_copy_rows(const sk_table *to, const uint32_t *to_rows, const sk_table *from,
                        const uint32_t *from_rows, size_t count) {
    for (size_t i = 1; i < to->column_count; i++) {
        const sk_column *column = &to->columns[i];
        size_t source = counterpart(from, column);
        if (!source) continue;
        const char *values = from->columns[source].values;
        switch (column->size) {
        case 4: copy_listed(column->values, to_rows, values, from_rows, count, 4); break;
        case 8: copy_listed(column->values, to_rows, values, from_rows, count, 8); break;
        default: copy_listed(column->values, to_rows, values, from_rows, count, column->size);
        }
    }
}

// One row of `count` neighbouring columns.
SKEIN_INLINE void copy_columns(const sk_column *to, size_t to_row, const sk_column *from,
                               size_t from_row, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t size = to[i].size;
        sk_copy(to[i].values + to_row * size, from[i].values + from_row * size, size);
    }
}

// Columns are in the order of their components. So the two tables have the same ones before those
// of `toggled`, and the same ones after them.
void sk_table_copy_row(const sk_table *to, size_t to_row, const sk_table *from, size_t from_row,
                       uint32_t toggled) {
    size_t shared = SK_MIN(to->column_count, from->column_count);
    size_t before = shared;
    if (toggled) before = sk_first_column(to, toggled) + sk_first_column(from, toggled);
    size_t after = shared - before;
    *sk_entity_at(to, to_row) = *sk_entity_at(from, from_row);
    copy_columns(to->columns + 1, to_row, from->columns + 1, from_row, before - 1);
    copy_columns(to->columns + to->column_count - after, to_row,
                 from->columns + from->column_count - after, from_row, after);
    if (to->watched) copy_ticks(to, to_row, from, from_row, 0);
}

skein_entity sk_table_remove(sk_table *table, uint32_t row) {
    SK_ASSERT(row < table->count && !table->hole_count);
    table->count--;
    uint32_t last = table->count;
    if (row == last) return (skein_entity){0};
    skein_entity moved = *sk_entity_at(table, last);
    *sk_entity_at(table, row) = moved;
    copy_columns(table->columns + 1, row, table->columns + 1, last, table->column_count - 1);
    sk_table_finish_move(table, row, table, last);
    if (table->watched) copy_ticks(table, row, table, last, 0);
    return moved;
}
