// The machine as hwloc reports it.
#include "jobs/topology.h"

#include <hwloc.h>

static unsigned index_above(hwloc_topology_t hwloc, hwloc_obj_t pu, hwloc_obj_type_t type,
                            unsigned otherwise) {
    hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(hwloc, type, pu);
    return above ? above->logical_index : otherwise;
}

// NUMA nodes hang beside the tree of CPUs, so they are not among a CPU's ancestors.
static unsigned node_of(hwloc_topology_t hwloc, hwloc_obj_t pu) {
    hwloc_obj_t node = NULL;
    while ((node = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_NUMANODE, node)))
        if (hwloc_bitmap_isset(node->cpuset, pu->os_index)) return node->logical_index;
    return 0;
}

// hwloc lists the kinds from the most frugal to the most powerful.
static unsigned kind_of(hwloc_topology_t hwloc, hwloc_obj_t pu) {
    int kind = hwloc_cpukinds_get_by_cpuset(hwloc, pu->cpuset, 0);
    return kind < 0 ? 0 : (unsigned)(hwloc_cpukinds_get_nr(hwloc, 0) - 1 - kind);
}

static void note_caches(sk_machine *machine, hwloc_obj_t pu) {
    for (hwloc_obj_t above = pu; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.depth <= 3)
            machine->topology.cache_bytes[above->attr->cache.depth - 1] = above->attr->cache.size;
}

static bool list_cpus(sk_machine *machine, const skein_allocator *allocator,
                      hwloc_const_cpuset_t allowed) {
    hwloc_topology_t hwloc = machine->hwloc;
    hwloc_obj_t pu = NULL;
    while ((pu = hwloc_get_next_obj_inside_cpuset_by_type(hwloc, allowed, HWLOC_OBJ_PU, pu))) {
        skein_cpu cpu = {
            .number = pu->os_index, .node = node_of(hwloc, pu), .kind = kind_of(hwloc, pu)};
        cpu.core = index_above(hwloc, pu, HWLOC_OBJ_CORE, pu->logical_index);
        cpu.l2 = index_above(hwloc, pu, HWLOC_OBJ_L2CACHE, cpu.core);
        cpu.l3 = index_above(hwloc, pu, HWLOC_OBJ_L3CACHE, cpu.node);
        const skein_cpu *last =
            machine->cpus.count ? &machine->cpus.items[machine->cpus.count - 1] : NULL;
        if (!last)
            note_caches(machine, pu);
        else if (last->core == cpu.core)
            cpu.sibling = last->sibling + 1;
        if (!sk_push(allocator, machine->cpus, cpu)) return false;
    }
    return true;
}

bool sk_machine_discover(sk_machine *machine, const skein_allocator *allocator) {
    hwloc_topology_t hwloc;
    if (hwloc_topology_init(&hwloc) != 0) return true;
    machine->hwloc = hwloc;
    // Without the flag, hwloc's x86 back end moves the calling thread from CPU to CPU.
    hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    hwloc_cpuset_t allowed = hwloc_topology_load(hwloc) == 0 ? hwloc_bitmap_alloc() : NULL;
    if (!allowed) return true;
    if (hwloc_get_cpubind(hwloc, allowed, HWLOC_CPUBIND_THREAD) != 0) hwloc_bitmap_fill(allowed);
    bool listed = list_cpus(machine, allocator, allowed);
    hwloc_bitmap_free(allowed);
    return listed;
}

void sk_machine_forget(sk_machine *machine) {
    if (machine->hwloc) hwloc_topology_destroy(machine->hwloc);
    machine->hwloc = NULL;
}

static hwloc_cpuset_t set_of(const skein_cpu *cpus, unsigned count) {
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    for (unsigned i = 0; set && i < count; i++) hwloc_bitmap_set(set, cpus[i].number);
    return set;
}

void sk_machine_bind(const sk_machine *machine, const skein_cpu *cpus, unsigned count) {
    hwloc_cpuset_t set = machine->hwloc ? set_of(cpus, count) : NULL;
    if (set) hwloc_set_cpubind(machine->hwloc, set, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(set);
}

void sk_machine_place(const sk_machine *machine, unsigned threads, void *block, size_t size) {
    const skein_topology *topology = &machine->topology;
    if (topology->nodes < 2 || threads < 2) return; // where it is first touched is right
    hwloc_cpuset_t set = set_of(topology->cpus, SK_MIN(threads, topology->cpu_count));
    if (set) hwloc_set_area_membind(machine->hwloc, block, size, set, HWLOC_MEMBIND_INTERLEAVE, 0);
    hwloc_bitmap_free(set);
}
