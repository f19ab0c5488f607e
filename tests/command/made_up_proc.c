// For LD_PRELOAD: the files that name control groups and memory come from the folder MADE_UP_PROC.
#define _GNU_SOURCE
// NOLINTNEXTLINE(*reserved*)
#undef _FILE_OFFSET_BITS // with it, the header would rename fopen to fopen64
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_instead(const char *function, const char *path, const char *mode) {
    FILE *(*real)(const char *, const char *);
    *(void **)&real = dlsym(RTLD_NEXT, function);
    const char *folder = getenv("MADE_UP_PROC");
    const char *const replaced[] = {"/proc/self/cgroup", "/proc/self/mountinfo", "/proc/meminfo"};
    char instead[4096];
    for (size_t i = 0; folder && i < sizeof replaced / sizeof *replaced; i++) {
        if (strcmp(path, replaced[i]) != 0) continue;
        snprintf(instead, sizeof instead, "%s%s", folder, strrchr(path, '/'));
        return real(instead, mode);
    }
    return real(path, mode);
}

FILE *fopen(const char *path, const char *mode) {
    return open_instead("fopen", path, mode);
}

FILE *fopen64(const char *path, const char *mode) {
    return open_instead("fopen64", path, mode);
}
