// A page that replays a run: the player in player/, and then a line of data for each frame. The
// page is valid after every line, so even a killed run leaves one that plays.
#include "base/hash.h"
#include "output/format.h"

#include <cJSON.h>

// The build makes these from the files in player/.
extern const unsigned char sk_player_html[], sk_player_css[], sk_player_js[], sk_scene_js[];

enum {
    MAX_FRAMES = 600,
    MAX_AGENTS = 20000,     // in a frame
    MAX_CELLS = 1 << 20,    // likewise
    PAGE_BUDGET = 24 << 20, // the bytes of all frames, before base64
};

// Deletes the object. "<" is escaped so that no name can end the script element.
static skein_status put_json(FILE *stream, const char *kind, cJSON *object, skein_error *error) {
    char *text = cJSON_PrintUnformatted(object);
    cJSON_Delete(object);
    if (!text) return sk_no_memory(error, "a page");
    fprintf(stream, "<script type=\"application/json\" class=\"%s\">", kind);
    for (const char *letter = text; *letter; letter++) {
        if (*letter == '<')
            fputs("\\u003c", stream);
        else
            fputc(*letter, stream);
    }
    fputs("</script>", stream);
    cJSON_free(text);
    return SKEIN_OK;
}

static skein_status put_player(FILE *stream, const sk_frame *frame, uint64_t every,
                               skein_error *error) {
    fprintf(stream, "%s<style>\n%s</style>\n<script type=\"module\">\n%s%s</script>\n",
            sk_player_html, sk_player_css, sk_scene_js, sk_player_js);
    int species_count = frame->species ? (int)frame->species_count : 0;
    cJSON *run = cJSON_CreateObject();
    cJSON_AddStringToObject(run, "title", frame->title);
    cJSON_AddNumberToObject(run, "dim", (double)frame->dim);
    cJSON_AddNumberToObject(run, "every", (double)every);
    cJSON_AddItemToObject(run, "species",
                          cJSON_CreateStringArray(frame->species_names, species_count));
    cJSON_AddItemToObject(run, "metrics",
                          cJSON_CreateStringArray(frame->metric_names, (int)frame->metric_count));
    return put_json(stream, "run", run, error);
}

static void put_base64(FILE *stream, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = (uint32_t)bytes[i] << 16;
        if (i + 1 < size) group |= (uint32_t)bytes[i + 1] << 8;
        if (i + 2 < size) group |= bytes[i + 2];
        for (size_t j = 0; j < 4; j++)
            putc(i + j <= size ? digits[group >> (18 - 6 * j) & 63] : '=', stream);
    }
}

static size_t packed_agent_size(const sk_frame *frame) {
    return 3 * frame->dim + 1;
}

// Along each axis 16 bits of position and 8 of heading, and then the species.
static void pack_agent(const sk_frame *frame, size_t row, const sk_bounds *bounds, uint8_t *bytes) {
    double speed = 0;
    for (size_t axis = 0; axis < frame->dim; axis++)
        speed = hypot(speed, sk_frame_velocity(frame, row, axis));
    bool has_heading = speed > 0 && isfinite(speed);
    for (size_t axis = 0; axis < frame->dim; axis++) {
        double offset = sk_frame_position(frame, row, axis) - bounds->low[axis];
        double scaled = offset / bounds->size[axis] * UINT16_MAX;
        uint16_t position = (uint16_t)fmin(fmax(scaled, 0), UINT16_MAX);
        double heading = has_heading ? 127 * sk_frame_velocity(frame, row, axis) / speed : 0;
        *bytes++ = position & 255;
        *bytes++ = position >> 8;
        *bytes++ = (uint8_t)(128.5 + heading);
    }
    *bytes = sk_frame_species(frame, row);
}

// Packs at most `limit` agents, and returns their size. The sample goes by a hash of the id, so an
// agent that is shown stays shown. It aims a little below the limit, as its size is random.
static size_t pack_sample(const sk_frame *frame, const sk_bounds *bounds, size_t limit,
                          uint8_t *bytes) {
    double share = frame->count > limit ? 0.97 * (double)limit / (double)frame->count : 1;
    size_t shown = 0;
    SK_EACH_AGENT (at, frame) {
        double uniform = (double)(sk_mix(at.id + 1) >> 11) * 0x1p-53;
        if (shown == limit || uniform >= share) continue;
        pack_agent(frame, at.row, bounds, bytes + shown * packed_agent_size(frame));
        shown++;
    }
    return shown * packed_agent_size(frame);
}

static size_t raster_size(skein_lattice lattice, size_t stride) {
    return sk_divide_up((size_t)lattice.width, stride) *
           sk_divide_up((size_t)lattice.height, stride);
}

// The smallest stride at which a lattice fits the budget; 0 in continuous space.
static size_t choose_stride(const sk_frame *frame, size_t budget) {
    if (!sk_frame_is_lattice(frame)) return 0;
    size_t stride = 1;
    while (raster_size(frame->lattice, stride) > SK_MIN(budget, MAX_CELLS)) stride++;
    return stride;
}

// Prints a lattice's cells or a sample of the agents, in at most `budget` bytes before base64.
static skein_status put_scene(FILE *stream, const sk_frame *frame, const sk_bounds *bounds,
                              size_t budget, skein_error *error) {
    size_t stride = choose_stride(frame, budget);
    size_t agent_limit = SK_MIN(budget / packed_agent_size(frame), MAX_AGENTS);
    size_t capacity =
        stride ? raster_size(frame->lattice, stride) : agent_limit * packed_agent_size(frame);
    uint8_t *bytes = sk_new(frame->allocator, capacity);
    if (!bytes) return sk_no_memory(error, "a page");
    size_t size = capacity;
    if (stride)
        sk_frame_raster(frame, stride, bytes);
    else
        size = pack_sample(frame, bounds, agent_limit, bytes);
    fputs("<script type=\"text/plain\">", stream);
    put_base64(stream, bytes, size);
    fputs("</script>", stream);
    sk_delete(frame->allocator, bytes, capacity);
    return SKEIN_OK;
}

static skein_status put_frame(FILE *stream, const sk_frame *frame, size_t budget,
                              skein_error *error) {
    sk_bounds bounds = sk_frame_bounds(frame);
    SKEIN_TRY(put_scene(stream, frame, &bounds, budget, error));
    cJSON *facts = cJSON_CreateObject();
    cJSON_AddNumberToObject(facts, "step", (double)frame->step);
    cJSON_AddNumberToObject(facts, "agents", (double)frame->count);
    cJSON_AddNumberToObject(facts, "stride", (double)choose_stride(frame, budget));
    cJSON_AddItemToObject(facts, "size", cJSON_CreateDoubleArray(bounds.size, 3));
    cJSON_AddItemToObject(facts, "metrics",
                          cJSON_CreateDoubleArray(frame->metrics, (int)frame->metric_count));
    SKEIN_TRY(put_json(stream, "frame", facts, error));
    fputc('\n', stream);
    return SKEIN_OK;
}

static skein_status add(sk_recording *recording, const sk_frame *frame, skein_error *error) {
    FILE *stream = recording->file.stream;
    uint64_t thinning = sk_divide_up(recording->frames, MAX_FRAMES + 1); // keeps one in so many
    uint64_t every = thinning * recording->every;
    if (recording->is_empty)
        SKEIN_TRY(put_player(stream, frame, every, error));
    else if (frame->step % every != 0)
        return SKEIN_OK;
    size_t kept_frames = sk_divide_up(recording->frames, thinning);
    return put_frame(stream, frame, PAGE_BUDGET / kept_frames, error);
}

const sk_format sk_html_format = {".html", add, ""};
