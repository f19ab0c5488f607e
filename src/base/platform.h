// The seam between Skein and the operating system. platform_posix.c implements it for any system,
// and platform_linux.c with platform_linux_limits.c for Linux; nothing else goes beyond POSIX.
#ifndef SK_PLATFORM_H
#define SK_PLATFORM_H

#include "base/quota.h"

// `size` is a multiple of SK_HUGE_PAGE, and the block is aligned to that.
void *sk_pages_allocate(size_t size);
// Makes such a block longer, at any address, and keeps its contents without copying them. NULL if
// the system cannot, and the block then stays as it is.
void *sk_pages_enlarge(void *block, size_t size, size_t new_size);
void sk_pages_release(void *block, size_t size);

// The CPUs that this thread may run on; at least 1.
unsigned sk_allowed_cpus(void);

// The same in the processes of one machine, and different on another.
uint64_t sk_machine_id(void);

// These read the files below `root`, which is "" for the real ones.
// The CPU quotas of this process's control group and its ancestors, in CPUs.
sk_limits sk_cpu_limits(const char *root);
// The machine's memory, and the limits of those control groups, in bytes. Swap counts as memory.
sk_limits sk_memory_limits(const char *root);

#endif
