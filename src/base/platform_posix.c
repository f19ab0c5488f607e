// The operating-system seam for any POSIX system: no huge pages, affinity masks or quotas.
#include "base/memory.h"
#include "base/platform.h"

#include <stdlib.h>
#include <unistd.h>

void *sk_pages_allocate(size_t size) {
    return aligned_alloc(SK_HUGE_PAGE, size);
}

void sk_pages_release(void *block, size_t size) {
    (void)size;
    free(block);
}

unsigned sk_allowed_cpus(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

double sk_cpu_quota(const char *root) {
    (void)root;
    return 0;
}

uint64_t sk_memory_quota(const char *root) {
    (void)root;
    return 0;
}
