// A copy of the agents, from which files are written.
#ifndef SK_CAPTURE_H
#define SK_CAPTURE_H

#include "sim/sim.h"

// capture.c. A capture can be used again, and keeps its memory.
typedef struct sk_capture {
    sk_frame frame;
    sk_bytes memory;
    sk_keyed *keys;
} sk_capture;

skein_status sk_capture_agents(skein_sim *sim, sk_capture *capture, skein_error *error);
void sk_capture_metrics(skein_sim *sim, sk_frame *frame);
bool sk_capture_reserve(const skein_sim *sim, sk_capture *capture, size_t rows, bool has_ground);
void sk_capture_order(sk_capture *capture, size_t rows);

// pages.c: calls `use` with the captured agents of all ranks, on the leader alone.
typedef skein_status sk_frame_fn(const sk_frame *frame, void *data, skein_error *error);
skein_status sk_with_frame(skein_sim *sim, sk_capture *capture, sk_frame_fn *use, void *data,
                           skein_error *error);

#endif
