// Which frames a page keeps, and its file.
#include "draw/page.h"
#include "base/hash.h"

#include <cJSON.h>

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_FRAMES = 601,
    MAX_SIZE = 32 << 20,    // of all frames' markup
    BUDGET = 23 << 20,      // of their agents and cells, which base 64 makes a third larger
    BUDGETED_FRAMES = 300,  // a longer run's frames are as large as if there were only so many
    MAX_LINE = 16 << 20,    // longer ones hold no frame
    FIRST_LINES_SIZE = 128, // enough for OPENING
};

#define OPENING "<!doctype html>\n<html lang=\"en\" data-run=\"%016" PRIx64 "\">\n"

// A frame's line has these three in this order. The first release wrote no extremes.
static const char FRAME_START[] = "<script type=\"text/plain\">";
static const char STEP_START[] = "class=\"frame\">{\"step\":";
static const char EXTREMES_START[] = "<script type=\"application/json\" class=\"extremes\">";

// ---- Thinning ----

static sk_extremes no_extremes(void) {
    sk_extremes extremes;
    for (size_t i = 0; i < SK_MAX_METRICS; i++) {
        extremes.least[i] = NAN;
        extremes.most[i] = NAN;
    }
    return extremes;
}

static void merge_extremes(sk_extremes *into, const sk_extremes *other) {
    for (size_t i = 0; i < SK_MAX_METRICS; i++) {
        into->least[i] = fmin(into->least[i], other->least[i]);
        into->most[i] = fmax(into->most[i], other->most[i]);
    }
}

static void note_metrics(sk_page *page, const sk_frame *frame) {

    for (size_t i = 0; i < frame->metric_count; i++) {
        if (!isfinite(frame->metrics[i])) continue;
        page->pending.least[i] = fmin(page->pending.least[i], frame->metrics[i]);
        page->pending.most[i] = fmax(page->pending.most[i], frame->metrics[i]);
    }
}

static uint64_t last_step(const sk_page *page) {
    return page->frames.items[page->frames.count - 1].step;
}

static bool in_one_interval(const sk_page *page, uint64_t step, uint64_t other) {
    return step / page->interval == other / page->interval;
}

static bool keeps(const sk_page *page, uint64_t step, bool is_last) {
    if (page->frames.count == 0) return true;
    return is_last ? step != last_step(page) : !in_one_interval(page, step, last_step(page));
}

// A continued page needs a frame for its head, even if it does not keep that frame.
bool sk_page_offer(sk_page *page, const sk_frame *frame, bool is_last) {
    if (page->frames.count == 0 || frame->step > last_step(page)) note_metrics(page, frame);
    return page->head.count == 0 || keeps(page, frame->step, is_last);
}

static void delete_frame(sk_page *page, sk_page_frame *frame) {
    page->size -= frame->markup.count;
    sk_release(page->allocator, frame->markup);
}

// Keeps the first frame of each interval. A dropped frame's extremes pass to the next that is kept.
static void drop_surplus(sk_page *page) {
    sk_page_frame *frames = page->frames.items;
    sk_extremes carried = no_extremes();
    size_t kept = 0;
    for (size_t i = 0; i < page->frames.count; i++) {
        merge_extremes(&carried, &frames[i].extremes);
        if (kept > 0 && in_one_interval(page, frames[i].step, frames[kept - 1].step)) {
            delete_frame(page, &frames[i]);
            continue;
        }
        frames[i].extremes = carried;
        frames[kept++] = frames[i];
        carried = no_extremes();
    }
    page->frames.count = kept;
    merge_extremes(&page->pending, &carried);
}

// Returns whether the page was full.
static bool make_room(sk_page *page) {
    bool was_full = false;
    while ((page->frames.count >= MAX_FRAMES || page->size > MAX_SIZE) &&
           page->interval <= INT64_MAX) {
        page->interval *= 2;
        drop_surplus(page);
        was_full = true;
    }
    return was_full;
}

// Takes over the markup, also when it fails.
static skein_status push_frame(sk_page *page, uint64_t step, sk_bytes markup, skein_error *error) {
    if (!sk_push(page->allocator, page->frames, (sk_page_frame){step, markup, page->pending})) {
        sk_release(page->allocator, markup);
        return sk_no_memory(error, "a page");
    }
    page->size += markup.count;
    page->pending = no_extremes();
    return SKEIN_OK;
}

// ---- Writing ----

static void put_numbers(FILE *stream, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char text[SK_NUMBER_SIZE] = "null";
        if (isfinite(numbers[i])) *sk_put_shortest(text, numbers[i]) = 0;
        fprintf(stream, "%s%s", i > 0 ? "," : "", text);
    }
}

static void put_frame(FILE *stream, const sk_page *page, const sk_page_frame *frame) {
    fwrite(frame->markup.items, 1, frame->markup.count, stream);
    fprintf(stream, "%s{\"interval\":%" PRIu64 ",\"least\":[", EXTREMES_START, page->interval);
    put_numbers(stream, frame->extremes.least, page->metric_count);
    fputs("],\"most\":[", stream);
    put_numbers(stream, frame->extremes.most, page->metric_count);
    fputs("]}</script>\n", stream);
}

typedef struct page_writer {
    const sk_page *page;
    uint64_t size; // of the file that it has written
} page_writer;

static skein_status write_page(FILE *stream, void *data, skein_error *error) {
    (void)error;
    page_writer *writer = data;
    const sk_page *page = writer->page;
    fprintf(stream, OPENING, page->id);
    fwrite(page->head.items, 1, page->head.count, stream);
    SK_EACH (const sk_page_frame, frame, page->frames) put_frame(stream, page, frame);
    writer->size = (uint64_t)ftello(stream);
    return SKEIN_OK;
}

// The old file is unlocked first, as a locked one may not be replaced.
static skein_status replace_file(sk_page *page, skein_error *error) {
    page_writer writer = {page};
    SKEIN_TRY(sk_growing_file_close(&page->file, error));
    SKEIN_TRY(sk_file_replace((sk_output){page->path}, page->inputs, write_page, &writer, error));
    if (!page->is_regular) return SKEIN_OK;
    SKEIN_TRY(sk_growing_file_claim(&page->file, page->path, "", page->allocator, error));
    return sk_growing_file_start(&page->file, writer.size, error);
}

static skein_status append_last_frame(sk_page *page, skein_error *error) {
    put_frame(page->file.stream, page, &page->frames.items[page->frames.count - 1]);
    return sk_growing_file_commit(&page->file, error);
}

static skein_status encode_frame(sk_page *page, const sk_frame *frame, const sk_style *style,
                                 skein_error *error) {
    size_t budget = BUDGET / SK_MIN(page->planned_frames, BUDGETED_FRAMES);
    sk_bytes markup = {0};
    skein_status status = sk_page_frame_encode(frame, style, budget, &markup, error);
    if (status == SKEIN_OK) return push_frame(page, frame->step, markup, error);
    sk_release(page->allocator, markup);
    return status;
}

static uint64_t identify(const sk_page *page) {
    const sk_bytes *first = &page->frames.items[0].markup;
    return sk_hash(first->items, first->count, 0) | 1; // a mark of 0 means none
}

skein_status sk_page_add(sk_page *page, const sk_frame *frame, const sk_style *style, bool is_last,
                         skein_error *error) {
    page->metric_count = frame->metric_count;
    bool is_first = page->head.count == 0;
    if (is_first) SKEIN_TRY(sk_page_head_encode(frame, style->theme, &page->head, error));
    bool was_full = !is_last && keeps(page, frame->step, false) && make_room(page);
    if (keeps(page, frame->step, is_last)) SKEIN_TRY(encode_frame(page, frame, style, error));
    if (page->id == 0) page->id = identify(page);
    if (!page->is_regular) return SKEIN_OK;
    return is_first || was_full ? replace_file(page, error) : append_last_frame(page, error);
}

skein_status sk_page_mark(sk_page *page, sk_mark *mark, skein_error *error) {
    SKEIN_TRY(sk_growing_file_mark(&page->file, mark, error));
    if (mark->size > 0) mark->hash = page->id; // unlike the last bytes, this survives thinning
    return SKEIN_OK;
}

skein_status sk_page_close(sk_page *page, skein_error *error) {
    bool is_unwritten = !page->is_regular && page->id != 0;
    skein_status status =
        is_unwritten ? replace_file(page, error) : sk_growing_file_close(&page->file, error);
    SK_EACH (sk_page_frame, frame, page->frames) delete_frame(page, frame);
    sk_release(page->allocator, page->frames);
    sk_release(page->allocator, page->head);
    return status;
}

// ---- Reading the page of the run that this one continues ----

static void read_numbers(const cJSON *array, double numbers[SK_MAX_METRICS]) {
    for (int i = 0; i < SK_MAX_METRICS; i++)
        numbers[i] = cJSON_GetNumberValue(cJSON_GetArrayItem(array, i));
}

static void read_extremes(sk_page *page, const char *json) {
    cJSON *object = cJSON_Parse(json);
    sk_extremes extremes;
    read_numbers(cJSON_GetObjectItem(object, "least"), extremes.least);
    read_numbers(cJSON_GetObjectItem(object, "most"), extremes.most);
    merge_extremes(&page->pending, &extremes);
    double interval = cJSON_GetNumberValue(cJSON_GetObjectItem(object, "interval"));
    while ((double)page->interval < interval && page->interval <= INT64_MAX) page->interval *= 2;
    cJSON_Delete(object);
}

// Passes over a line that holds no whole frame, or one after `last`.
static skein_status read_line(sk_page *page, const char *line, uint64_t last, skein_error *error) {
    const char *start = strstr(line, FRAME_START);
    const char *digits = start ? strstr(start, STEP_START) : NULL;
    const char *end = digits ? strchr(digits, '\n') : NULL;
    if (!end || end - start > MAX_LINE) return SKEIN_OK;
    uint64_t step = strtoull(digits + strlen(STEP_START), NULL, 10);
    if (step > last || (page->frames.count > 0 && step <= last_step(page))) return SKEIN_OK;
    const char *extremes = strstr(digits, EXTREMES_START);
    if (extremes) read_extremes(page, extremes + strlen(EXTREMES_START));
    sk_bytes markup = {0};
    if (!sk_append(page->allocator, &markup, start, (size_t)((extremes ? extremes : end) - start)))
        return sk_no_memory(error, "a page");
    return push_frame(page, step, markup, error);
}

static skein_status read_frames(sk_page *page, FILE *stream, uint64_t last, skein_error *error) {
    char *line = NULL;
    size_t capacity = 0;
    skein_status status = SKEIN_OK;
    while (status == SKEIN_OK && getline(&line, &capacity, stream) > 0)
        status = read_line(page, line, last, error);
    free(line);
    if (status == SKEIN_OK && !feof(stream)) return sk_cannot_write(page->path, error);
    return status;
}

static bool has_id(FILE *stream, uint64_t id) {
    char expected[FIRST_LINES_SIZE];
    char found[FIRST_LINES_SIZE];
    size_t size = (size_t)snprintf(expected, sizeof expected, OPENING, id);
    return fread(found, 1, size, stream) == size && memcmp(found, expected, size) == 0;
}

skein_status sk_page_claim(sk_page *page, sk_mark mark, uint64_t step, bool *is_continued,
                           skein_error *error) {
    *is_continued = false;
    page->interval = page->every;
    page->pending = no_extremes();
    page->is_regular = sk_is_regular_output(page->path);
    if (!page->is_regular) return SKEIN_OK;
    SKEIN_TRY(sk_growing_file_claim(&page->file, page->path, "", page->allocator, error));
    if (mark.hash == 0 || !sk_growing_file_has_content(&page->file)) return SKEIN_OK;
    FILE *stream = fopen(page->path, "re");
    if (!stream) return sk_cannot_write(page->path, error);
    // The first release marked a page as any other growing file.
    *is_continued = has_id(stream, mark.hash) || sk_growing_file_has_mark(&page->file, mark);
    skein_status status = *is_continued ? read_frames(page, stream, step, error) : SKEIN_OK;
    fclose(stream);
    drop_surplus(page); // the last state of the earlier run, if it lies between two frames
    return status;
}
