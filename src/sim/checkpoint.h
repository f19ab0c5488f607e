// The layout of a checkpoint, for its writer and its reader. docs/formats.md describes it in full.
//
//     preamble, header, [index], snapshot, checksum, snapshot, checksum, ...
//
// The header says how to set the model up. Each rank that wrote the file gave one snapshot,
// compressed. The index has their sizes, so that a reader can skip those that it does not need.
#ifndef SK_CHECKPOINT_H
#define SK_CHECKPOINT_H

#include <stdint.h>

#define SK_CHECKPOINT_MAGIC "SKEINCKP"

// The versions. One process has no use for an index, and writes none.
enum { SK_CHECKPOINT_PLAIN = 1, SK_CHECKPOINT_INDEXED = 2 };

typedef struct sk_checkpoint_preamble {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t header_hash; // it seeds all later checksums
} sk_checkpoint_preamble;

#endif
