// A packet is its size in 4 bytes, its bytes, and their checksum in 8. An empty packet ends the
// stream.
#include "ecs/packets.h"
#include "base/hash.h"
#include "base/memory.h"

static void fail(sk_packets *packets, skein_status status, const char *fault) {
    if (packets->status != SKEIN_OK) return;
    packets->status = status;
    packets->fault = fault;
}

static void transfer(sk_packets *packets, void *bytes, size_t size, skein_status otherwise) {
    if (packets->status == SKEIN_OK && size &&
        !packets->stream.transfer(bytes, size, packets->stream.data))
        fail(packets, otherwise, otherwise == SKEIN_IO ? "could not be written" : "is cut short");
}

static void write_packet(sk_packets *packets) {
    packets->checksum = sk_hash(packets->bytes, packets->size, packets->checksum);
    transfer(packets, &packets->size, sizeof packets->size, SKEIN_IO);
    transfer(packets, packets->bytes, packets->size, SKEIN_IO);
    transfer(packets, &packets->checksum, sizeof packets->checksum, SKEIN_IO);
    packets->size = 0;
}

void sk_packets_put(sk_packets *packets, const void *bytes, size_t size) {
    for (const char *next = bytes; size && packets->status == SKEIN_OK;) {
        size_t taken = SK_MIN(size, SK_PACKET_SIZE - packets->size);
        memcpy(packets->bytes + packets->size, next, taken);
        packets->size += (uint32_t)taken;
        next += taken;
        size -= taken;
        if (packets->size == SK_PACKET_SIZE) write_packet(packets);
    }
}

void sk_packets_put_end(sk_packets *packets) {
    if (packets->size) write_packet(packets);
    write_packet(packets);
}

static void read_packet(sk_packets *packets) {
    uint64_t stored = 0;
    transfer(packets, &packets->size, sizeof packets->size, SKEIN_DAMAGED);
    if (packets->size > SK_PACKET_SIZE)
        fail(packets, SKEIN_DAMAGED, "is damaged: a packet is too long");
    transfer(packets, packets->bytes, packets->size, SKEIN_DAMAGED);
    transfer(packets, &stored, sizeof stored, SKEIN_DAMAGED);
    if (packets->status != SKEIN_OK) return;
    packets->checksum = sk_hash(packets->bytes, packets->size, packets->checksum);
    packets->used = 0;
    if (stored != packets->checksum)
        fail(packets, SKEIN_DAMAGED, "is damaged: a checksum is wrong");
}

bool sk_packets_get(sk_packets *packets, void *bytes, size_t size) {
    char *next = bytes;
    while (size && packets->status == SKEIN_OK) {
        if (packets->used == packets->size) {
            read_packet(packets);
            if (!packets->size) fail(packets, SKEIN_DAMAGED, "ends too soon");
            continue;
        }
        size_t taken = SK_MIN(size, packets->size - packets->used);
        memcpy(next, packets->bytes + packets->used, taken);
        packets->used += (uint32_t)taken;
        next += taken;
        size -= taken;
    }
    if (size) memset(next, 0, size);
    return packets->status == SKEIN_OK;
}

bool sk_packets_get_end(sk_packets *packets) {
    bool used_up = packets->used == packets->size;
    if (used_up) read_packet(packets);
    if (!used_up || packets->size) fail(packets, SKEIN_DAMAGED, "goes on past its end");
    return packets->status == SKEIN_OK;
}
