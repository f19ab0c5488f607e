// A page that replays a run: the player in player/, and then a line of data for each frame. The
// page is whole after every line, so even a killed run leaves one that plays.
#include "base/hash.h"
#include "base/memory.h"
#include "output/format.h"

#include <cJSON.h>

// The build makes these from the files in player/.
extern const unsigned char sk_player_html[], sk_player_css[], sk_player_js[], sk_scene_js[];

enum { MOST_FRAMES = 600, MOST_AGENTS = 20000, BUDGET = 24 << 20, MOST_CELLS = 1 << 20 };

// "<" is escaped so that no name can end the script element.
static bool put_json(FILE *stream, const char *kind, cJSON *object) {
    char *text = cJSON_PrintUnformatted(object);
    cJSON_Delete(object);
    if (!text) return false;
    fprintf(stream, "<script type=\"application/json\" class=\"%s\">", kind);
    for (const char *letter = text; *letter; letter++) {
        if (*letter == '<')
            fputs("\\u003c", stream);
        else
            fputc(*letter, stream);
    }
    fputs("</script>", stream);
    cJSON_free(text);
    return true;
}

static bool put_player(FILE *stream, const sk_frame *frame, uint64_t every) {
    fprintf(stream, "%s<style>\n%s</style>\n<script type=\"module\">\n%s%s</script>\n",
            sk_player_html, sk_player_css, sk_scene_js, sk_player_js);
    cJSON *run = cJSON_CreateObject();
    cJSON_AddStringToObject(run, "title", frame->title);
    cJSON_AddNumberToObject(run, "dim", (double)frame->dim);
    cJSON_AddNumberToObject(run, "every", (double)every);
    cJSON_AddItemToObject(run, "species",
                          cJSON_CreateStringArray(frame->species_names,
                                                  frame->species ? (int)frame->species_count : 0));
    cJSON_AddItemToObject(run, "metrics",
                          cJSON_CreateStringArray(frame->metric_names, (int)frame->metric_count));
    return put_json(stream, "run", run);
}

static void put_base64(FILE *stream, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        uint32_t word = (uint32_t)bytes[i] << 16 | (i + 1 < size ? bytes[i + 1] << 8 : 0) |
                        (i + 2 < size ? bytes[i + 2] : 0);
        for (size_t j = 0; j < 4; j++)
            putc(i + j <= size ? digits[word >> (18 - 6 * j) & 63] : '=', stream);
    }
}

// For each agent: 16 bits of position and 8 of heading along each axis, and then its species. The
// sample goes by a hash of the id, so an agent that is shown stays shown.
static size_t pack_agents(const sk_frame *frame, sk_bounds bounds, size_t most, uint8_t *bytes) {
    double share = frame->count > most ? 0.97 * (double)most / (double)frame->count : 1;
    uint8_t *next = bytes;
    size_t shown = 0;
    SK_EACH_AGENT (at, frame) {
        size_t agent = at.row;
        if (shown == most || (double)(sk_mix(at.id + 1) >> 11) >= share * 0x1p53) continue;
        double speed = 0;
        for (size_t i = 0; i < frame->dim; i++)
            speed = hypot(speed, sk_frame_velocity(frame, agent, i));
        for (size_t i = 0; i < frame->dim; i++) {
            uint16_t place16 = (uint16_t)fmin(
                fmax((sk_frame_position(frame, agent, i) - bounds.low[i]) / bounds.size[i] * 65535,
                     0),
                65535);
            *next++ = place16 & 255;
            *next++ = place16 >> 8;
            *next++ = (uint8_t)(speed > 0 && isfinite(speed)
                                    ? 128.5 + 127 * sk_frame_velocity(frame, agent, i) / speed
                                    : 128);
        }
        *next++ = frame->species ? frame->species[agent] : 0;
        shown++;
    }
    return (size_t)(next - bytes);
}

static size_t raster_size(skein_lattice lattice, size_t stride) {
    return sk_divide_up((size_t)lattice.width, stride) *
           sk_divide_up((size_t)lattice.height, stride);
}

static skein_status add(sk_recording *recording, const sk_frame *frame, skein_error *error) {
    uint64_t skip = sk_divide_up(recording->frames, MOST_FRAMES + 1),
             every = skip * recording->every;
    if (recording->is_empty && !put_player(recording->file.stream, frame, every))
        return sk_no_memory(error, "a page");
    if (!recording->is_empty && frame->step % every) return SKEIN_OK;
    size_t allowed = BUDGET / sk_divide_up(recording->frames, skip),
           agent_size = 3 * frame->dim + 1, stride = 1;
    while (raster_size(frame->lattice, stride) > SK_MIN(allowed, MOST_CELLS)) stride++;
    size_t most = SK_MIN(allowed / agent_size, MOST_AGENTS);
    size_t capacity =
               frame->lattice.width ? raster_size(frame->lattice, stride) : most * agent_size,
           size = capacity;
    uint8_t *bytes = sk_new(frame->allocator, capacity);
    if (!bytes) return sk_no_memory(error, "a page");
    sk_bounds bounds = sk_frame_bounds(frame);
    if (frame->lattice.width)
        sk_frame_raster(frame, stride, bytes);
    else
        size = pack_agents(frame, bounds, most, bytes);

    cJSON *facts = cJSON_CreateObject();
    cJSON_AddNumberToObject(facts, "step", (double)frame->step);
    cJSON_AddNumberToObject(facts, "agents", (double)frame->count);
    cJSON_AddNumberToObject(facts, "stride", frame->lattice.width ? (double)stride : 0);
    cJSON_AddItemToObject(facts, "size", cJSON_CreateDoubleArray(bounds.size, 3));
    cJSON_AddItemToObject(facts, "metrics",
                          cJSON_CreateDoubleArray(frame->metrics, (int)frame->metric_count));
    fputs("<script type=\"text/plain\">", recording->file.stream);
    put_base64(recording->file.stream, bytes, size);
    fputs("</script>", recording->file.stream);
    sk_delete(frame->allocator, bytes, capacity);
    if (!put_json(recording->file.stream, "frame", facts)) return sk_no_memory(error, "a page");
    fputc('\n', recording->file.stream);
    return SKEIN_OK;
}

const sk_format sk_html_format = {".html", add, ""};
