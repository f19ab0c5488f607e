// The pictures of a run's course: numbered PNG files, and a movie. They share one style, whose
// scales only ever widen, so that colours do not flicker.
#ifndef SK_PICTURES_H
#define SK_PICTURES_H

#include "draw/movie.h"

typedef struct sk_pictures {
    const char *numbered; // NAME.png stands for NAME-000000010.png at step 10; NULL for none
    sk_movie movie;
    sk_style style;
} sk_pictures;

void sk_numbered_path(const char *path, uint64_t step, char numbered[SK_PATH_SIZE]);

skein_status sk_pictures_add(sk_pictures *pictures, const sk_frame *frame, const sk_inputs *inputs,
                             skein_error *error);

#endif
