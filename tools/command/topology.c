// `skein topology`.
#include "command.h"

#include <cJSON.h>

cJSON *topology_json(const skein_topology *topology) {
    cJSON *object = cJSON_CreateObject();
    const char *const names[] = {"cpus",     "cores",    "numa_nodes", "core_kinds",     "l1_bytes",
                                 "l2_bytes", "l3_bytes", "quota",      "default_threads"};
    const uint64_t *caches = topology->cache_bytes;
    const double values[] = {topology->cpu_count, topology->cores,   topology->nodes,
                             topology->kinds,     (double)caches[0], (double)caches[1],
                             (double)caches[2],   topology->quota,   topology->default_threads};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        cJSON_AddNumberToObject(object, names[i], values[i]);
    cJSON_AddNumberToObject(object, "memory_bytes", (double)topology->memory_bytes);
    cJSON_AddBoolToObject(object, "can_bind", topology->can_bind);
    return object;
}

static void print_topology(const skein_topology *topology, unsigned threads, skein_simd simd) {
    printf("%-16s %u, on %u cores of %u kind(s)\n", "CPUs allowed", topology->cpu_count,
           topology->cores, topology->kinds);
    printf("%-16s %u\n", "NUMA nodes", topology->nodes);
    for (int i = 0; i < 3; i++)
        if (topology->cache_bytes[i])
            printf("L%d %-13s %llu KiB\n", i + 1, "cache",
                   (unsigned long long)topology->cache_bytes[i] >> 10);
    if (topology->quota > 0)
        printf("%-16s %g CPUs\n", "quota", topology->quota);
    else
        printf("%-16s none\n", "quota");
    if (topology->memory_bytes)
        printf("%-16s %.0f MB\n", "memory", (double)topology->memory_bytes / 1e6);
    if (!topology->can_bind)
        printf("%-16s not possible: hwloc is missing, or describes another machine\n", "pinning");
    printf("%-16s %s\n%-16s %u\n", "instruction set", skein_simd_name(simd), "default threads",
           topology->default_threads);
    printf("\nThreads take CPUs in this order with --pin, and steal from the nearest first:\n"
           "  thread   CPU  core sibling    L2    L3  node  kind\n");
    for (unsigned i = 0; i < topology->cpu_count; i++) {
        const skein_cpu *cpu = &topology->cpus[i];
        if (i < threads)
            printf("%8u", i + 1);
        else
            printf("%8s", "-");
        printf("%6u%6u%8u%6u%6u%6u%6u\n", cpu->number, cpu->core, cpu->sibling, cpu->l2, cpu->l3,
               cpu->node, cpu->kind);
    }
}

skein_status show_topology(request *request, int *exit_status, skein_error *error) {
    skein_pool *pool;
    skein_simd simd;
    SKEIN_TRY(skein_simd_choose(SKEIN_SIMD_BEST, &simd, error));
    SKEIN_TRY(skein_pool_create(
        SKEIN_DESC(pool, .threads = 1, .fast_cores = request->pool.fast_cores), &pool, error));
    const skein_topology *topology = skein_pool_topology(pool);
    skein_status status =
        request->json ? print_json(stdout, topology_json(topology), error) : SKEIN_OK;
    if (!request->json)
        print_topology(topology,
                       request->pool.threads ? request->pool.threads : topology->default_threads,
                       simd);
    skein_pool_destroy(pool);
    *exit_status = 0;
    return status;
}
