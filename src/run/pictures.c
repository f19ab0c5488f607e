// Writing a frame as a numbered picture, and into a movie.
#include "run/pictures.h"

void sk_numbered_path(const char *path, uint64_t step, char numbered[SK_PATH_SIZE]) {
    int stem = (int)(strlen(path) - strlen(".png"));
    snprintf(numbered, SK_PATH_SIZE, "%.*s-%09llu%s", stem, path, (unsigned long long)step,
             path + stem);
}

skein_status sk_pictures_add(sk_pictures *pictures, const sk_frame *frame, const sk_inputs *inputs,
                             skein_error *error) {
    if (!pictures->numbered && !pictures->movie.path) return SKEIN_OK;
    sk_style_fit(&pictures->style, frame);
    sk_styled_frame styled = {frame, &pictures->style};
    if (pictures->movie.path) SKEIN_TRY(sk_movie_add(&pictures->movie, styled, error));
    if (!pictures->numbered) return SKEIN_OK;
    char path[SK_PATH_SIZE];
    sk_numbered_path(pictures->numbered, frame->step, path);
    return sk_file_replace((sk_output){path}, inputs, sk_write_png, &styled, error);
}
