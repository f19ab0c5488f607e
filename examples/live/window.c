// The flock in a window, where it flees the mouse. `window FRAMES` stops after that many.
//     cc -O2 window.c flock.c -o window $(pkg-config --cflags --libs skein-sim sdl2)
#include "flock.h"

#include <SDL.h>

enum { ZOOM = 5, FRAME_MS = 16 };

static void draw(skein_vec position, skein_vec velocity, void *renderer) {
    skein_vec at = skein_scale(position, ZOOM), way = skein_unit(velocity, (skein_vec){1, 0});
    SDL_Color colour = {(Uint8)(165 + 90 * way.x), (Uint8)(165 - 45 * way.x + 78 * way.y),
                        (Uint8)(165 - 45 * way.x - 78 * way.y), 255};
    const SDL_Vertex dart[] = {{{at.x + 8 * way.x, at.y + 8 * way.y}, colour},
                               {{at.x - 2 * way.y, at.y + 2 * way.x}, colour},
                               {{at.x + 2 * way.y, at.y - 2 * way.x}, colour}};
    SDL_RenderGeometry(renderer, NULL, dart, 3, NULL, 0);
}

int main(int count, char **arguments) {
    SDL_Window *window;
    SDL_Renderer *renderer;
    if (SDL_Init(SDL_INIT_VIDEO) ||
        SDL_CreateWindowAndRenderer(FLOCK_WIDTH * ZOOM, FLOCK_HEIGHT * ZOOM, 0, &window,
                                    &renderer)) {
        SDL_Log("%s", SDL_GetError());
        return 1;
    }
    SDL_SetWindowTitle(window, "Skein");
    flock flock = {.threat = {FLOCK_WIDTH / 2.0f, FLOCK_HEIGHT / 2.0f}};
    bool going = flock_open(&flock, "agents=5000");
    for (long left = count > 1 ? strtol(arguments[1], NULL, 10) : -1; going && left; left--) {
        Uint32 began = SDL_GetTicks();
        SDL_SetRenderDrawColor(renderer, 13, 17, 28, 255);
        SDL_RenderClear(renderer);
        going = flock_advance(&flock, draw, renderer);
        SDL_RenderPresent(renderer);
        for (SDL_Event event; SDL_PollEvent(&event);) {
            if (event.type == SDL_MOUSEMOTION)
                flock.threat =
                    (skein_vec){(float)event.motion.x / ZOOM, (float)event.motion.y / ZOOM};
            going &= event.type != SDL_QUIT;
        }
        Uint32 spent = SDL_GetTicks() - began;
        if (spent < FRAME_MS) SDL_Delay(FRAME_MS - spent);
    }
    flock_close(&flock);
    SDL_Quit();
    return flock.error.status != SKEIN_OK;
}
