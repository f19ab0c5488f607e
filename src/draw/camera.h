// Which part of space a picture shows, and where each point of it lands.
#ifndef SK_CAMERA_H
#define SK_CAMERA_H

#include "output/frame.h"

typedef struct sk_bounds {
    double low[3];
    double size[3];
} sk_bounds;

// The box or the plan; in open space, a square or a cube round the agents and any walls. All frames
// of a run thus have the same proportions.
sk_bounds sk_frame_bounds(const sk_frame *frame);

// It looks straight at a plane, and obliquely at a 3D box. A picture's y axis points down.
typedef struct sk_camera {
    sk_bounds bounds;
    const double *right; // the directions in space that map to the picture's axes
    const double *up;
    double scale; // pixels for each unit of length
    size_t width;
    size_t height;
} sk_camera;

// The picture's longer side has `pixels`, or for a lattice the most that give all cells equal
// sides.
sk_camera sk_camera_fit(const sk_frame *frame, size_t pixels);

skein_xy sk_camera_point(const sk_camera *camera, const double position[3]);

// A unit vector; upwards if the direction has none in the picture.
skein_xy sk_camera_direction(const sk_camera *camera, const double direction[3]);

// The point of the bounds' floor, where z is lowest, that lands on this point of the picture.
skein_xy sk_camera_floor_point(const sk_camera *camera, skein_xy point);

enum { SK_BOX_EDGES = 12 };

void sk_camera_box_edge(const sk_camera *camera, int edge, skein_xy ends[2]);

#endif
