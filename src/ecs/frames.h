// A byte stream cut into checksummed frames, so that a reader never sees a damaged byte.
// docs/formats.md describes them. The first failure sticks, and later calls do nothing.
#ifndef SK_FRAMES_H
#define SK_FRAMES_H

#include <skein/ecs.h>

enum { SK_FRAME_SIZE = 1 << 16 };

typedef struct sk_frames {
    skein_stream stream;
    skein_status status; // SKEIN_IO when writing, SKEIN_DAMAGED when reading
    const char *fault;
    uint64_t checksum; // of the last frame; it seeds the next, so that frames cannot be swapped
    uint32_t size, used;
    char bytes[SK_FRAME_SIZE];
} sk_frames;

void sk_frames_put(sk_frames *frames, const void *bytes, size_t size);
void sk_frames_put_end(sk_frames *frames);

// After a failure these give false, and zeroes.
bool sk_frames_get(sk_frames *frames, void *bytes, size_t size);
bool sk_frames_get_end(sk_frames *frames);

#endif
