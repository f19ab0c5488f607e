// The rows that a query matches, listed so that any one can be reached from a 32-bit reference.
#ifndef SK_ROW_LIST_H
#define SK_ROW_LIST_H

#include "sched/schedule.h"

// The rows of one view.
typedef struct sk_row_run {
    uint32_t first, count; // among all the roster's rows
} sk_row_run;

// A reference is a sheet's number above a row in it. A sheet's columns are its entities, and then
// the query's; the query's last term is the id.
typedef struct sk_row_list {
    SK_ARRAY(sk_row_run) sheets;
    SK_ARRAY(char *) columns;
    size_t width, count;
} sk_row_list;

static inline char *const *sk_columns_of(const sk_row_list *roster, size_t sheet) {
    return roster->columns.items + sheet * roster->width;
}

static inline char *sk_row_list_value(const sk_row_list *roster, uint32_t ref, size_t column,
                                      size_t size) {
    return sk_columns_of(roster, ref >> SK_CHUNK_BITS)[column] + ref % SK_CHUNK_ROWS * size;
}

static inline skein_entity sk_row_list_entity(const sk_row_list *roster, uint32_t ref) {
    return *(const skein_entity *)sk_row_list_value(roster, ref, 0, sizeof(skein_entity));
}

static inline uint64_t sk_row_list_id(const sk_row_list *roster, uint32_t ref) {
    return *(const uint64_t *)sk_row_list_value(roster, ref, roster->width - 1, sizeof(uint64_t));
}

// Empties the roster, for views of `query` to be added with it as their data.
void sk_row_list_start(sk_row_list *roster, const skein_query *query);
skein_view_fn sk_row_list_add;

// Both at once, for all matches. A failure fails the running system.
bool sk_row_list_fill(sk_row_list *roster, skein_query *query);
void sk_row_list_release(const skein_allocator *allocator, sk_row_list *roster);

// Makes a query of `count` terms and the id. Refuses what cannot be reached in place.
skein_status sk_row_list_query(skein_world *world, const skein_term *terms, size_t count,
                               skein_component id, const char *filter, skein_query **query);

// Whether a component is `count` fields of one type.
bool sk_has_fields(const skein_world *world, skein_component component, skein_type type,
                   size_t count);

#endif
