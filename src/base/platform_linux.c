// The operating-system seam for Linux: huge pages and the affinity mask.
#define _GNU_SOURCE
#include "base/memory.h"
#include "base/platform.h"

#include <sched.h>
#include <sys/mman.h>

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

// The destination is chosen here, as the kernel's own choice might not be aligned.
void *sk_pages_enlarge(void *block, size_t size, size_t new_size) {
    void *place = sk_pages_allocate(new_size);
    if (!place) return NULL;
    if (mremap(block, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place) return place;
    munmap(place, new_size);
    return NULL;
}

void sk_pages_release(void *block, size_t size) {
    munmap(block, size);
}

unsigned sk_allowed_cpus(void) {
    cpu_set_t sets[8]; // room for the 8,192 CPUs that a kernel can be built for
    if (sched_getaffinity(0, sizeof sets, sets) != 0) return 1;
    return (unsigned)CPU_COUNT_S(sizeof sets, sets);
}
