// Boids that flee a point. Nothing here knows how they are shown.
#ifndef FLOCK_H
#define FLOCK_H

#include <skein/sim.h>
#include <skein/vec.h>

enum { FLOCK_WIDTH = 240, FLOCK_HEIGHT = 150 };

typedef struct flock {
    skein_vec threat; // the host moves it between steps
    skein_pool *pool;
    skein_sim *sim;
    skein_query *boids;
    skein_error error;
} flock;

typedef void draw_fn(skein_vec position, skein_vec velocity, void *canvas);

// Close it even if it fails to open.
bool flock_open(flock *flock, const char *agents);
void flock_close(flock *flock);

// Takes a step, and draws each boid.
bool flock_advance(flock *flock, draw_fn *draw, void *canvas);

#endif
