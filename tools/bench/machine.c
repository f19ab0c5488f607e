// What the figures were measured on.
#include "bench.h"

#include <sys/utsname.h>

static void add_cpu_name(cJSON *machine) {
    char line[256];
    struct utsname system = {.machine = "unknown"};
    const char *name = NULL;
    FILE *stream = fopen("/proc/cpuinfo", "r");
    while (stream && !name && fgets(line, sizeof line, stream)) {
        line[strcspn(line, "\n")] = 0;
        if (strncmp(line, "model name", 10) == 0) name = strstr(line, ": ");
    }
    if (stream) fclose(stream);
    uname(&system);
    cJSON_AddStringToObject(machine, "cpu", name ? name + 2 : system.machine);
}

cJSON *describe_machine(const skein_topology *topology, skein_simd simd) {
    cJSON *machine = topology_json(topology);
    add_cpu_name(machine);
    cJSON_AddStringToObject(machine, "simd", skein_simd_name(simd));
#if defined(__clang__)
    cJSON_AddStringToObject(machine, "compiler", __VERSION__);
#else
    cJSON_AddStringToObject(machine, "compiler", "gcc " __VERSION__);
#endif
    cJSON_AddStringToObject(machine, "skein", skein_version());
    return machine;
}

void machine_text(const cJSON *machine, char *text, size_t size) {
    char quota[32] = "none";
    if (number_in(machine, "quota") > 0)
        snprintf(quota, sizeof quota, "%g CPUs", number_in(machine, "quota"));
    snprintf(text, size,
             "%.80s: %g CPUs on %g cores, %g NUMA node(s), caches of %g, %g and %g KiB, quota %s; "
             "%.10s, %.60s, Skein %.20s",
             text_in(machine, "cpu"), number_in(machine, "cpus"), number_in(machine, "cores"),
             number_in(machine, "numa_nodes"), number_in(machine, "l1_bytes") / 1024,
             number_in(machine, "l2_bytes") / 1024, number_in(machine, "l3_bytes") / 1024, quota,
             text_in(machine, "simd"), text_in(machine, "compiler"), text_in(machine, "skein"));
    for (; *text; text++) // another's file may hold anything
        if ((unsigned char)*text < ' ') *text = ' ';
}
