// Reading a plan: polygons and lines, as WKT or GeoJSON. docs/places.md has the rules.
#ifndef SK_PLAN_FILE_H
#define SK_PLAN_FILE_H

#include "text/message.h"

#include <skein/model.h>

typedef struct sk_plan_request {
    const skein_allocator *allocator;
    skein_file file;
    bool takes_lines; // as thin walls; otherwise they are refused
    sk_notifier notifier;
} sk_plan_request;

// The walls round the union of the file's polygons. The caller destroys them.
skein_status sk_read_plan(const sk_plan_request *request, skein_walls **walls, skein_error *error);

#endif
