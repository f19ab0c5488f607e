// A movie, which the host encodes. It is written under a temporary name, and renamed at its end.
#ifndef SK_MOVIE_H
#define SK_MOVIE_H

#include "draw/drawing.h"

typedef struct sk_movie {
    const char *path; // NULL if there is no movie
    skein_encode_fn *encode;
    void *encode_data;
    sk_replacement file;
    bool is_open;
} sk_movie;

skein_status sk_movie_add(sk_movie *movie, sk_styled_frame styled, skein_error *error);

// Must always be called. The frames that were added are kept, unless the encoder has failed.
skein_status sk_movie_close(sk_movie *movie, skein_error *error);

#endif
