// Other ways to run the chain.
#ifndef CHAIN_PEERS_H
#define CHAIN_PEERS_H

#include <chain.h>

// chain_peers.c, which is compiled for the machine that it runs on. Each gives a state for `run`.
typedef struct peer {
    const char *name;
    void *(*open)(size_t entities, int threads);
    void (*step)(void *state);
    void (*close)(void *state);
} peer;

extern const peer peers[];
extern const size_t peer_count;

#endif
