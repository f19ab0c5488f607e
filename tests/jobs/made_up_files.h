// A temporary folder of made-up system files.
#ifndef MADE_UP_FILES_H
#define MADE_UP_FILES_H

#include "support/fixture.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

static inline void put_file(const char *root, const char *name, const char *content) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

static inline int remove_one(const char *path, const struct stat *status, int kind,
                             struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline void remove_folder(const char *root) {
    nftw(root, remove_one, 8, FTW_DEPTH);
}

#endif
