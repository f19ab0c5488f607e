// Giving the rows that were read their final ids, and ordering them by those.
#include "base/sort.h"
#include "input/agent_reader.h"

// Rows without an id are numbered if no row has one. Otherwise they are skipped.
static void use_or_skip_rows_without_id(sk_agent_reader *reader) {
    if (reader->ids != SK_IDS_FROM_ROWS) {
        reader->rows_with_gaps += reader->without_id.total;
        return;
    }
    sk_agents empty = *reader->agents;
    *reader->agents = reader->without_id;
    reader->without_id = empty;
    reader->derives_velocities = false;
}

// An id of the other kind than the chosen frame has, a name or a number, matches no agent.
static double final_id(const sk_agent_reader *reader, double id) {
    bool is_name = id < 0;
    if (is_name != (reader->ids == SK_IDS_FROM_NAMES)) return SK_MOST_ID + 1;
    return is_name ? (double)reader->names.ids.items[(size_t)(-1 - id)] : id;
}

static skein_status order_by_id(const sk_agent_reader *reader, sk_agents *agents,
                                skein_error *error) {
    size_t count = agents->count;
    if (!count) return SKEIN_OK;
    if (!sk_resize(agents->allocator, agents->order, count))
        return sk_no_memory(error, "the table's agents");
    size_t size = 2 * count * sizeof(sk_keyed);
    sk_keyed *keys = sk_new(agents->allocator, size);
    if (!keys) return sk_no_memory(error, "the table's agents");
    for (size_t i = 0; i < count; i++) {
        double *id = &agents->rows.items[i * agents->width + agents->places[SK_ID]];
        *id = final_id(reader, *id);
        keys[i] = (sk_keyed){.key = (uint64_t)*id, .index = i};
    }
    const sk_keyed *sorted = sk_sort(NULL, keys, keys + count, count);
    for (size_t i = 0; i < count; i++) agents->order.items[i] = (uint32_t)sorted[i].index;
    sk_delete(agents->allocator, keys, size);
    return SKEIN_OK;
}

// Fails if the agent at `index` has the id of the one before it.
static skein_status check_not_repeated(const sk_agent_reader *reader, const sk_agents *agents,
                                       size_t index, skein_error *error) {
    const double *row = sk_agent_row(agents, index);
    const double *before = sk_agent_row(agents, index - 1);
    double id = row[agents->places[SK_ID]];
    if (id != before[agents->places[SK_ID]] || id > SK_MOST_ID) return SKEIN_OK;
    char text[48];
    if (reader->ids == SK_IDS_FROM_NAMES)
        snprintf(text, sizeof text, "'%.40s'", reader->names.names.items[(size_t)id].text);
    else
        snprintf(text, sizeof text, "%.0f", id);
    return sk_fail(error, SKEIN_INVALID, "%s, line %.0f: id %s is also on line %.0f", agents->name,
                   row[0], text, before[0]);
}

static skein_status settle_chosen_frame(sk_agent_reader *reader, skein_error *error) {
    SKEIN_TRY(order_by_id(reader, reader->agents, error));
    for (size_t i = 1; i < reader->agents->count; i++) {
        skein_error repeat;
        if (check_not_repeated(reader, reader->agents, i, &repeat) == SKEIN_OK) continue;
        return sk_fail(error, SKEIN_INVALID, "%s; give --columns %s or id=none", repeat.message,
                       sk_has_column(reader, SK_FRAME) ? "id=NAME" : "frame=NAME, id=NAME");
    }
    return SKEIN_OK;
}

// An id that is there twice, as after a cell has divided, has no one position. NaN marks that.
static skein_status settle_adjacent_frame(sk_agent_reader *reader, sk_agents *agents,
                                          skein_error *error) {
    SKEIN_TRY(order_by_id(reader, agents, error));
    size_t repeats = 0;
    skein_error repeat = {0};
    for (size_t i = 1; i < agents->count; i++) {
        if (check_not_repeated(reader, agents, i, repeats ? NULL : &repeat) == SKEIN_OK) continue;
        sk_agent_row(agents, i - 1)[agents->places[SK_X]] = NAN;
        sk_agent_row(agents, i)[agents->places[SK_X]] = NAN;
        repeats++;
    }
    size_t all_repeats = sk_allreduce_sum(reader->request->ranks, repeats);
    if (!repeats) sk_error_set(&repeat, SKEIN_INVALID, "an id is there twice"); // on another rank
    for (size_t i = 0; i < all_repeats; i++) sk_tolerate_fault(reader, &repeat);
    return SKEIN_OK;
}

skein_status sk_settle_ids(sk_agent_reader *reader, skein_error *error) {
    use_or_skip_rows_without_id(reader);
    if (!reader->agents->total)
        return sk_fail(error, SKEIN_INVALID, "%s has no agents%s", reader->agents->name,
                       reader->rows_with_gaps ? ": each row has a gap for its frame or position"
                                              : "");
    if (!sk_id_names_number(&reader->names)) return sk_no_memory(error, "the agents' names");
    SKEIN_TRY(settle_chosen_frame(reader, error));
    if (!reader->derives_velocities) return SKEIN_OK;
    SKEIN_TRY(settle_adjacent_frame(reader, &reader->adjacent[SK_AFTER].agents, error));
    return settle_adjacent_frame(reader, &reader->adjacent[SK_BEFORE].agents, error);
}
