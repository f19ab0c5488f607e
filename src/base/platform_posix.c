// The operating-system seam for any POSIX system: no huge pages, affinity masks or quotas.
#include "base/hash.h"
#include "base/memory.h"
#include "base/platform.h"

#include <stdlib.h>
#include <unistd.h>

void *sk_pages_allocate(size_t size) {
    return aligned_alloc(SK_HUGE_PAGE, size);
}

void *sk_pages_enlarge(void *block, size_t size, size_t new_size) {
    (void)block;
    (void)size;
    (void)new_size;
    return NULL;
}

void sk_pages_release(void *block, size_t size) {
    (void)size;
    free(block);
}

unsigned sk_allowed_cpus(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

uint64_t sk_machine_id(void) {
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return sk_hash_text(name, 0);
}

sk_limits sk_cpu_limits(const char *root) {
    (void)root;
    return (sk_limits){0};
}

sk_limits sk_memory_limits(const char *root) {
    (void)root;
    sk_limits limits = {0};
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (bytes > 0) sk_limits_add(&limits, (sk_limit){sk_machine_id(), bytes, bytes});
    return limits;
}
