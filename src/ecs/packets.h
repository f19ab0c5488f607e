// A byte stream cut into checksummed packets, so that a reader never sees a damaged byte.
// docs/formats.md describes them. The first failure sticks, and later calls do nothing.
#ifndef SK_PACKETS_H
#define SK_PACKETS_H

#include <skein/ecs.h>

enum { SK_PACKET_SIZE = 1 << 16 };

typedef struct sk_packets {
    skein_stream stream;
    skein_status status; // SKEIN_IO when writing, SKEIN_DAMAGED when reading
    const char *fault;
    uint64_t checksum; // of the last packet; it seeds the next, so that packets cannot be swapped
    uint32_t size, used;
    char bytes[SK_PACKET_SIZE];
} sk_packets;

void sk_packets_put(sk_packets *packets, const void *bytes, size_t size);
void sk_packets_put_end(sk_packets *packets);

// After a failure these give false, and zeroes.
bool sk_packets_get(sk_packets *packets, void *bytes, size_t size);
bool sk_packets_get_end(sk_packets *packets);

#endif
