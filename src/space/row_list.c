// Listing a query's rows.
#include "space/row_list.h"

void sk_row_list_start(sk_row_list *roster, const skein_query *query) {
    roster->sheets.count = roster->columns.count = roster->count = 0;
    roster->width = 1 + query->column_count;
}

void sk_row_list_add(const skein_view *view) {
    sk_row_list *roster = view->data;
    const skein_allocator *allocator = &view->world->allocator;
    if (roster->sheets.count >> (32 - SK_CHUNK_BITS)) {
        sk_view_fail(view, SKEIN_LIMIT,
                     "the agents lie in more than 4 million separate runs of rows");
    } else if (sk_reserve(allocator, roster->columns, roster->columns.count + roster->width) &&
               sk_push(allocator, roster->sheets,
                       (sk_row_run){(uint32_t)roster->count, (uint32_t)view->count})) {
        char **columns = roster->columns.items + roster->columns.count;
        columns[0] = (char *)view->entities;
        for (size_t i = 1; i < roster->width; i++) columns[i] = view->columns[i - 1];
        roster->columns.count += roster->width;
        roster->count += view->count;
    } else {
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for a list of rows");
    }
}

bool sk_row_list_fill(sk_row_list *roster, skein_query *query) {
    sk_row_list_start(roster, query);
    return skein_query_each(query, sk_row_list_add, roster) == SKEIN_OK;
}

void sk_row_list_release(const skein_allocator *allocator, sk_row_list *roster) {
    sk_release(allocator, roster->sheets);
    sk_release(allocator, roster->columns);
}

bool sk_has_fields(const skein_world *world, skein_component component, skein_type type,
                   size_t count) {
    const skein_component_desc *desc = skein_component_describe(world, component);
    for (size_t i = 0; desc && i < desc->field_count; i++)
        if (desc->fields[i].type != type || desc->fields[i].size != sk_type_size(type))
            return false;
    return desc && desc->field_count == count;
}

skein_status sk_row_list_query(skein_world *world, const skein_term *terms, size_t count,
                               skein_component id, const char *filter, skein_query **query) {
    if (!sk_has_fields(world, id, SKEIN_U64, 1))
        return sk_world_fail(world, SKEIN_INVALID, "the id must be a component of one uint64_t");
    if (count >= SKEIN_MAX_TERMS)
        return sk_world_fail(world, SKEIN_LIMIT, "with the id, there are more than %d terms",
                             SKEIN_MAX_TERMS);
    skein_query_desc desc = {.size = sizeof desc, .filter = filter};
    for (size_t i = 0; i <= count; i++) {
        desc.terms[i] = i < count ? terms[i] : (skein_term){id, SKEIN_READ};
        SKEIN_TRY(sk_check_component(world, desc.terms[i].component));
    }
    return skein_query_create(world, &desc, query);
}
