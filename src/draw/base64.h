// Bytes as text, for pages and figures.
#ifndef SK_BASE64_H
#define SK_BASE64_H

#include "base/memory.h"

// False when memory runs out.
bool sk_append_base64(const skein_allocator *allocator, sk_bytes *text, const void *bytes,
                      size_t size);

#endif
