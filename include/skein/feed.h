// Frames for another thread, such as a renderer. See docs/ecs.md.
//
// The thread that steps the world publishes copies of chosen components, and one other thread reads
// the latest whole copy. Neither ever waits for the other.
#ifndef SKEIN_FEED_H
#define SKEIN_FEED_H

#include "ecs.h"

typedef struct skein_feed skein_feed;

// A frame holds the entities that match the query, and the fields of its terms. Those are read-only
// components that own no memory. Where an optional one is absent, it has its default. On failure,
// *feed is NULL and the world has the error.
SKEIN_API skein_status skein_feed_create(skein_world *world, const skein_query_desc *desc,
                                         skein_feed **feed);

// Call it before the world is destroyed, and after the reader has stopped.
SKEIN_API void skein_feed_destroy(skein_feed *feed);

// Copies the world's present state into a new frame. It follows the rules of the world, so call it
// between steps. After a failure the last frame stays.
SKEIN_API skein_status skein_feed_publish(skein_feed *feed);

// The latest frame, as one view of all its rows; before the first, one of no rows. It has `count`,
// `entities`, `step`, `time` and columns for skein_column. It has no world, so it serves no other
// call that takes a view, nor SKEIN_READS. The feed owns it, and it stays unchanged until the next
// call. One thread at a time may call this, whatever the world is doing.
SKEIN_API const skein_view *skein_feed_read(skein_feed *feed);

#endif
