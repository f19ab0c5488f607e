// Applying many births and deaths on all threads.
//
// It serves where each command concerns only the row that gave it: that entity dies, or is cloned
// and the clone given values. One system's segments then cannot meet, so they run at once. Newborn
// go to rows counted out beforehand, the dead leave holes, and at the end the last rows fill those.
// Handles and values come out as in ecs/apply.c. The order of the rows differs, so whether this way
// is taken depends on the commands alone, never on how they were cut into segments.
#include "ecs/value.h"
#include "sched/schedule.h"

enum { FEWEST_COMMANDS = 512, ROWS_FOR_EACH_COMMAND = 32, GRAIN_COMMANDS = 1024, GRAIN_CHUNKS = 4 };

static sk_commands *buffer_of(const sk_turnover *turnover, size_t segment) {
    return turnover->world->buffers.items[turnover->world->merged.items[segment].buffer];
}

// The entity in the row that gave a command to destroy or to clone.
static skein_entity giver_of(const sk_command *command) {
    return command->verb == SK_CLONE ? command->other : command->entity;
}

static bool is_suited(const skein_schedule *schedule) {
    const skein_world *world = schedule->world;
    size_t commands = 0;
    for (const sk_lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count;
         lane++) {
        if (lane->commands.beyond_turnover) return false;
        commands += lane->commands.list.count;
    }
    return commands >= SK_MAX(FEWEST_COMMANDS, world->store.alive / ROWS_FOR_EACH_COMMAND) &&
           !world->sparse_ids.count && !world->store.nodes.count && !sk_first_referrer(world);
}

// Takes all the memory, and changes nothing that counts.
static bool count_out(sk_turnover *turnover, size_t *births) {
    skein_world *world = turnover->world;
    const skein_allocator *allocator = &world->allocator;
    turnover->shares.count = turnover->gains.count = 0;
    if (!sk_resize(allocator, turnover->shares, world->merged.count) ||
        !sk_resize(allocator, turnover->gains, world->store.tables.count))
        return false;
    for (size_t i = 0; i < world->merged.count; i++) {
        const sk_segment *segment = &world->merged.items[i];
        const sk_command *first = buffer_of(turnover, i)->list.items + segment->begin;
        sk_table *table = sk_table_at(world, sk_record_of(world, giver_of(first))->table);
        uint32_t *gain = &turnover->gains.items[table->index];
        turnover->shares.items[i] =
            (sk_share){.table = table, .first_birth = *births, .first_row = table->count + *gain};
        *births += segment->births;
        *gain += segment->births;
        if (table->has_hooks || table->watched || *births > SK_MAX_ENTITIES ||
            !sk_table_reserve(allocator, table, table->count + *gain) ||
            !sk_reserve(allocator, turnover->holes, table->chunks.count + 1))
            return false;
    }
    return sk_handles_reserve(world, *births) == SKEIN_OK;
}

// The `birth`th that sk_handle_take would have given.
static skein_entity handle_for(const sk_turnover *turnover, size_t birth) {
    const skein_world *world = turnover->world;
    return birth < turnover->vacant
               ? sk_entity_by_index(world, world->store.vacant.items[turnover->vacant - 1 - birth])
               : sk_entity_make((uint32_t)(turnover->records + birth - turnover->vacant), 1);
}

// Commands that are done lend their room to the list of freed handles.
static void bury(sk_share *share, sk_command *commands, sk_record *record) {
    skein_entity *cell = sk_entity_at(share->table, record->row);
    if (++record->generation < SK_STAND_IN) commands[share->freed++].sequence = sk_index_of(*cell);
    record->table = SK_NO_TABLE;
    cell->bits = 0;
    share->deaths++;
}

static void carry_out(const sk_turnover *turnover, size_t index) {
    const skein_world *world = turnover->world;
    const sk_segment *segment = &world->merged.items[index];
    sk_commands *buffer = buffer_of(turnover, index);
    sk_command *commands = buffer->list.items + segment->begin,
               *end = buffer->list.items + segment->end;
    sk_share share = turnover->shares.items[index];
    for (const sk_command *command = commands; command < end; command++)
        __builtin_prefetch(
            &world->store.records
                 .items[command->verb == SK_SET ? 0 : sk_index_of(giver_of(command))]);
    uint32_t born = 0;
    for (const sk_command *command = commands; command < end; command++) {
        skein_entity *young =
            command->verb == SK_DESTROY ? NULL : &buffer->born.items[sk_index_of(command->entity)];
        sk_record *record =
            sk_record_of(world, command->verb == SK_SET ? *young : giver_of(command));
        share.dropped += !record;
        if (command->verb == SK_CLONE) {
            *young = handle_for(turnover, share.first_birth + born);
            sk_record *own = &world->store.records.items[sk_index_of(*young)];
            *own =
                (sk_record){sk_generation_of(*young), share.table->index, share.first_row + born++};
            if (record) sk_table_copy_row(share.table, own->row, share.table, record->row, 0);
            *sk_entity_at(share.table, own->row) = *young;
            if (!record) bury(&share, commands, own);
        } else if (record && !young) {
            bury(&share, commands, record);
        } else if (record && command->value) {
            sk_value_write(
                (sk_place){share.table, record->row, share.table->first_column[command->component]},
                &sk_component_at(world, command->component)->desc, command->value);
        }
    }
    turnover->shares.items[index] = share;
}

static void carry_out_segments(const skein_job *job) {
    const sk_turnover *turnover = job->data;
    for (size_t i = job->begin; i < job->end; i++) carry_out(turnover, turnover->first_segment + i);
}

static void free_handles(const skein_job *job) {
    const sk_turnover *turnover = job->data;
    for (size_t i = job->begin; i < job->end; i++) {
        const sk_share *share = &turnover->shares.items[i];
        const sk_command *list =
            buffer_of(turnover, i)->list.items + turnover->world->merged.items[i].begin;
        for (size_t j = 0; j < share->freed; j++)
            turnover->world->store.vacant.items[share->first_freed + j] = list[j].sequence;
    }
}

static void count_holes(const skein_job *job) {
    const sk_turnover *turnover = job->data;
    const sk_table *table = turnover->table;
    for (size_t chunk = job->begin; chunk < job->end; chunk++) {
        size_t first = chunk << table->shift,
               count = sk_chunk_end(table, first, table->count) - first;
        const skein_entity *entities = sk_entity_at(table, first);
        uint32_t holes = 0;
        for (size_t row = 0; row < count; row++) holes += !sk_generation_of(entities[row]);
        turnover->holes.items[chunk + 1] = holes;
    }
}

// The row just past the living one that has `after` living ones behind it.
static size_t past_survivor(const sk_turnover *turnover, size_t after) {
    const sk_table *table = turnover->table;
    size_t low = 0, high = sk_divide_up(table->count, table->row_mask + 1), row = table->count,
           living = 0;
    for (const uint32_t *holes = turnover->holes.items, all = holes[high]; high - low > 1;) {
        size_t middle = (low + high) / 2,
               from_there = table->count - (middle << table->shift) - (all - holes[middle]);
        if (from_there > after)
            low = middle;
        else
            high = middle, row = middle << table->shift, living = from_there;
    }
    while (living < after) living += sk_entity_at(table, --row)->bits != 0;
    return row;
}

// The first hole takes the last living row, and so on.
static void fill_holes(const skein_job *job) {
    const sk_turnover *turnover = job->data;
    const sk_table *table = turnover->table;
    size_t from = past_survivor(turnover, turnover->holes.items[job->begin]);
    uint32_t holes[SK_CHUNK_ROWS + 1], sources[SK_CHUNK_ROWS + 1] = {0};
    for (size_t chunk = job->begin; chunk < job->end; chunk++) {
        uint32_t count = 0, first = (uint32_t)chunk << table->shift;
        const skein_entity *entities = sk_entity_at(table, first);
        for (uint32_t row = first, end = (uint32_t)sk_chunk_end(table, first, turnover->survivors);
             row < end; row++) {
            holes[count] = row;
            count += !entities[row - first].bits;
        }
        for (uint32_t found = 0; found < count; found += sk_entity_at(table, from)->bits != 0)
            sources[found] = (uint32_t)--from;
        for (size_t i = 0; i < count; i++)
            turnover->world->store.records.items[sk_index_of(*sk_entity_at(table, sources[i]))]
                .row = holes[i];
        for (size_t i = 0; i < count; i++) sk_table_copy_row(table, holes[i], table, sources[i], 0);
    }
}

static void close_ranks(sk_turnover *turnover, sk_table *table, size_t deaths, sk_workers workers) {
    size_t chunks = sk_divide_up(table->count, table->row_mask + 1);
    turnover->table = table;
    turnover->survivors = table->count - deaths;
    turnover->holes.items[0] = 0;
    sk_loop(workers, "count holes", chunks, (size_t)4 * GRAIN_CHUNKS, count_holes, turnover);
    for (size_t i = 0; i < chunks; i++) turnover->holes.items[i + 1] += turnover->holes.items[i];
    sk_loop(workers, "fill holes", sk_divide_up(turnover->survivors, table->row_mask + 1),
            GRAIN_CHUNKS, fill_holes, turnover);
    table->count = (uint32_t)turnover->survivors;
    turnover->world->occupancy += !table->count;
}

static void apply(sk_turnover *turnover, size_t births, sk_workers workers, uint64_t *dropped) {
    skein_world *world = turnover->world;
    sk_store *store = &world->store;
    const sk_segment *segments = world->merged.items;
    turnover->vacant = store->vacant.count;
    turnover->records = store->records.count;
    store->vacant.count -= SK_MIN(births, turnover->vacant);
    store->records.count += births - SK_MIN(births, turnover->vacant);
    store->alive += births;
    for (size_t i = 0; i < turnover->gains.count; i++)
        if (turnover->gains.items[i])
            sk_rows_add(world, sk_table_at(world, i), turnover->gains.items[i]);
    for (size_t first = 0, end = 0; first < world->merged.count; first = end) {
        size_t commands = 0;
        for (; end < world->merged.count && segments[end].system == segments[first].system; end++)
            commands += segments[end].end - segments[end].begin;
        turnover->first_segment = first;
        sk_loop(workers, "births and deaths", end - first,
                GRAIN_COMMANDS * (end - first) / commands, carry_out_segments, turnover);
    }
    uint32_t *losses = memset(turnover->gains.items, 0, turnover->gains.count * sizeof *losses);
    for (size_t i = 0; i < world->merged.count; i++) {
        sk_share *share = &turnover->shares.items[i];
        share->first_freed = store->vacant.count;
        store->vacant.count += share->freed;
        store->alive -= share->deaths;
        losses[share->table->index] += share->deaths;
        dropped[segments[i].system] += share->dropped;
        world->dropped += share->dropped;
    }
    sk_loop(workers, "free handles", world->merged.count, 32, free_handles, turnover);
    for (size_t i = 0; i < turnover->gains.count; i++)
        if (losses[i]) close_ranks(turnover, sk_table_at(world, i), losses[i], workers);
    world->version++;
}

bool sk_turn_over(skein_schedule *schedule, sk_lane *lane) {
    skein_world *world = schedule->turnover.world = schedule->world;
    size_t first = schedule->lanes[0].commands.id, births = 0;
    if (!is_suited(schedule) || !sk_commands_merge(world, first, first + schedule->lane_count) ||
        !count_out(&schedule->turnover, &births))
        return false;
    lane->context.system = SK_NO_SYSTEM;
    skein_view view = sk_view_start(world, &lane->context, NULL);
    apply(&schedule->turnover, births, sk_workers_of(&view), schedule->dropped.items);
    for (size_t i = 0; i < schedule->lane_count; i++)
        sk_commands_empty(&schedule->lanes[i].commands);
    return true;
}
