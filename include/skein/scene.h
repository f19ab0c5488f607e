// Transforms that pass from parents to children. See docs/ecs.md.
#ifndef SKEIN_SCENE_H
#define SKEIN_SCENE_H

#include "sched.h"

// The component "Transform": scale, then rotate, then translate, relative to the parent. The
// default changes nothing.
typedef struct skein_transform {
    float x, y, z;
    float qx, qy, qz, qw; // a unit quaternion
    float sx, sy, sz;
} skein_transform;

// The component "Placement": the same from the root down, as the rows of a 3 x 4 matrix.
typedef struct skein_placement {
    float matrix[3][4];
} skein_placement;

typedef struct skein_transforms {
    skein_component transform, placement;
} skein_transforms;

// Registers the two components, unless the world has them, and adds the system "transforms" in
// `phase`. It computes the Placement of every entity that has both, in parallel, from its Transform
// and the Placement of its nearest ancestor that has one.
SKEIN_API skein_status skein_transforms_add(skein_schedule *schedule, int phase,
                                            skein_transforms *components);

#endif
