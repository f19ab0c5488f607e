// Checkpoints: a header that says how to set the model up, and a compressed snapshot from each
// rank. docs/formats.md describes them.
#include "base/hash.h"
#include "sim/agent_pack.h"

#include <cJSON.h>
#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    VERSION = 1,
    MOST_HEADER = 1 << 16,
    BUFFER_SIZE = 1 << 15,
    SLICE_SIZE = 1 << 20,
    LEVEL = 1,
    MOST_WINDOW_BITS = 24
};

typedef struct preamble {
    char magic[8];
    uint32_t version, header_size;
    uint64_t header_hash;
} preamble;

static const char magic[] = "SKEINCKP";

// Both ways, a hash of the compressed bytes follows them: zstd does not notice every change.
typedef struct packer {
    FILE *stream;
    ZSTD_CCtx *packing;
    ZSTD_DCtx *unpacking;
    ZSTD_inBuffer input;
    bool ended;
    sk_hasher hasher;
    char buffer[BUFFER_SIZE];
} packer;

static bool pack_with(packer *packer, const void *bytes, size_t size, ZSTD_EndDirective directive) {
    ZSTD_inBuffer input = {bytes, size, 0};
    for (size_t left = 1; directive == ZSTD_e_end ? left > 0 : input.pos < size;) {
        ZSTD_outBuffer output = {packer->buffer, sizeof packer->buffer, 0};
        left = ZSTD_compressStream2(packer->packing, &output, &input, directive);
        sk_hasher_add(&packer->hasher, packer->buffer, output.pos);
        if (ZSTD_isError(left) ||
            fwrite(packer->buffer, 1, output.pos, packer->stream) < output.pos)
            return false;
    }
    return true;
}

static bool pack(void *bytes, size_t size, void *packer) {
    return pack_with(packer, bytes, size, ZSTD_e_continue);
}

static char *print_header(const skein_sim *sim) {
    cJSON *header = cJSON_CreateObject(), *settings = cJSON_AddArrayToObject(header, "settings");
    bool ok =
        settings && cJSON_AddStringToObject(header, "model", sim->family.path) &&
        cJSON_AddStringToObject(header, "skein", skein_version()) &&
        cJSON_AddBoolToObject(header, "from_table", sim->parts.from_table) &&
        cJSON_AddNumberToObject(header, "snapshots", sim->desc.ranks ? sim->desc.ranks->count : 1);
    for (size_t i = 0; ok && i < sim->setting_count; i++) {
        skein_setting setting = skein_sim_setting(sim, i);
        char text[256];
        snprintf(text, sizeof text, "%s=%s", setting.name, setting.text);
        ok = cJSON_AddItemToArray(settings, cJSON_CreateString(text));
    }
    char *text = ok ? cJSON_PrintUnformatted(header) : NULL;
    cJSON_Delete(header);
    return text;
}

static skein_status write_snapshot(skein_sim *sim, FILE *stream, uint64_t seed,
                                   skein_error *error) {
    packer packer = {
        .stream = stream, .packing = ZSTD_createCCtx(), .hasher = sk_hasher_start(seed)};
    if (!packer.packing) return sk_no_memory(error, "a checkpoint");
    ZSTD_CCtx_setParameter(packer.packing, ZSTD_c_compressionLevel, LEVEL);
    skein_status status = sk_from_world(
        sim, skein_snapshot_write(sim->parts.world, (skein_stream){pack, &packer}), error);
    if (status == SKEIN_OK && !pack_with(&packer, NULL, 0, ZSTD_e_end))
        status = sk_fail(error, SKEIN_IO, "the checkpoint could not be compressed");
    ZSTD_freeCCtx(packer.packing);
    fwrite(&(uint64_t){sk_hasher_finish(&packer.hasher)}, sizeof(uint64_t), 1, stream);
    return status;
}

// One rank after another passes its bytes to the leader's stream, a slice at a time.
static skein_status funnel(skein_ranks *ranks, const char *bytes, size_t size, FILE *stream,
                           skein_error *error) {
    for (unsigned from = 1; from < ranks->count; from++) {
        size_t length = sk_allreduce_sum(ranks, from == ranks->rank ? size : 0);
        for (size_t at = 0; at < length; at += SLICE_SIZE) {
            if (from == ranks->rank)
                ranks->out[0] = (skein_parcel){bytes + at, SK_MIN(length - at, SLICE_SIZE), false};
            if (sk_alltoall(ranks) && stream)
                fwrite(ranks->in[from].bytes, 1, ranks->in[from].size, stream);
        }
    }
    return skein_ranks_agree(ranks, SKEIN_OK, error);
}

static skein_status send_snapshot(skein_sim *sim, skein_error *error) {
    char *bytes = NULL;
    size_t size = 0;
    uint64_t seed = 0;
    sk_broadcast(sim->desc.ranks, &seed, sizeof seed);
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream) return sk_no_memory(error, "a checkpoint");
    skein_status status = write_snapshot(sim, stream, seed, error);
    if (ferror(stream) | fclose(stream)) status = sk_no_memory(error, "a checkpoint");
    if (status == SKEIN_OK) status = funnel(sim->desc.ranks, bytes, size, NULL, error);
    free(bytes);
    return status;
}

static skein_status write_checkpoint(FILE *stream, void *data, skein_error *error) {
    skein_sim *sim = data;
    skein_ranks *ranks = sim->desc.ranks;
    char *header = print_header(sim);
    if (!header) return sk_no_memory(error, "a checkpoint");
    preamble preamble = {.version = VERSION,
                         .header_size = (uint32_t)strlen(header),
                         .header_hash = sk_hash(header, strlen(header), VERSION)};
    memcpy(preamble.magic, magic, sizeof preamble.magic);
    fwrite(&preamble, sizeof preamble, 1, stream);
    fputs(header, stream);
    cJSON_free(header);
    sk_broadcast(ranks, &preamble.header_hash, sizeof preamble.header_hash);
    SKEIN_TRY(write_snapshot(sim, stream, preamble.header_hash, error));
    return ranks ? funnel(ranks, NULL, 0, stream, error) : SKEIN_OK;
}

skein_status skein_sim_checkpoint(skein_sim *sim, const char *path, skein_error *error) {
    SKEIN_TRY(sk_check_usable(sim, error));
    skein_ranks *ranks = sim->desc.ranks;
    sk_output output = {path, .state = SK_STATE_CHECKPOINT};
    skein_status status = sk_is_root(ranks)
                              ? sk_file_replace(output, &sim->inputs, write_checkpoint, sim, error)
                              : send_snapshot(sim, error);
    return skein_ranks_agree(ranks, status, error);
}

static skein_status damaged(const sk_checkpoint *checkpoint, const char *how, skein_error *error) {
    return sk_fail(error, SKEIN_DAMAGED, "the checkpoint %s is damaged: %s", checkpoint->path, how);
}

static skein_status read_header(sk_checkpoint *checkpoint, preamble preamble, skein_error *error) {
    char *text = preamble.header_size <= MOST_HEADER ? malloc(preamble.header_size + 1) : NULL;
    if (text && fread(text, 1, preamble.header_size, checkpoint->stream) == preamble.header_size &&
        sk_hash(text, preamble.header_size, preamble.version) == preamble.header_hash)
        checkpoint->header = cJSON_ParseWithLength(text, preamble.header_size);
    free(text);
    checkpoint->header_hash = preamble.header_hash;
    checkpoint->model = cJSON_GetStringValue(cJSON_GetObjectItem(checkpoint->header, "model"));
    checkpoint->from_table = cJSON_IsTrue(cJSON_GetObjectItem(checkpoint->header, "from_table"));
    double snapshots = cJSON_GetNumberValue(cJSON_GetObjectItem(checkpoint->header, "snapshots"));
    checkpoint->snapshots = snapshots > 1 && snapshots < INT32_MAX ? (size_t)snapshots : 1;
    const cJSON *setting, *settings = cJSON_GetObjectItem(checkpoint->header, "settings");
    cJSON_ArrayForEach(setting, settings) {
        if (!cJSON_IsString(setting) || checkpoint->setting_count == SK_MAX_SETTINGS)
            return damaged(checkpoint, "its settings are wrong", error);
        checkpoint->settings[checkpoint->setting_count++] = setting->valuestring;
    }
    return checkpoint->model ? SKEIN_OK
                             : damaged(checkpoint, "its header is cut short or altered", error);
}

skein_status sk_checkpoint_open(sk_checkpoint *checkpoint, const char *path, skein_error *error) {
    *checkpoint = (sk_checkpoint){.path = path, .stream = fopen(path, "re")};
    if (!checkpoint->stream)
        return sk_fail(error, SKEIN_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    preamble preamble;
    if (!fread(&preamble, sizeof preamble, 1, checkpoint->stream) ||
        memcmp(preamble.magic, magic, sizeof preamble.magic) != 0)
        return sk_fail(error, SKEIN_DAMAGED, "%s is not a Skein checkpoint, or is cut short", path);
    if (preamble.version > VERSION)
        return sk_fail(error, SKEIN_DAMAGED,
                       "the checkpoint %s has format %u, and this Skein reads up to %d", path,
                       preamble.version, VERSION);
    return read_header(checkpoint, preamble, error);
}

void sk_checkpoint_close(sk_checkpoint *checkpoint) {
    if (checkpoint->stream) fclose(checkpoint->stream);
    cJSON_Delete(checkpoint->header);
}

// False at the end of the file.
static bool refill(packer *packer) {
    if (packer->input.pos == packer->input.size)
        packer->input = (ZSTD_inBuffer){
            packer->buffer, fread(packer->buffer, 1, sizeof packer->buffer, packer->stream), 0};
    return packer->input.size;
}

static bool unpack(void *bytes, size_t size, void *data) {
    packer *packer = data;
    ZSTD_inBuffer *input = &packer->input;
    for (ZSTD_outBuffer output = {bytes, size, 0}; output.pos < size;) {
        if (packer->ended) return false;
        refill(packer);
        size_t read = input->pos, written = output.pos,
               left = ZSTD_decompressStream(packer->unpacking, &output, input);
        if (ZSTD_isError(left) || (input->pos == read && output.pos == written)) return false;
        sk_hasher_add(&packer->hasher, packer->buffer + read, input->pos - read);
        packer->ended = left == 0;
    }
    return true;
}

static bool ends_well(packer *packer, bool last) {
    char tail[sizeof(uint64_t)];
    if (unpack(tail, 1, packer) || !packer->ended) return false;
    for (size_t i = 0; i < sizeof tail; i++) {
        if (!refill(packer)) return false;
        tail[i] = packer->buffer[packer->input.pos++];
    }
    return memcmp(tail, &(uint64_t){sk_hasher_finish(&packer->hasher)}, sizeof tail) == 0 &&
           !(last && refill(packer));
}

// Each rank takes its share of each snapshot. All but the first pass through a spare world.
static skein_status read_snapshots(const sk_checkpoint *checkpoint, skein_sim *sim, packer *packer,
                                   skein_world *spare, skein_error *error) {
    const skein_ranks *ranks = sim->desc.ranks, alone = {.count = 1};
    if (!ranks) ranks = &alone;
    for (size_t i = 0; i < checkpoint->snapshots; i++) {
        skein_world *world = i ? spare : sim->parts.world;
        packer->hasher = sk_hasher_start(checkpoint->header_hash);
        packer->ended = false;
        skein_status status =
            skein_snapshot_read_share(world, (skein_stream){unpack, packer},
                                      (unsigned)((ranks->rank + i) % ranks->count), ranks->count);
        if (status == SKEIN_OK && i) status = sk_take_agents(sim, spare);
        if (status != SKEIN_OK)
            return sk_fail(error, status, "the checkpoint %s %s: %s", checkpoint->path,
                           status == SKEIN_DAMAGED ? "is damaged" : "cannot be loaded",
                           skein_world_error(world)->message);
        if (!ends_well(packer, i + 1 == checkpoint->snapshots))
            return damaged(checkpoint, "its end is cut short or altered", error);
    }
    return SKEIN_OK;
}

skein_status sk_checkpoint_load(const sk_checkpoint *checkpoint, skein_sim *sim,
                                skein_error *error) {
    skein_world *world = sim->parts.world, *spare = NULL;
    if (checkpoint->snapshots > 1)
        SKEIN_TRY(sk_from_world(sim, skein_world_clone(world, &spare), error));
    packer packer = {.stream = checkpoint->stream, .unpacking = ZSTD_createDCtx()};
    if (packer.unpacking)
        ZSTD_DCtx_setParameter(packer.unpacking, ZSTD_d_windowLogMax, MOST_WINDOW_BITS);
    skein_status status = packer.unpacking ? read_snapshots(checkpoint, sim, &packer, spare, error)
                                           : sk_no_memory(error, "a checkpoint");
    ZSTD_freeDCtx(packer.unpacking);
    skein_world_destroy(spare);
    SKEIN_TRY(status);
    return sk_from_world(sim, sk_restore_resources(sim), error);
}
