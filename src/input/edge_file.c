// See edge_file.h.
#include "input/edge_file.h"
#include "base/sort.h"
#include "input/agent_file.h"
#include "text/delimited.h"
#include "text/title.h"

#include <float.h>

enum { SOURCE, TARGET, WEIGHT, ROLES };
enum { MOST_UNTITLED_CELLS = 4 }; // SNAP and KONECT may add a time after the weight
#define NO_COLUMN SIZE_MAX

static const char *const aliases[ROLES][12] = {
    {"source", "from", "src", "fromnodeid", "node1", "id1", "sourceid", "fromid", "u", "v1"},
    {"target", "to", "dst", "tonodeid", "node2", "id2", "targetid", "toid", "v", "v2"},
    {"weight", "w"},
};

typedef struct reader {
    sk_graph *graph;
    const skein_allocator *allocator;
    sk_delimited table;
    size_t columns[ROLES];
    size_t first_cells;      // of the first row
    SK_ARRAY(sk_keyed) keys; // two for each edge: an id, and the end's place in this list
    SK_ARRAY(sk_keyed) spare;
    size_t loops, repeats;
} reader;

// ---- The header ----

static size_t find_column(const sk_cells *header, size_t role) {
    for (const char *const *alias = aliases[role]; *alias; alias++)
        for (size_t i = 0; i < sk_cell_count(header); i++)
            if (strcmp(sk_title_parse(sk_cell_text(header, i)).key, *alias) == 0) return i;
    return NO_COLUMN;
}

static size_t rate_header(const sk_cells *cells, void *data) {
    (void)data;
    if (sk_cells_filled(cells) < 2 || sk_cells_numbers(cells)) return 0;
    size_t rating = SK_WEAK_HEADER;
    if (find_column(cells, SOURCE) == NO_COLUMN || find_column(cells, TARGET) == NO_COLUMN)
        return rating;
    return rating + 2 + (find_column(cells, WEIGHT) != NO_COLUMN);
}

static bool take_no_subtitles(const sk_cells *cells, void *data) {
    (void)cells;
    (void)data;
    return false;
}

// Without known titles the ends come first, but after the untitled row numbers that pandas writes.
static void choose_columns(reader *reader) {
    const sk_delimited *table = &reader->table;
    for (size_t role = 0; role < ROLES; role++)
        reader->columns[role] = table->header_line ? find_column(&table->header, role) : role;
    if (reader->columns[SOURCE] != NO_COLUMN && reader->columns[TARGET] != NO_COLUMN) return;
    size_t first = 0;
    while (first < table->width && !*sk_cell_text(&table->header, first)) first++;
    reader->columns[SOURCE] = first;
    reader->columns[TARGET] = first + 1;
}

// ---- The rows ----

static skein_status read_id(const char *text, uint64_t *id, skein_error *error) {
    sk_numeral numeral = sk_read_numeral(text, 0);
    double value = numeral.value;
    if (!*text)
        return sk_fail(error, SKEIN_INVALID,
                       "an edge needs two ids; a list of neighbours for each node is not read");
    if (!(value >= 0 && value <= SK_MOST_ID && value == floor(value)) || numeral.doubtful)
        return sk_fail(error, SKEIN_INVALID,
                       "the id '%.40s' is no whole number from 0 to 2^53 - 1%s", text,
                       numeral.kind == SK_WORDS ? ": give the nodes numbers for names" : "");
    *id = (uint64_t)value;
    return SKEIN_OK;
}

// NetworkX writes an edge's attributes as {'weight': 2.0}, which the delimiter may have cut up.
static void find_weight_attribute(const sk_cells *row, char *text, size_t size) {
    static const char key[] = "'weight':";
    *text = 0;
    for (size_t i = WEIGHT; i < sk_cell_count(row); i++) {
        const char *value = strstr(sk_cell_text(row, i), key);
        if (!value) continue;
        value += strlen(key);
        if (!*value) value = sk_cell_text(row, i + 1);
        if (strstr(value, "np.") && strchr(value, '(')) value = strchr(value, '(') + 1;
        value += strspn(value, " ");
        snprintf(text, size, "%.*s", (int)strcspn(value, ",})"), value);
    }
}

static skein_status read_weight(reader *reader, float *weight, skein_error *error) {
    const sk_cells *row = &reader->table.row;
    const char *text = sk_cell_text(row, reader->columns[WEIGHT]);
    char attribute[64];
    if (*text == '{') {
        find_weight_attribute(row, attribute, sizeof attribute);
        text = attribute;
    }
    sk_numeral numeral = sk_read_numeral(text, 0);
    *weight = 1;
    if (numeral.kind == SK_GAP) return SKEIN_OK;
    if (!(fabs(numeral.value) <= FLT_MAX))
        return sk_fail(error, SKEIN_INVALID, "the weight '%.40s' is no number that a float holds",
                       text);
    *weight = (float)numeral.value;
    reader->graph->has_weights = true;
    return SKEIN_OK;
}

static skein_status check_untitled_width(reader *reader, skein_error *error) {
    const sk_cells *row = &reader->table.row;
    if (reader->table.header_line || *sk_cell_text(row, WEIGHT) == '{') return SKEIN_OK;
    size_t cells = sk_cells_filled(row);
    if (!reader->first_cells) reader->first_cells = cells;
    if (cells <= ROLES || (cells == reader->first_cells && cells <= MOST_UNTITLED_CELLS))
        return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "the row has %zu cells, but an edge is two ids and perhaps a weight; a matrix "
                   "or a list of neighbours is not read",
                   cells);
}

static skein_status read_edge(reader *reader, skein_error *error) {
    if (reader->graph->weights.count == SK_MOST_EDGES)
        return sk_fail(error, SKEIN_LIMIT, "a network has at most %d edges", SK_MOST_EDGES);
    SKEIN_TRY(check_untitled_width(reader, error));
    for (size_t end = SOURCE; end <= TARGET; end++) {
        sk_keyed key = {.index = reader->keys.count};
        SKEIN_TRY(read_id(sk_cell_text(&reader->table.row, reader->columns[end]), &key.key, error));
        if (!sk_push(reader->allocator, reader->keys, key)) return sk_no_memory(error, "a network");
    }
    float weight;
    SKEIN_TRY(read_weight(reader, &weight, error));
    if (!sk_push(reader->allocator, reader->graph->weights, weight))
        return sk_no_memory(error, "a network");
    return SKEIN_OK;
}

static skein_status read_rows(reader *reader, skein_error *error) {
    sk_delimited *table = &reader->table;
    bool found;
    if (sk_starts_with(table->sample.items, "%%MatrixMarket")) // its first row is the matrix's size
        SKEIN_TRY(sk_delimited_next(table, &found, error));
    for (;;) {
        SKEIN_TRY(sk_delimited_next(table, &found, error));
        if (!found) return SKEIN_OK;
        bool is_commented_header = table->header_line && sk_is_comment(table->header_text);
        if (!is_commented_header) SKEIN_TRY(sk_delimited_check_width(table, error));
        skein_status status = read_edge(reader, error);
        if (status == SKEIN_OK) continue;
        sk_error_prefix(error, "%s, line %zu: ", table->text.name, table->row_line);
        return status;
    }
}

// ---- From ids to a graph. These give false without memory ----

static bool number_agents(reader *reader) {
    sk_graph *graph = reader->graph;
    size_t ends = reader->keys.count;
    if (!sk_reserve(reader->allocator, reader->spare, ends) ||
        !sk_resize(reader->allocator, graph->edges, ends / 2))
        return false;
    const sk_keyed *sorted = sk_sort(NULL, reader->keys.items, reader->spare.items, ends);
    for (size_t i = 0; i < ends; i++) {
        bool is_new = i == 0 || sorted[i].key != sorted[i - 1].key;
        if (is_new && !sk_push(reader->allocator, graph->ids, sorted[i].key)) return false;
        size_t end = sorted[i].index;
        graph->edges.items[end / 2].ends[end % 2] = (uint32_t)graph->ids.count - 1;
    }
    return true;
}

// Sorts the edges, so that their order in the file does not matter. Of repeats, the last counts.
static void simplify(reader *reader) {
    sk_graph *graph = reader->graph;
    size_t count = graph->edges.count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *ends = graph->edges.items[i].ends;
        uint64_t key = (uint64_t)SK_MIN(ends[0], ends[1]) << 32 | SK_MAX(ends[0], ends[1]);
        reader->keys.items[i] = (sk_keyed){key, {skein_bits_of(graph->weights.items[i])}};
    }
    const sk_keyed *sorted = sk_sort(NULL, reader->keys.items, reader->spare.items, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        sk_edge edge = {{(uint32_t)(sorted[i].key >> 32), (uint32_t)sorted[i].key}};
        if (edge.ends[0] == edge.ends[1]) {
            reader->loops++;
        } else if (i + 1 < count && sorted[i + 1].key == sorted[i].key) {
            reader->repeats++;
        } else {
            graph->edges.items[kept] = edge;
            graph->weights.items[kept] = (float)skein_double_of(sorted[i].index);
            kept++;
        }
    }
    graph->edges.count = kept;
    graph->weights.count = kept;
}

static skein_status read_graph(reader *reader, const sk_notifier *notifier, skein_error *error) {
    sk_delimited *table = &reader->table;
    const char *name = table->text.name;
    sk_header_rules rules = {
        .least_numbers = 2, .rate = rate_header, .take_subtitles = take_no_subtitles};
    SKEIN_TRY(sk_delimited_find_header(table, rules, error));
    table->first_column = SK_FIRST_READ;
    choose_columns(reader);
    SKEIN_TRY(read_rows(reader, error));
    if (!reader->keys.count) return sk_fail(error, SKEIN_INVALID, "%s has no edges", name);
    if (!number_agents(reader)) return sk_no_memory(error, "a network");
    simplify(reader);
    table->uneven_rows = 0; // a weight is optional
    sk_delimited_report(table, notifier);
    if (reader->repeats)
        sk_remark(notifier, "%s: %zu row(s) repeat an edge, in either direction; each counts once",
                  name, reader->repeats);
    if (reader->loops)
        sk_remark(notifier, "%s: left out %zu edge(s) from an agent to itself", name,
                  reader->loops);
    return SKEIN_OK;
}

skein_status sk_read_edges(sk_graph *graph, const skein_allocator *allocator,
                           const skein_file *file, const sk_notifier *notifier,
                           skein_error *error) {
    if (!file->size) return sk_fail(error, SKEIN_INVALID, "%s has nothing in it", file->name);
    reader reader = {.graph = graph, .allocator = allocator};
    skein_status status = sk_delimited_open_memory(&reader.table, allocator, file->name,
                                                   file->bytes, file->size, error);
    if (status == SKEIN_OK) status = read_graph(&reader, notifier, error);
    sk_delimited_close(&reader.table);
    sk_release(allocator, reader.keys);
    sk_release(allocator, reader.spare);
    return status;
}

void sk_graph_release(sk_graph *graph, const skein_allocator *allocator) {
    sk_release(allocator, graph->ids);
    sk_release(allocator, graph->edges);
    sk_release(allocator, graph->weights);
}
