// Libraries compiled from models' sources, in a cache that any number of processes may share.
#ifndef SK_MODEL_CACHE_H
#define SK_MODEL_CACHE_H

#include "output/file.h"
#include "text/message.h"

typedef struct sk_compiled_model {
    char library[SK_PATH_SIZE];
    uint64_t code_hash; // of the user's own code and flags; the same with any path
} sk_compiled_model;

// Finds the library for a C file, and compiles it if the cache has none. `source` is an absolute
// path, and `defines` are flags such as -DSKEIN_DOUBLE, up to a NULL.
skein_status sk_model_compile(const char *source, const char *const *defines,
                              const skein_allocator *allocator, sk_notifier notifier,
                              sk_compiled_model *model, skein_error *error);

#endif
