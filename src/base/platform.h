// The seam between Skein and the operating system. platform_linux.c and platform_posix.c each
// implement it; nothing else goes beyond POSIX.
#ifndef SK_PLATFORM_H
#define SK_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

// `size` is a multiple of SK_HUGE_PAGE, and the block is aligned to that.
void *sk_pages_allocate(size_t size);
void sk_pages_release(void *block, size_t size);

// The CPUs that this thread may run on; at least 1.
unsigned sk_allowed_cpus(void);

// The tightest limits on this process's control group, read from the files below `root` ("" for
// the real ones). 0 means that there is none.
double sk_cpu_quota(const char *root);
uint64_t sk_memory_quota(const char *root);

#endif
