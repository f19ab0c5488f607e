// Telling fast cores from slow ones.
#ifndef SK_CORE_KINDS_H
#define SK_CORE_KINDS_H

#include "jobs/topology.h"

// Sets the `kind` of the CPUs that hwloc has listed. False when memory runs out.
bool sk_assign_core_kinds(sk_machine *machine, const skein_allocator *allocator);

#endif
