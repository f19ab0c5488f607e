// Writing the agents of all ranks in the order of their ids. They pass through the leader a page at
// a time, so that it never holds many.
#include "run/capture.h"

enum { PAGE_ROWS = 1 << 14, FEWEST_ROWS = 256 };
typedef enum order { FIRST_PAGE, NEXT_PAGE, NO_MORE } order;

typedef struct pager {
    skein_ranks *ranks;
    const sk_frame *own;
    size_t next, quota; // in its order; and the most rows that a rank puts on a page
    char *parcel;
    sk_capture page; // the leader's
} pager;

// Copies a row of a frame to `bytes`, or back, and returns its size.
static size_t carry(const sk_frame *frame, size_t agent, char *bytes, bool back) {
    size_t used = 0;
    for (size_t i = 0; i < frame->series_count + 2; i++) {
        bool is_series = i < frame->series_count, is_has = i == frame->series_count;
        char *column = is_series ? frame->series[i].values
                       : is_has  ? (char *)frame->has
                                 : (char *)frame->species;
        size_t size = is_series ? sk_size_of(frame->series[i].type)
                      : is_has  ? sizeof *frame->has
                                : 1;
        if (!column) continue;
        sk_copy(back ? column + agent * size : bytes + used,
                back ? bytes + used : column + agent * size, size);
        used += size;
    }
    return used;
}

// A page ends at the lowest id at which some rank has used up its quota.
static bool send_page(pager *pager, order order) {
    const sk_frame *own = pager->own;
    if (order == FIRST_PAGE) pager->next = 0;
    size_t last = pager->next + pager->quota - 1, size = 0;
    double end = last < own->count ? (double)own->order[last].key : HUGE_VAL, unused = 0;
    sk_allreduce_range(pager->ranks, &end, &unused);
    for (; pager->next <= last && pager->next < own->count &&
           (double)own->order[pager->next].key <= end;
         pager->next++)
        size += carry(own, own->order[pager->next].index, pager->parcel + size, false);
    pager->ranks->out[0] = (skein_parcel){pager->parcel, size, false};
    return sk_alltoall(pager->ranks);
}

static order pass_order(skein_ranks *ranks, order given) {
    return sk_broadcast(ranks, &given, sizeof given) ? given : NO_MORE;
}

static size_t turn_page(void *data, bool first) {
    pager *pager = data;
    skein_ranks *ranks = pager->ranks;
    size_t rows = 0;
    if (!send_page(pager, pass_order(ranks, first ? FIRST_PAGE : NEXT_PAGE))) return 0;
    for (unsigned i = 0; i < ranks->count; i++)
        for (size_t at = 0; at < ranks->in[i].size; rows++)
            at += carry(&pager->page.frame, rows, (char *)ranks->in[i].bytes + at, true);
    sk_capture_order(&pager->page, rows);
    return rows;
}

skein_status sk_with_frame(skein_sim *sim, sk_capture *capture, sk_frame_fn *use, void *data,
                           skein_error *error) {
    skein_ranks *ranks = sim->desc.ranks;
    sk_capture_order(capture, capture->frame.count);
    if (!ranks) return use(&capture->frame, data, error);
    pager pager = {ranks, &capture->frame,
                   0,     SK_MAX(PAGE_ROWS / ranks->count, FEWEST_ROWS),
                   NULL,  {.frame = capture->frame}};
    size_t size = pager.quota * (capture->frame.series_count + 2) * sizeof(uint64_t);
    pager.parcel = sk_new(sk_allocator_of(sim), size);
    bool ready =
        pager.parcel &&
        sk_capture_reserve(sim, &pager.page, sk_is_root(ranks) * pager.quota * ranks->count, false);
    skein_status status =
        skein_ranks_agree(ranks, ready ? SKEIN_OK : sk_no_memory(error, "a page of agents"), error);
    pager.page.frame.count = sk_allreduce_sum(ranks, capture->frame.count);
    pager.page.frame.turn_page = turn_page;
    pager.page.frame.pager = &pager;
    if (status == SKEIN_OK && sk_is_root(ranks)) status = use(&pager.page.frame, data, error);
    for (order order; (order = pass_order(ranks, NO_MORE)) != NO_MORE;) send_page(&pager, order);
    sk_release(sk_allocator_of(sim), pager.page.memory);
    sk_delete(sk_allocator_of(sim), pager.parcel, size);
    return skein_ranks_agree(ranks, status, error);
}
