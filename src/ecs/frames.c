// A frame is its size in 4 bytes, its bytes, and their checksum in 8. An empty frame ends the
// stream.
#include "ecs/frames.h"
#include "base/hash.h"
#include "base/memory.h"

static void fail(sk_frames *frames, skein_status status, const char *fault) {
    if (frames->status != SKEIN_OK) return;
    frames->status = status;
    frames->fault = fault;
}

static void transfer(sk_frames *frames, void *bytes, size_t size, skein_status otherwise) {
    if (frames->status == SKEIN_OK && size &&
        !frames->stream.transfer(bytes, size, frames->stream.data))
        fail(frames, otherwise, otherwise == SKEIN_IO ? "could not be written" : "is cut short");
}

static void write_frame(sk_frames *frames) {
    frames->checksum = sk_hash(frames->bytes, frames->size, frames->checksum);
    transfer(frames, &frames->size, sizeof frames->size, SKEIN_IO);
    transfer(frames, frames->bytes, frames->size, SKEIN_IO);
    transfer(frames, &frames->checksum, sizeof frames->checksum, SKEIN_IO);
    frames->size = 0;
}

void sk_frames_put(sk_frames *frames, const void *bytes, size_t size) {
    for (const char *next = bytes; size && frames->status == SKEIN_OK;) {
        size_t taken = SK_MIN(size, SK_FRAME_SIZE - frames->size);
        memcpy(frames->bytes + frames->size, next, taken);
        frames->size += (uint32_t)taken;
        next += taken;
        size -= taken;
        if (frames->size == SK_FRAME_SIZE) write_frame(frames);
    }
}

void sk_frames_put_end(sk_frames *frames) {
    if (frames->size) write_frame(frames);
    write_frame(frames);
}

static void read_frame(sk_frames *frames) {
    uint64_t stored = 0;
    transfer(frames, &frames->size, sizeof frames->size, SKEIN_DAMAGED);
    if (frames->size > SK_FRAME_SIZE)
        fail(frames, SKEIN_DAMAGED, "is damaged: a frame is too long");
    transfer(frames, frames->bytes, frames->size, SKEIN_DAMAGED);
    transfer(frames, &stored, sizeof stored, SKEIN_DAMAGED);
    if (frames->status != SKEIN_OK) return;
    frames->checksum = sk_hash(frames->bytes, frames->size, frames->checksum);
    frames->used = 0;
    if (stored != frames->checksum) fail(frames, SKEIN_DAMAGED, "is damaged: a checksum is wrong");
}

bool sk_frames_get(sk_frames *frames, void *bytes, size_t size) {
    char *next = bytes;
    while (size && frames->status == SKEIN_OK) {
        if (frames->used == frames->size) {
            read_frame(frames);
            if (!frames->size) fail(frames, SKEIN_DAMAGED, "ends too soon");
            continue;
        }
        size_t taken = SK_MIN(size, frames->size - frames->used);
        memcpy(next, frames->bytes + frames->used, taken);
        frames->used += (uint32_t)taken;
        next += taken;
        size -= taken;
    }
    if (size) memset(next, 0, size);
    return frames->status == SKEIN_OK;
}

bool sk_frames_get_end(sk_frames *frames) {
    bool used_up = frames->used == frames->size;
    if (used_up) read_frame(frames);
    if (!used_up || frames->size) fail(frames, SKEIN_DAMAGED, "goes on past its end");
    return frames->status == SKEIN_OK;
}
