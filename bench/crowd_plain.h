// The crowd model as a plain serial cell list.
#ifndef CROWD_PLAIN_H
#define CROWD_PLAIN_H

#include <skein/grid.h>
#include <skein/walls.h>

typedef struct plain_crowd plain_crowd;

// It copies the positions, the walls' segments, and the route's direction in each cell. The exit is
// all that lies beyond `exit_x`.
plain_crowd *plain_crowd_create(const skein_vec *positions, int count, skein_walls_info walls,
                                const skein_grid *route, float exit_x);
void plain_crowd_destroy(plain_crowd *crowd);

// Gives the mean speed.
double plain_crowd_step(plain_crowd *crowd);

#endif
