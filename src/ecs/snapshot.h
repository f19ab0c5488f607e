// What the writer and the reader of snapshots share. docs/formats.md describes the format.
#ifndef SK_SNAPSHOT_H
#define SK_SNAPSHOT_H

#include "ecs/entity.h"
#include "ecs/frames.h"

#define SK_SNAPSHOT_MAGIC "SKEINSNP"
enum { SK_SNAPSHOT_VERSION = 1, SK_MAGIC_SIZE = 8 };

// How a component is stored.
enum { SK_STORED_SPARSE = 1, SK_STORED_HOST_OWNED = 2, SK_STORED_BY_HOOK = 4 };

static inline uint32_t sk_storage_flags(const skein_component_desc *desc) {
    return (desc->sparse ? SK_STORED_SPARSE : 0) | (desc->host_owned ? SK_STORED_HOST_OWNED : 0) |
           (desc->destroy ? SK_STORED_BY_HOOK : 0);
}

// For a clone, values with hooks travel as their addresses, and the reader calls `copy` on those.
skein_status sk_snapshot_write(skein_world *world, skein_stream out, bool cloning);
skein_status sk_snapshot_read(skein_world *world, skein_stream in, bool cloning, unsigned share,
                              unsigned shares);

#endif
