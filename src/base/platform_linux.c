// The operating-system seam for Linux: huge pages, the affinity mask and control groups.
#define _GNU_SOURCE
#include "base/memory.h"
#include "base/platform.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PATH_SIZE = 4096 };

void *sk_pages_allocate(size_t size) {
    // mmap aligns to small pages only, so map more than is needed and cut off both ends.
    char *mapped =
        mmap(NULL, size + SK_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    size_t lead = sk_round_up((uintptr_t)mapped, SK_HUGE_PAGE) - (uintptr_t)mapped;
    if (lead) munmap(mapped, lead);
    munmap(mapped + lead + size, SK_HUGE_PAGE - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE); // many systems give them only on request
    return mapped + lead;
}

void sk_pages_release(void *block, size_t size) {
    munmap(block, size);
}

unsigned sk_allowed_cpus(void) {
    cpu_set_t sets[8]; // room for the 8,192 CPUs that a kernel can be built for
    if (sched_getaffinity(0, sizeof sets, sets) != 0) return 1;
    return (unsigned)CPU_COUNT_S(sizeof sets, sets);
}

// The `which`th word of a one-line file as a positive number; 0 for "max", -1, junk or no file.
static double read_number(const char *folder, const char *name, int which) {
    char path[PATH_SIZE + 64], line[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; rest && i <= which; i++) number = strtoll(rest, &rest, 10);
    return number > 0 ? (double)number : 0;
}

static double cpu_limit(const char *folder, bool unified) {
    double quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    double period = read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return period > 0 ? quota / period : 0;
}

static double memory_limit(const char *folder, bool unified) {
    return read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static bool list_has(char *list, const char *name) {
    char *rest;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest))
        if (strcmp(item, name) == 0) return true;
    return false;
}

// A line of /proc/self/cgroup is "number:controllers:path", with no controllers in version 2. Any
// ancestor may hold a limit, and in a container the group's own folder is often the mount itself.
static double tightest(const char *root, const char *controller, double limit(const char *, bool)) {
    char folder[PATH_SIZE], line[PATH_SIZE / 2];
    snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(folder, "re");
    if (!groups) return 0;
    double least = 0;
    while (fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = 0;
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path) continue;
        *path++ = 0;
        bool unified = !*controllers;
        if (!unified && !list_has(controllers, controller)) continue;
        for (char *cut = path + strlen(path); cut; cut = strrchr(path, '/')) {
            *cut = 0;
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                     unified ? "" : controller, path);
            double found = limit(folder, unified);
            if (found > 0 && (least == 0 || found < least)) least = found;
        }
    }
    fclose(groups);
    return least;
}

double sk_cpu_quota(const char *root) {
    return tightest(root, "cpu", cpu_limit);
}

uint64_t sk_memory_quota(const char *root) {
    return (uint64_t)tightest(root, "memory", memory_limit);
}
