// The search over links: each seeker's list is those of its links' other ends that are targets.
#include "space/search.h"

static size_t entity_index(const sk_batch *batch, size_t row) {
    return sk_index_of(sk_row_list_entity(&batch->search->seekers.rows, batch->refs[row]));
}

// An entity that is newer than the adjacency has no links.
static size_t first_link(const sk_adjacency *adjacency, size_t index) {
    return adjacency->starts.items[SK_MIN(index, adjacency->starts.count - 1)];
}

// Returns the number of all the batch's neighbours, or SIZE_MAX without memory.
SKEIN_INLINE size_t list_ends(sk_batch *batch, bool with_values) {
    const sk_adjacency *adjacency = &batch->search->adjacency;
    const uint32_t *ends = adjacency->ends.items;
    const uint32_t *slots_of_entities = batch->search->slots_of_entities.items;
    size_t count = 0;
    for (size_t row = 0; row < batch->shown.count; row++) {
        const size_t index = entity_index(batch, row);
        const size_t begin = first_link(adjacency, index);
        const size_t end = first_link(adjacency, index + 1);
        if (!sk_batch_reserve(batch, slots, count + end - begin)) return SIZE_MAX;
        if (with_values && !sk_batch_reserve(batch, link_values, count + end - begin))
            return SIZE_MAX;
        uint32_t *slots = batch->slots.items;
        batch->starts[row] = (uint32_t)count;
        for (size_t link = begin; link < end; link++) {
            // Written always, and kept for a target: a branch would often be missed.
            const uint32_t slot = slots_of_entities[ends[link]];
            slots[count] = slot;
            if (with_values) batch->link_values.items[count] = adjacency->values.items[link];
            count += slot != SK_NO_SLOT;
        }
        batch->neighbors[row] = (uint32_t)count - batch->starts[row];
        // Growing an array keeps only the items that it counts.
        batch->slots.count = count;
        if (with_values) batch->link_values.count = count;
    }
    return count;
}

// With fields of its link, a neighbour is different for each seeker. So the batch gets copies.
static bool join_values(sk_batch *batch, size_t count) {
    const sk_search *search = batch->search;
    const size_t size = search->rule.real_size;
    const sk_component *kind = sk_component_of(search->view->world, search->desc.links);
    const size_t words = search->rule.other_size / size;
    const size_t pitch = sk_pitch_for(count, size);
    if (!sk_batch_reserve(batch, others, words * pitch) ||
        !sk_batch_reserve(batch, other_refs, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const size_t slot = batch->slots.items[i];
        batch->other_refs.items[i] = search->targets->refs[slot];
        for (size_t word = 0; word < search->other_words.count; word++)
            sk_copy(batch->others.items + word * pitch + i * size,
                    search->others.items + word * search->others_pitch + slot * size, size);
    }
    for (size_t w = 0; w < search->link_words.count; w++) {
        const sk_word word = search->link_words.items[w];
        const size_t offset = kind->desc.fields[word.column].offset + word.offset;
        char *column = memset(batch->others.items + word.index * pitch, 0, count * size);
        for (size_t i = 0; i < count; i++)
            sk_copy(column + i * size, batch->link_values.items[i] + offset, word.bytes);
    }
    return sk_batch_own_others(batch, count).values;
}

void sk_meet_linked(const skein_job *job) {
    const sk_search *search = job->data;
    const bool with_values = search->link_words.count;
    sk_batch *batch = sk_batch_of(search, job->worker);
    for (size_t first = job->begin; first < job->end; first += SKEIN_BATCH) {
        sk_batch_load(batch, NULL, first, SK_MIN(SKEIN_BATCH, job->end - first));
        size_t count = with_values ? list_ends(batch, true) : list_ends(batch, false);
        if (count == SIZE_MAX || (with_values && !join_values(batch, count))) return;
        sk_batch_meet_lists(batch);
        sk_batch_finish(batch);
    }
}
