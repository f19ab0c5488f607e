// A search among ranks. Each rank tells the others which stretches of one axis its seekers can see,
// and gets copies of their targets there. These ghosts join the roster as further sheets, so the
// index, and with it each agent's order of neighbours, is what one process would have. Nothing here
// relies on which rank holds an agent; that only decides how many ghosts there are.
#include "base/ranks.h"
#include "space/search.h"

enum { MOST_BINS = 1 << 14, BINS_IN_REACH = 8, NARROW_SHEET = 16 * BINS_IN_REACH };

// The axis is cut into bins. Unless it is periodic, they are folded onto one another.
typedef struct ruler {
    size_t axis, real_size;
    double per_length;
    int64_t bins, reach;
} ruler;

typedef struct outlook {
    uint64_t seekers, targets, wanted[MOST_BINS / 64];
} outlook;

static ruler ruler_for(const sk_search *search) {
    const skein_search_desc *desc = &search->desc;
    sk_geometry geometry = sk_search_geometry(search, 0);
    ruler ruler = {.axis = sk_split_axis(desc->box, geometry.dim),
                   .real_size = geometry.real_size,
                   .bins = MOST_BINS};
    double reach = sk_safe_reach(&geometry, desc->radius), size = desc->box.size[ruler.axis];
    double fitting = fmin(size / reach * BINS_IN_REACH, MOST_BINS);
    if (desc->box.boundary == SKEIN_PERIODIC)
        fitting = (double)(ruler.bins = (int64_t)ceil(fitting));
    ruler.per_length = fitting / size;
    ruler.reach = (int64_t)ceil(reach * ruler.per_length) + 1; // one more for rounding
    return ruler;
}

static int64_t unfolded_bin(const ruler *ruler, double x) {
    return (int64_t)floor(fmin(fmax(x * ruler->per_length, -0x1p50), 0x1p50));
}

static size_t folded(const ruler *ruler, int64_t bin) {
    return (size_t)(bin >= 0 && bin < ruler->bins
                        ? bin
                        : (bin % ruler->bins + ruler->bins) % ruler->bins);
}

static bool is_set(const uint64_t *bits, size_t bin) {
    return bits[bin / 64] >> bin % 64 & 1;
}

static void set(uint64_t *bits, size_t bin) {
    bits[bin / 64] |= (uint64_t)1 << bin % 64;
}

static const char *coordinates_of(const sk_strips *strips, const ruler *ruler, size_t sheet) {
    return sk_columns_of(&strips->sorter.roster, sheet)[strips->position + ruler->axis];
}

static size_t bin_of_row(const ruler *ruler, const char *coordinates, size_t row) {
    return folded(ruler, unfolded_bin(ruler, sk_real_at(coordinates, ruler->real_size, row)));
}

// Most sheets lie within a few bins, and are dealt with as a whole.
typedef struct sk_stretch stretch;

static void measure_sheets(const skein_job *job) {
    const sk_search *search = job->data;
    const ruler ruler = ruler_for(search);
    size_t seekers = search->seekers.sorter.roster.sheets.count;
    for (size_t i = job->begin; i < job->end; i++) {
        const sk_strips *strips = i < seekers ? &search->seekers : search->targets;
        size_t sheet = i < seekers ? i : i - seekers;
        sk_range range = sk_range_of(coordinates_of(strips, &ruler, sheet), ruler.real_size,
                                     strips->sorter.roster.sheets.items[sheet].count);
        search->stretches.items[i] =
            (stretch){unfolded_bin(&ruler, range.low), unfolded_bin(&ruler, range.high)};
    }
}

static void find_wanted(const sk_search *search, const ruler *ruler, uint64_t *wanted) {
    const sk_row_list *roster = &search->seekers.sorter.roster;
    uint64_t held[MOST_BINS / 64] = {0};
    for (size_t sheet = 0; sheet < roster->sheets.count; sheet++) {
        stretch stretch = search->stretches.items[sheet];
        bool narrow = stretch.last - stretch.first < NARROW_SHEET;
        for (int64_t bin = stretch.first; narrow && bin <= stretch.last; bin++)
            set(held, folded(ruler, bin));
        for (size_t row = 0; !narrow && row < roster->sheets.items[sheet].count; row++)
            set(held, bin_of_row(ruler, coordinates_of(&search->seekers, ruler, sheet), row));
    }
    for (int64_t bin = 0, next = -ruler->reach; bin < ruler->bins; bin++)
        for (next = SK_MAX(next, bin - ruler->reach);
             is_set(held, (size_t)bin) && next <= bin + ruler->reach; next++)
            set(wanted, folded(ruler, next));
}

// On its way, a ghost is its id and then its numbers.
static size_t ghost_size(const sk_row_list *roster, size_t real_size) {
    return sizeof(uint64_t) + (roster->width - 2) * real_size;
}

static bool pack_sheet(sk_search *search, const ruler *ruler, size_t sheet,
                       const uint64_t *wanted) {
    const sk_row_list *roster = &search->targets->sorter.roster;
    const size_t count = roster->sheets.items[sheet].count, size = ruler->real_size;
    char *const *columns = sk_columns_of(roster, sheet);
    sk_bytes *out = &search->outgoing;
    if (!sk_reserve(&search->view->world->allocator, *out,
                    out->count + count * ghost_size(roster, size)))
        return false;
    for (size_t row = 0; row < count; row++) {
        if (!is_set(wanted, bin_of_row(ruler, coordinates_of(search->targets, ruler, sheet), row)))
            continue;
        memcpy(out->items + out->count, columns[roster->width - 1] + row * sizeof(uint64_t),
               sizeof(uint64_t));
        out->count += sizeof(uint64_t);
        for (size_t i = 1; i < roster->width - 1; i++, out->count += size)
            sk_copy(out->items + out->count, columns[i] + row * size, size);
    }
    return true;
}

static bool pack_ghosts(sk_search *search, const ruler *ruler, const uint64_t *wanted) {
    size_t sheets = search->targets->sorter.roster.sheets.count;
    const stretch *stretches = search->stretches.items + search->stretches.count - sheets;
    for (size_t sheet = 0; sheet < sheets; sheet++) {
        bool some = stretches[sheet].last - stretches[sheet].first >= ruler->bins;
        for (int64_t bin = stretches[sheet].first; !some && bin <= stretches[sheet].last; bin++)
            some = is_set(wanted, folded(ruler, bin));
        if (some && !pack_sheet(search, ruler, sheet, wanted)) return false;
    }
    return true;
}

static bool unpack_ghosts(sk_search *search, const skein_ranks *ranks, size_t real_size) {
    const skein_allocator *allocator = &search->view->world->allocator;
    sk_row_list *roster = &search->targets->sorter.roster;
    size_t size = ghost_size(roster, real_size), last = roster->width - 1, count = 0;
    for (unsigned i = 0; i < ranks->count; i++) count += ranks->in[i].size / size;
    if (!sk_reserve(allocator, search->ghosts, count * roster->width + 1)) return false;
    char *columns[SKEIN_MAX_COLUMNS + 1] = {0};
    for (size_t i = 0; i <= last; i++) columns[i] = (char *)(search->ghosts.items + i * count);
    memset(search->ghosts.items, 0, count * sizeof(skein_entity)); // they are no entities here
    for (size_t from = 0, row = 0; from < ranks->count; from++)
        for (size_t at = 0; at < ranks->in[from].size; at += size, row++) {
            const char *ghost = (const char *)ranks->in[from].bytes + at;
            memcpy(&search->ghosts.items[last * count + row], ghost, sizeof(uint64_t));
            for (size_t i = 1; i < last; i++)
                sk_copy(columns[i] + row * real_size,
                        ghost + sizeof(uint64_t) + (i - 1) * real_size, real_size);
        }
    for (size_t row = 0; row < count; row += SK_CHUNK_ROWS) {
        void *starts[SKEIN_MAX_COLUMNS];
        for (size_t i = 1; i <= last; i++)
            starts[i - 1] = columns[i] + row * (i < last ? real_size : sizeof(uint64_t));
        skein_view sheet = *search->view;
        sheet.count = SK_MIN(count - row, SK_CHUNK_ROWS);
        sheet.entities = (const skein_entity *)search->ghosts.items + row;
        sheet.columns = starts;
        sheet.data = roster;
        sk_row_list_add(&sheet);
    }
    return true;
}

static bool trade_ghosts(sk_search *search, skein_ranks *ranks, size_t *agents) {
    const sk_row_list *seekers = &search->seekers.sorter.roster,
                      *targets = &search->targets->sorter.roster;
    const ruler ruler = ruler_for(search);
    size_t sheets = seekers->sheets.count + (targets == seekers ? 0 : targets->sheets.count);
    if (!sk_resize(&search->view->world->allocator, search->stretches, sheets)) return false;
    sk_loop(sk_workers_of(search->view), "halo", sheets, 16, measure_sheets, search);
    outlook own = {seekers->count, targets->count, {0}};
    find_wanted(search, &ruler, own.wanted);
    if (!sk_allgather(ranks, &own,
                      offsetof(outlook, wanted) +
                          sk_divide_up((size_t)ruler.bins, 64) * sizeof(uint64_t)))
        return false;
    search->outgoing.count = own.seekers = own.targets = 0;
    for (unsigned i = 0; i < ranks->count; i++) {
        const outlook *theirs = ranks->in[i].bytes;
        size_t before = search->outgoing.count;
        own.seekers += theirs->seekers;
        own.targets += theirs->targets;
        if (i != ranks->rank && !pack_ghosts(search, &ruler, theirs->wanted)) return false;
        ranks->out[i].size = search->outgoing.count - before;
    }
    *agents = SK_MAX(own.seekers, own.targets);
    sk_lay_parcels(ranks, search->outgoing.items);
    return sk_alltoall(ranks) && unpack_ghosts(search, ranks, ruler.real_size);
}

bool sk_halo_add(sk_search *search, size_t *agents) {
    if (!trade_ghosts(search, search->ranks, agents))
        sk_view_fail(search->view, SKEIN_NO_MEMORY, "out of memory for other ranks' agents");
    return !search->view->context->error.status;
}

void sk_halo_total(skein_ranks *ranks, skein_total *total) {
    const skein_total own = *total;
    if (!sk_allgather(ranks, &own, sizeof own)) return;
    for (unsigned i = 0; i < ranks->count; i++) {
        const skein_total *theirs = ranks->in[i].bytes; // whole numbers, which add in any order
        if (i != ranks->rank)
            *total = (skein_total){total->sum + theirs->sum, fmin(total->min, theirs->min),
                                   fmax(total->max, theirs->max), total->count + theirs->count};
    }
}
