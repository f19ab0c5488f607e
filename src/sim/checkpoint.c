// Checkpoints: a header that says how to set the model up, and its world's snapshot, compressed.
// docs/formats.md describes them.
#include "base/hash.h"
#include "sim/sim.h"

#include <cJSON.h>
#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    VERSION = 1,
    MOST_HEADER = 1 << 16,
    BUFFER_SIZE = 1 << 15,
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
    bool ok = settings && cJSON_AddStringToObject(header, "model", sim->family.path) &&
              cJSON_AddStringToObject(header, "skein", skein_version()) &&
              cJSON_AddBoolToObject(header, "from_table", sim->parts.from_table);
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

static skein_status write_checkpoint(FILE *stream, void *data, skein_error *error) {
    skein_sim *sim = data;
    char *header = print_header(sim);
    if (!header) return sk_no_memory(error, "a checkpoint");
    preamble preamble = {.version = VERSION,
                         .header_size = (uint32_t)strlen(header),
                         .header_hash = sk_hash(header, strlen(header), VERSION)};
    memcpy(preamble.magic, magic, sizeof preamble.magic);
    fwrite(&preamble, sizeof preamble, 1, stream);
    fputs(header, stream);
    cJSON_free(header);

    packer packer = {.stream = stream,
                     .packing = ZSTD_createCCtx(),
                     .hasher = sk_hasher_start(preamble.header_hash)};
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

skein_status skein_sim_checkpoint(skein_sim *sim, const char *path, skein_error *error) {
    if (sim->failed)
        return sk_fail(error, SKEIN_FAILED,
                       "a step failed, so the state is not fit for a checkpoint");
    return sk_file_replace(path, write_checkpoint, sim, error);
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

static bool unpack(void *bytes, size_t size, void *data) {
    packer *packer = data;
    ZSTD_inBuffer *input = &packer->input;
    for (ZSTD_outBuffer output = {bytes, size, 0}; output.pos < size;) {
        if (packer->ended) return false;
        if (input->pos == input->size)
            *input = (ZSTD_inBuffer){
                packer->buffer, fread(packer->buffer, 1, sizeof packer->buffer, packer->stream), 0};
        size_t read = input->pos, written = output.pos,
               left = ZSTD_decompressStream(packer->unpacking, &output, input);
        if (ZSTD_isError(left) || (input->pos == read && output.pos == written)) return false;
        sk_hasher_add(&packer->hasher, packer->buffer + read, input->pos - read);
        packer->ended = left == 0;
    }
    return true;
}

static bool ends_well(packer *packer) {
    char tail[sizeof(uint64_t) + 1];
    if (unpack(tail, 1, packer) || !packer->ended) return false;
    size_t size = SK_MIN(packer->input.size - packer->input.pos, sizeof tail);
    memcpy(tail, packer->buffer + packer->input.pos, size);
    size += fread(tail + size, 1, sizeof tail - size, packer->stream);
    return size == sizeof(uint64_t) &&
           memcmp(tail, &(uint64_t){sk_hasher_finish(&packer->hasher)}, size) == 0;
}

skein_status sk_checkpoint_load(const sk_checkpoint *checkpoint, skein_sim *sim,
                                skein_error *error) {
    skein_world *world = sim->parts.world;
    bool had[SKEIN_MAX_COMPONENTS + 1];
    for (uint32_t id = 0; id < SK_COUNT(had); id++)
        had[id] = skein_resource(world, (skein_component){id});
    packer packer = {.stream = checkpoint->stream,
                     .unpacking = ZSTD_createDCtx(),
                     .hasher = sk_hasher_start(checkpoint->header_hash)};
    if (!packer.unpacking) return sk_no_memory(error, "a checkpoint");
    ZSTD_DCtx_setParameter(packer.unpacking, ZSTD_d_windowLogMax, MOST_WINDOW_BITS);
    skein_status status =
        sk_from_world(sim, skein_snapshot_read(world, (skein_stream){unpack, &packer}), error);
    if (status != SKEIN_OK)
        sk_error_prefix(error, "the checkpoint %s %s: ", checkpoint->path,
                        status == SKEIN_DAMAGED ? "is damaged" : "cannot be loaded");
    else if (!ends_well(&packer))
        status = damaged(checkpoint, "its end is cut short or altered", error);
    ZSTD_freeDCtx(packer.unpacking);
    // A resource that the model has gained since then starts from its default.
    for (uint32_t id = 0; status == SKEIN_OK && id < SK_COUNT(had); id++)
        if (had[id])
            status =
                sk_from_world(sim, skein_resource_set(world, (skein_component){id}, NULL), error);
    return status;
}
