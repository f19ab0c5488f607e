// Finding the geometries in a file. GEOS parses one at a time, and wants nothing round it.
#ifndef SK_GEOMETRY_TEXT_H
#define SK_GEOMETRY_TEXT_H

#include "base/error.h"
#include "base/memory.h"

#include <skein/model.h>

enum { SK_LARGEST_PLAN = 64 << 20, SK_DEEPEST_GEOMETRY = 32 };

// Gets the text of one geometry. The place in the file is put before the message of a failure.
typedef skein_status sk_geometry_fn(const char *text, bool is_json, void *data, skein_error *error);

skein_status sk_each_geometry(const skein_allocator *allocator, const skein_file *file,
                              sk_geometry_fn *take, void *data, skein_error *error);

#endif
