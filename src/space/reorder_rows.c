// Putting agents' rows in the order of the index. Agents drift from that order slowly, so for many
// steps afterwards the index reads and writes their rows almost in sequence.
#include "ecs/sort_rows.h"
#include "space/search.h"

enum { GRAIN = 8192, FITS_IN_CACHE = 8192 };

typedef struct shuffle {
    const sk_sorter *sorter;
    const sk_table *table;
    uint32_t *order;
} shuffle;

static void list_rows(const skein_job *job) {
    const shuffle *shuffle = job->data;
    for (size_t i = job->begin; i < job->end; i++) {
        uint32_t ref = shuffle->sorter->entries.items[i].ref;
        shuffle->order[i] = (ref >> SK_CHUNK_BITS << shuffle->table->shift) + ref % SK_CHUNK_ROWS;
    }
}

static void resort_table(sk_search *search, const sk_match *match, const skein_view *view) {
    sk_sorter *sorter = &search->seekers.sorter;
    const sk_table *table = match->table;
    sk_workers workers = sk_workers_of(view);
    skein_view rows = *view;
    rows.data = &sorter->roster;
    sk_row_list_start(&sorter->roster, search->sort_query);
    for (size_t row = 0; row < table->count; row += table->row_mask + 1)
        sk_visit_rows(search->sort_query, match, row, sk_chunk_end(table, row, table->count), &rows,
                      sk_row_list_add);
    search->seekers.geometry = sk_search_geometry(search, search->sort_query->rows);
    size_t carried = search->seekers.carried;
    search->seekers.carried = 0; // only the order is needed
    bool built = sk_strips_build(&search->seekers, view->world, workers);
    search->seekers.carried = carried;
    // The bins and the dealt entries have done their work, and lend their memory.
    if (!built || !sk_reserve(&view->world->allocator, sorter->dealt,
                              sk_divide_up(sk_reorder_spare_size(table), sizeof(sk_entry)))) {
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for an index of %u agents",
                     table->count);
        return;
    }
    if (sorter->entries.count < table->count) return; // the search will tell what is wrong
    shuffle shuffle = {sorter, table, sorter->bins.items};
    sk_loop(workers, "list", table->count, GRAIN, list_rows, &shuffle);
    sk_reorder_rows(view->world, table, shuffle.order, (char *)sorter->dealt.items,
                    &workers.parallel);
}

void sk_resort(const skein_view *view) {
    sk_search *search = view->data;
    skein_query *query = search->sort_query;
    if (sk_query_refresh(query) != SKEIN_OK) {
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for a query");
        return;
    }
    SK_EACH (const uint32_t, i, query->occupied) {
        const sk_match *match = &query->matches.items[*i];
        if (match->direct && match->table->count > FITS_IN_CACHE) resort_table(search, match, view);
    }
}
