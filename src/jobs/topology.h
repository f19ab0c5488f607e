// The machine: which CPUs we may use, how near they are to one another, and binding to them.
#ifndef SK_TOPOLOGY_H
#define SK_TOPOLOGY_H

#include "base/memory.h"

#include <skein/jobs.h>

typedef struct sk_machine {
    skein_topology topology;
    SK_ARRAY(skein_cpu) cpus;
    void *hwloc; // NULL if the machine is taken as flat
} sk_machine;

// False only when memory runs out. What cannot be found out is taken to be flat.
bool sk_machine_load(sk_machine *machine, const skein_allocator *allocator, bool fast_only,
                     skein_seating seating);
void sk_machine_unload(sk_machine *machine, const skein_allocator *allocator);

// 0 on the same core, then the same L2, L3 and NUMA node, and SK_FARTHEST otherwise.
enum { SK_FARTHEST = 4 };
unsigned sk_cpu_distance(const skein_cpu *a, const skein_cpu *b);

unsigned sk_default_threads(unsigned cpus, double quota);

// These are in topology_hwloc.c, or in topology_flat.c for a build without hwloc. All fail quietly.
// sk_machine_discover lists the allowed CPUs in any order, and is false when memory runs out.
bool sk_machine_discover(sk_machine *machine, const skein_allocator *allocator);
void sk_machine_forget(sk_machine *machine);
void sk_machine_bind(const sk_machine *machine, const skein_cpu *cpus, unsigned count);
void sk_machine_place(const sk_machine *machine, unsigned threads, void *block, size_t size);

#endif
