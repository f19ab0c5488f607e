// The layout of a checkpoint, for its writer and its reader. docs/formats.md describes it in full.
//
//     preamble, header, [file, checksum, ...], [index], snapshot, checksum, ...
//
// The header says how to set the model up, and the files are those that its parameters named. Each
// rank that wrote the checkpoint gave one snapshot, compressed. If there are several, the index has
// their sizes, so that a reader can skip those that it does not need.
#ifndef SK_CHECKPOINT_H
#define SK_CHECKPOINT_H

#include <stdint.h>

#define SK_CHECKPOINT_MAGIC "SKEINCKP"

// Version 1 has neither files nor an index, and is still written when neither is needed.
enum { SK_CHECKPOINT_PLAIN = 1, SK_CHECKPOINT_LATEST = 2 };

enum { SK_CHECKPOINT_MAX_HEADER = 1 << 16 };

typedef struct sk_checkpoint_preamble {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t header_hash; // it seeds all later checksums
} sk_checkpoint_preamble;

#endif
