// The formats in which a grid is written. Their data is a skein_grid.
#ifndef SK_GRID_OUTPUT_H
#define SK_GRID_OUTPUT_H

#include "output/file.h"

#include <skein/grid.h>

sk_write_fn sk_write_npy;
sk_write_fn sk_write_asc; // in two dimensions

#endif
