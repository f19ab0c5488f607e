// Checking the hierarchy. ecs/entity.h declares the calls that change it.
#ifndef SK_HIERARCHY_H
#define SK_HIERARCHY_H

#include <skein/ecs.h>

// The first broken invariant of parents, children and names, or NULL if all is well.
const char *sk_hierarchy_fault(const skein_world *world);

#endif
