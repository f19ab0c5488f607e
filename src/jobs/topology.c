// The order in which workers take CPUs, and how many of them there are by default.
#include "jobs/topology.h"
#include "base/platform.h"

#include <math.h>
#include <stdlib.h>

unsigned sk_cpu_distance(const skein_cpu *a, const skein_cpu *b) {
    if (a->core == b->core) return 0;
    if (a->l2 == b->l2) return 1;
    if (a->l3 == b->l3 && a->node == b->node) return 2;
    return a->node == b->node ? 3 : SK_FARTHEST;
}

unsigned sk_default_threads(unsigned cpus, double quota) {
    return quota > 0 && quota < cpus ? (unsigned)ceil(quota) : cpus;
}

// Whole cores before second hardware threads, fast cores before slow, and neighbours together.
static int by_preference(const void *left, const void *right) {
    const skein_cpu *a = left, *b = right;
    if (a->sibling != b->sibling) return a->sibling < b->sibling ? -1 : 1;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return (a->core > b->core) - (a->core < b->core);
}

static void keep_fastest(sk_machine *machine) {
    unsigned fastest = machine->cpus.items[0].kind; // the list is sorted
    size_t kept = 0;
    SK_EACH (skein_cpu, cpu, machine->cpus)
        if (cpu->kind == fastest) machine->cpus.items[kept++] = *cpu;
    machine->cpus.count = kept;
}

// How ill a CPU suits as the next, after the first `taken`.
static size_t objection(const skein_cpu *cpus, size_t taken, const skein_cpu *cpu,
                        skein_seating seating) {
    if (seating == SKEIN_SMT) return cpu->core != cpus[taken - 1].core;
    size_t on_cache = 0, on_node = 0;
    for (size_t i = 0; i < taken; i++) {
        on_cache += sk_cpu_distance(&cpus[i], cpu) <= 2;
        on_node += cpus[i].node == cpu->node;
    }
    return (size_t)cpu->sibling << 40 | on_node << 20 | on_cache;
}

static void reseat(sk_machine *machine, skein_seating seating) {
    skein_cpu *cpus = machine->cpus.items;
    for (size_t taken = 1; taken < machine->cpus.count; taken++) {
        size_t best = taken, least = SIZE_MAX;
        for (size_t i = taken; least && i < machine->cpus.count; i++) {
            size_t against = objection(cpus, taken, &cpus[i], seating);
            if (against < least) best = i, least = against;
        }
        skein_cpu chosen = cpus[best];
        memmove(cpus + taken + 1, cpus + taken, (best - taken) * sizeof *cpus);
        cpus[taken] = chosen;
    }
}

static void summarise(sk_machine *machine) {
    skein_topology *topology = &machine->topology;
    topology->cpus = machine->cpus.items;
    topology->cpu_count = (unsigned)machine->cpus.count;
    SK_EACH (skein_cpu, cpu, machine->cpus) {
        bool new_node = true, new_kind = true;
        for (const skein_cpu *earlier = topology->cpus; earlier < cpu; earlier++) {
            new_node &= earlier->node != cpu->node;
            new_kind &= earlier->kind != cpu->kind;
        }
        topology->cores += cpu->sibling == 0;
        topology->nodes += new_node;
        topology->kinds += new_kind;
    }
    topology->quota = sk_cpu_quota("");
    topology->default_threads = sk_default_threads(topology->cpu_count, topology->quota);
}

bool sk_machine_load(sk_machine *machine, const skein_allocator *allocator, bool fast_only,
                     skein_seating seating) {
    if (!sk_machine_discover(machine, allocator)) return false;
    if (!machine->cpus.count) {
        sk_machine_forget(machine);
        for (unsigned i = 0, count = sk_allowed_cpus(); i < count; i++)
            if (!sk_push(allocator, machine->cpus, (skein_cpu){.number = i, .core = i, .l2 = i}))
                return false;
    }
    qsort(machine->cpus.items, machine->cpus.count, sizeof(skein_cpu), by_preference);
    if (fast_only) keep_fastest(machine);
    if (seating != SKEIN_COMPACT) reseat(machine, seating);
    summarise(machine);
    return true;
}

void sk_machine_unload(sk_machine *machine, const skein_allocator *allocator) {
    sk_machine_forget(machine);
    sk_release(allocator, machine->cpus);
}
