// The external merge sort of track_sort.h.
#include "input/track_sort.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_POINTS = 1 << 15, BUFFER_POINTS = 32 };

// The points from `next` to before `end` in the file. The buffer holds some from `next` on.
typedef struct sk_sorted_run {
    uint64_t next, end;
    size_t taken, buffered;
    sk_track_point buffer[BUFFER_POINTS];
} sorted_run;

static skein_status file_failed(skein_error *error) {
    return sk_fail(error, SKEIN_IO, "cannot keep the tracks in a temporary file: %s",
                   strerror(errno));
}

static int compare_numbers(double a, double b) {
    if (isnan(a) || isnan(b)) return (isnan(a) != 0) - (isnan(b) != 0);
    return (a > b) - (a < b);
}

static int compare_points(const void *first, const void *second) {
    const sk_track_point *a = first;
    const sk_track_point *b = second;
    int order = compare_numbers(a->frame, b->frame);
    if (order == 0) order = compare_numbers(a->id, b->id);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

// ---- Writing runs ----

static skein_status write_batch(sk_track_sort *sort, skein_error *error) {
    sk_track_point *points = sort->batch.items;
    size_t count = sort->batch.count;
    if (count == 0) return SKEIN_OK;
    qsort(points, count, sizeof *points, compare_points);
    bool starts_run = sort->runs.count == 0 || points[0].frame < sort->last_frame;
    if (starts_run && !sk_push(sort->allocator, sort->runs, (sorted_run){.next = sort->written}))
        return sk_no_memory(error, "tracks");
    if (!sort->file) sort->file = tmpfile();
    if (!sort->file || fwrite(points, sizeof *points, count, sort->file) != count)
        return file_failed(error);
    sort->written += count;
    sort->runs.items[sort->runs.count - 1].end = sort->written;
    sort->last_frame = points[count - 1].frame;
    sort->batch.count = 0;
    return SKEIN_OK;
}

skein_status sk_track_sort_add(sk_track_sort *sort, const sk_track_point *point,
                               skein_error *error) {
    if (!sk_push(sort->allocator, sort->batch, *point)) return sk_no_memory(error, "tracks");
    return sort->batch.count == BATCH_POINTS ? write_batch(sort, error) : SKEIN_OK;
}

// ---- Merging them ----

static skein_status fill_buffer(const sk_track_sort *sort, sorted_run *run, skein_error *error) {
    run->taken = 0;
    run->buffered = SK_MIN(run->end - run->next, BUFFER_POINTS);
    size_t size = run->buffered * sizeof *run->buffer;
    off_t offset = (off_t)(run->next * sizeof *run->buffer);
    bool complete = pread(fileno(sort->file), run->buffer, size, offset) == (ssize_t)size;
    return complete ? SKEIN_OK : file_failed(error);
}

static double frame_at(const sk_track_sort *sort, size_t place) {
    if (place >= sort->heap.count) return HUGE_VAL;
    const sorted_run *run = sort->heap.items[place];
    return run->buffer[run->taken].frame;
}

static void sift_down(sk_track_sort *sort, size_t place) {
    for (;;) {
        size_t child = 2 * place + 1;
        if (frame_at(sort, child + 1) < frame_at(sort, child)) child++;
        if (frame_at(sort, place) <= frame_at(sort, child)) return;
        sorted_run *run = sort->heap.items[place];
        sort->heap.items[place] = sort->heap.items[child];
        sort->heap.items[child] = run;
        place = child;
    }
}

skein_status sk_track_sort_finish(sk_track_sort *sort, skein_error *error) {
    SKEIN_TRY(write_batch(sort, error));
    sk_release(sort->allocator, sort->batch);
    if (sort->file && fflush(sort->file) != 0) return file_failed(error);
    SK_EACH (sorted_run, run, sort->runs) {
        SKEIN_TRY(fill_buffer(sort, run, error));
        if (!sk_push(sort->allocator, sort->heap, run)) return sk_no_memory(error, "tracks");
    }
    for (size_t place = sort->heap.count; place-- > 0;) sift_down(sort, place);
    return SKEIN_OK;
}

static skein_status take_point(sk_track_sort *sort, sk_track_points *points, skein_error *error) {
    sorted_run *run = sort->heap.items[0];
    if (!sk_push(sort->allocator, *points, run->buffer[run->taken]))
        return sk_no_memory(error, "a frame of tracks");
    run->taken++;
    run->next++;
    if (run->next == run->end)
        sort->heap.items[0] = sort->heap.items[--sort->heap.count];
    else if (run->taken == run->buffered)
        SKEIN_TRY(fill_buffer(sort, run, error));
    sift_down(sort, 0);
    return SKEIN_OK;
}

skein_status sk_track_sort_take(sk_track_sort *sort, sk_track_points *points, skein_error *error) {
    points->count = 0;
    double frame = frame_at(sort, 0);
    while (sort->heap.count && frame_at(sort, 0) == frame)
        SKEIN_TRY(take_point(sort, points, error));
    if (points->count) qsort(points->items, points->count, sizeof *points->items, compare_points);
    return SKEIN_OK;
}

void sk_track_sort_release(sk_track_sort *sort) {
    if (sort->file) fclose(sort->file);
    sk_release(sort->allocator, sort->batch);
    sk_release(sort->allocator, sort->runs);
    sk_release(sort->allocator, sort->heap);
}
