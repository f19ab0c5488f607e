// Choosing a pool's CPUs, the order in which its threads take them, and how many threads it has.
#include "jobs/topology.h"
#include "base/platform.h"

#include <math.h>
#include <stdlib.h>

sk_distance sk_cpu_distance(const skein_cpu *a, const skein_cpu *b) {
    if (a->core == b->core) return SK_SAME_CORE;
    if (a->l2 == b->l2) return SK_SAME_L2;
    if (a->node != b->node) return SK_OTHER_NODE;
    return a->l3 == b->l3 ? SK_SAME_L3 : SK_SAME_NODE;
}

unsigned sk_default_threads(unsigned cpus, double quota) {
    return quota > 0 && quota < cpus ? (unsigned)ceil(quota) : cpus;
}

static int compare(unsigned a, unsigned b) {
    return (a > b) - (a < b);
}

// Fast cores before slow, with the hardware threads of a core side by side.
static int by_kind_and_core(const void *left, const void *right) {
    const skein_cpu *a = left;
    const skein_cpu *b = right;
    if (a->kind != b->kind) return compare(a->kind, b->kind);
    return a->core != b->core ? compare(a->core, b->core) : compare(a->number, b->number);
}

// One hardware thread of every core before the second of any.
static int by_sibling_first(const void *left, const void *right) {
    const skein_cpu *a = left;
    const skein_cpu *b = right;
    return a->sibling != b->sibling ? compare(a->sibling, b->sibling) : by_kind_and_core(a, b);
}

// ---- Choosing CPUs. These need the list sorted by kind and core. ----

// The index after the last CPU of the same kind as the one at `first`.
static size_t end_of_kind(const sk_machine *machine, size_t first) {
    const skein_cpu *cpus = machine->cpus.items;
    size_t end = first;
    while (end < machine->cpus.count && cpus[end].kind == cpus[first].kind) end++;
    return end;
}

static size_t count_cores(const skein_cpu *cpus, size_t count) {
    size_t cores = 0;
    for (size_t i = 0; i < count; i++) cores += cpus[i].sibling == 0;
    return cores;
}

// Of the items in [begin, end), dealt out in turn from item 0, how many go to shares below `share`.
static size_t dealt_below(size_t begin, size_t end, unsigned share, unsigned shares) {
    size_t up_to_end = end / shares * share + SK_MIN(end % shares, share);
    size_t up_to_begin = begin / shares * share + SK_MIN(begin % shares, share);
    return up_to_end - up_to_begin;
}

// Keeps one share of the CPUs. The unit is a whole core, or a hardware thread if cores are too few.
// Each share gets as many units of each kind as dealing them out in turn would give it, but gets
// neighbouring ones, which have caches and a NUMA node in common.
static void keep_share(sk_machine *machine, unsigned share, unsigned shares) {
    skein_cpu *cpus = machine->cpus.items;
    size_t count = machine->cpus.count;
    SK_ASSERT(count > 0);
    if (shares > count) {
        shares = (unsigned)count;
        share %= shares;
    }
    bool by_core = count_cores(cpus, count) >= shares;
    size_t kept = 0;
    size_t earlier_units = 0; // of faster kinds
    for (size_t first = 0; first < count;) {
        size_t end = end_of_kind(machine, first);
        size_t units = by_core ? count_cores(cpus + first, end - first) : end - first;
        size_t own_begin = dealt_below(earlier_units, earlier_units + units, share, shares);
        size_t own_end = dealt_below(earlier_units, earlier_units + units, share + 1, shares);
        size_t units_begun = 0;
        for (size_t i = first; i < end; i++) {
            if (!by_core || cpus[i].sibling == 0) units_begun++;
            if (units_begun > own_begin && units_begun <= own_end) cpus[kept++] = cpus[i];
        }
        earlier_units += units;
        first = end;
    }
    SK_ASSERT(kept > 0);
    machine->cpus.count = kept;
}

// Counts each core's hardware threads from 0, among those that are listed.
static void number_siblings(sk_machine *machine) {
    skein_cpu *cpus = machine->cpus.items;
    for (size_t i = 0; i < machine->cpus.count; i++)
        cpus[i].sibling = i > 0 && cpus[i].core == cpus[i - 1].core ? cpus[i - 1].sibling + 1 : 0;
}

// ---- Ordering CPUs ----

// How badly `cpu` would do as the next after the first `taken`; 0 is best.
static uint64_t cost_as_next(const skein_cpu *cpus, size_t taken, const skein_cpu *cpu,
                             skein_seating seating) {
    if (seating == SKEIN_SMT) return cpu->core != cpus[taken - 1].core;
    uint64_t on_same_node = 0;
    uint64_t on_same_cache = 0;
    for (size_t i = 0; i < taken; i++) {
        on_same_node += cpus[i].node == cpu->node;
        on_same_cache += sk_cpu_distance(&cpus[i], cpu) <= SK_SAME_L3;
    }
    // Three keys in one number, the most important first.
    return (uint64_t)cpu->sibling << 40 | on_same_node << 20 | on_same_cache;
}

// Reorders the compact order greedily. CPUs of equal cost keep their order.
static void reorder(sk_machine *machine, skein_seating seating) {
    skein_cpu *cpus = machine->cpus.items;
    for (size_t taken = 1; taken < machine->cpus.count; taken++) {
        size_t best = taken;
        uint64_t least_cost = UINT64_MAX;
        for (size_t i = taken; i < machine->cpus.count; i++) {
            uint64_t cost = cost_as_next(cpus, taken, &cpus[i], seating);
            if (cost >= least_cost) continue;
            best = i;
            least_cost = cost;
            if (cost == 0) break;
        }
        skein_cpu chosen = cpus[best];
        memmove(cpus + taken + 1, cpus + taken, (best - taken) * sizeof *cpus);
        cpus[taken] = chosen;
    }
}

// ---- The public description ----

static void describe_cpus(sk_machine *machine) {
    skein_topology *topology = &machine->topology;
    topology->cpus = machine->cpus.items;
    topology->cpu_count = (unsigned)machine->cpus.count;
    topology->cores = (unsigned)count_cores(topology->cpus, topology->cpu_count);
    SK_EACH (const skein_cpu, cpu, machine->cpus) {
        bool new_node = true;
        bool new_kind = true;
        for (const skein_cpu *earlier = topology->cpus; earlier < cpu; earlier++) {
            if (earlier->node == cpu->node) new_node = false;
            if (earlier->kind == cpu->kind) new_kind = false;
        }
        topology->nodes += new_node;
        topology->kinds += new_kind;
    }
}

static void describe_limits(skein_topology *topology, const skein_pool_desc *desc) {
    sk_limits memory = sk_memory_limits("");
    topology->memory_bytes = (uint64_t)sk_limits_least_total(&memory);
    sk_limits quotas = sk_cpu_limits("");
    topology->quota = sk_limits_least_total(&quotas);
    if (desc->quota > 0 && (topology->quota == 0 || desc->quota < topology->quota))
        topology->quota = desc->quota;
    unsigned cpus = topology->cpu_count;
    if (!topology->can_bind) {
        // The list may be another machine's, to which the affinity mask could not be applied.
        unsigned allowed = sk_allowed_cpus() / SK_MAX(desc->shares, 1);
        cpus = SK_MIN(cpus, SK_MAX(allowed, 1));
    }
    topology->default_threads = sk_default_threads(cpus, topology->quota);
}

static bool list_flat_cpus(sk_machine *machine, const skein_allocator *allocator) {
    unsigned count = sk_allowed_cpus();
    for (unsigned i = 0; i < count; i++)
        if (!sk_push(allocator, machine->cpus, (skein_cpu){.number = i, .core = i, .l2 = i}))
            return false;
    return true;
}

bool sk_machine_load(sk_machine *machine, const skein_pool_desc *desc) {
    if (!sk_machine_discover(machine, &desc->allocator)) return false;
    if (machine->cpus.count == 0) {
        sk_machine_close(machine);
        if (!list_flat_cpus(machine, &desc->allocator)) return false;
    }
    qsort(machine->cpus.items, machine->cpus.count, sizeof(skein_cpu), by_kind_and_core);
    number_siblings(machine);
    if (desc->fast_cores) machine->cpus.count = end_of_kind(machine, 0);
    if (desc->shares > 1) {
        keep_share(machine, desc->share, desc->shares);
        number_siblings(machine);
    }
    qsort(machine->cpus.items, machine->cpus.count, sizeof(skein_cpu), by_sibling_first);
    if (desc->seating != SKEIN_COMPACT) reorder(machine, desc->seating);
    describe_cpus(machine);
    describe_limits(&machine->topology, desc);
    return true;
}

void sk_machine_unload(sk_machine *machine, const skein_allocator *allocator) {
    sk_machine_close(machine);
    sk_release(allocator, machine->cpus);
}
