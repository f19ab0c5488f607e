// The plain stencil that diffusion is timed against.
#ifndef DIFFUSION_PLAIN_H
#define DIFFUSION_PLAIN_H

// One step of diffusion and decay on a periodic square, from one array to another.
void diffuse_plainly(float *to, const float *from, int side, float rate, float kept, int threads);

#endif
