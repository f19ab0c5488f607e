// Writing snapshots.
#include "ecs/snapshot.h"

typedef struct writer {
    skein_world *world;
    bool cloning;
    const char *unsaved; // a component whose value could not be saved
    sk_frames frames;
} writer;

#define PUT(writer, value) sk_frames_put(&(writer)->frames, &(value), sizeof(value))

static void put_number(writer *writer, size_t number) {
    uint32_t narrow = (uint32_t)number;
    PUT(writer, narrow);
}

static void put_text(writer *writer, const char *text) {
    put_number(writer, text ? strlen(text) : 0);
    if (text) sk_frames_put(&writer->frames, text, strlen(text));
}

static bool put_for_hook(void *bytes, size_t size, void *frames) {
    sk_frames_put(frames, bytes, size);
    return ((sk_frames *)frames)->status == SKEIN_OK;
}

static void put_values(writer *writer, const skein_component_desc *desc, const char *values,
                       size_t size, size_t count) {
    if (desc->host_owned) return;
    if (!desc->destroy) sk_frames_put(&writer->frames, values, size * count);
    for (size_t i = 0; desc->destroy && i < count; i++) {
        const void *value = values + i * size;
        if (writer->cloning)
            PUT(writer, value);
        else if (!desc->save ||
                 !desc->save(value, (skein_stream){put_for_hook, &writer->frames}, desc->data))
            writer->unsaved = desc->name;
    }
}

static void put_schemas(writer *writer) {
    const skein_world *world = writer->world;
    put_number(writer, world->components.count - 1);
    for (uint32_t id = 1; id < world->components.count; id++) {
        const skein_component_desc *desc = &sk_component_at(world, id)->desc;
        put_text(writer, desc->name);
        put_number(writer, sk_storage_flags(desc));
        put_number(writer, desc->field_count);
        for (size_t i = 0; i < desc->field_count; i++) {
            put_text(writer, desc->fields[i].name);
            put_number(writer, desc->fields[i].type);
            put_number(writer, desc->fields[i].size);
        }
    }
}

static void put_handles(writer *writer) {
    const sk_store *store = &writer->world->store;
    put_number(writer, store->records.count);
    SK_EACH (const sk_record, record, store->records) PUT(writer, record->generation);
    put_number(writer, store->vacant.count);
    sk_frames_put(&writer->frames, store->vacant.items, store->vacant.count * sizeof(uint32_t));
}

// Blocks of rows, and an empty block. A block is a chunk, but a reader must not count on that.
static void put_rows(writer *writer, const sk_table *table, const sk_sparse *set) {
    const skein_world *world = writer->world;
    for (size_t row = 0; row < table->count; row += table->row_mask + 1) {
        size_t count = sk_chunk_end(table, row, table->count) - row;
        const skein_entity *entities = sk_entity_at(table, row);
        put_number(writer, count);
        for (size_t i = 0; i < count; i++) put_number(writer, sk_index_of(entities[i]));
        SK_EACH_ID (id, &table->components) {
            const skein_component_desc *desc = &sk_component_at(world, id)->desc;
            size_t first = table->first_column[id];
            for (size_t i = 0; desc->field_count && i < (set ? count : 1); i++) {
                uint64_t tick = set ? 0 : sk_tick_of(table, row, first);
                if (set && set->ticks.count) tick = set->ticks.items[sk_index_of(entities[i])];
                PUT(writer, tick);
            }
            for (size_t i = 0; i < desc->field_count; i++)
                put_values(writer, desc, sk_value_at(table, row, first + i), desc->fields[i].size,
                           count);
        }
    }
    put_number(writer, 0);
}

// Empty archetypes are kept too: their order is the order in which later rows will be visited.
static void put_tables(writer *writer) {
    const sk_store *store = &writer->world->store;
    put_number(writer, store->tables.count);
    SK_EACH (sk_table *, table, store->tables) {
        SK_EACH_ID (id, &(*table)->components) put_number(writer, id);
        put_number(writer, 0);
        put_rows(writer, *table, NULL);
    }
    for (uint32_t id = 1; id < store->sparse.count; id++) {
        const sk_sparse *set = &store->sparse.items[id];
        if (!set->table || !set->table->count) continue;
        put_number(writer, id);
        put_rows(writer, set->table, set);
    }
    put_number(writer, 0);
}

static void put_resources(writer *writer) {
    const skein_world *world = writer->world;
    for (uint32_t id = 1; id < world->store.resources.count; id++) {
        const char *value = world->store.resources.items[id];
        const skein_component_desc *desc = &sk_component_at(world, id)->desc;
        if (value) put_number(writer, id);
        for (size_t i = 0; value && i < desc->field_count; i++)
            put_values(writer, desc, value + desc->fields[i].offset, desc->fields[i].size, 1);
    }
    put_number(writer, 0);
}

// Parents come before their children, and siblings in their order.
static void put_hierarchy(writer *writer) {
    const skein_world *world = writer->world;
    const sk_node *nodes = world->store.nodes.items;
    for (uint32_t root = 1; root <= world->store.nodes.count; root++)
        for (uint32_t link = nodes[root - 1].parent ? 0 : root; link;
             link = sk_node_after(world, link, root)) {
            if (!nodes[link - 1].parent && !nodes[link - 1].name) continue;
            put_number(writer, link);
            put_number(writer, nodes[link - 1].parent);
            put_text(writer, nodes[link - 1].name);
        }
    put_number(writer, 0);
}

static skein_status put_world(writer *writer) {
    skein_world *world = writer->world;
    const sk_store *store = &world->store;
    skein_stream out = writer->frames.stream;
    char magic[] = SK_SNAPSHOT_MAGIC;
    if (!out.transfer(magic, SK_MAGIC_SIZE, out.data))
        return sk_world_fail(world, SKEIN_IO, "the snapshot could not be written");
    put_number(writer, SK_SNAPSHOT_VERSION);
    PUT(writer, store->seed);
    PUT(writer, store->clock);
    PUT(writer, store->tick);
    put_number(writer, store->seen.count);
    sk_frames_put(&writer->frames, store->seen.items, store->seen.count * sizeof(uint64_t));
    put_schemas(writer);
    put_handles(writer);
    put_tables(writer);
    put_resources(writer);
    put_hierarchy(writer);
    if (!writer->unsaved) sk_frames_put_end(&writer->frames);
    if (writer->frames.status)
        return sk_world_fail(world, writer->frames.status, "the snapshot %s", writer->frames.fault);
    if (writer->unsaved)
        return sk_world_fail(world, SKEIN_FAILED,
                             "'%s' owns memory, and its save hook is missing or failed",
                             writer->unsaved);
    return SKEIN_OK;
}

skein_status sk_snapshot_write(skein_world *world, skein_stream out, bool cloning) {
    SKEIN_TRY(sk_check_unlocked(world));
    writer *writer = sk_new(&world->allocator, sizeof *writer);
    if (!writer) return sk_world_no_memory(world, "a snapshot");
    writer->world = world;
    writer->cloning = cloning;
    writer->frames.stream = out;
    skein_status status = put_world(writer);
    sk_delete(&world->allocator, writer, sizeof *writer);
    return status;
}
