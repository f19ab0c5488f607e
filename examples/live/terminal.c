// The same flock in a terminal, where it flees an @ that circles. `terminal FRAMES` stops after
// that many.
//     cc -O2 terminal.c flock.c -o terminal $(pkg-config --cflags --libs skein-sim)
#include "flock.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COLUMNS = 78, ROWS = 23 };

static char *cell_at(char *screen, skein_vec position) {
    return &screen[(int)(position.y / FLOCK_HEIGHT * ROWS) % ROWS * COLUMNS +
                   (int)(position.x / FLOCK_WIDTH * COLUMNS) % COLUMNS];
}

static void draw(skein_vec position, skein_vec velocity, void *screen) {
    *cell_at(screen, position) =
        (fabsf(velocity.x) > fabsf(velocity.y) ? "><" : "v^")[velocity.x + velocity.y < 0];
}

int main(int count, char **arguments) {
    flock flock = {0};
    bool going = flock_open(&flock, "agents=600");
    fputs("\033[2J", stdout);
    for (long frame = 0; going && (count < 2 || frame < strtol(arguments[1], NULL, 10)); frame++) {
        char screen[ROWS * COLUMNS];
        flock.threat =
            (skein_vec){120 + 70 * cosf((float)frame / 90), 75 + 45 * sinf((float)frame / 90)};
        going = flock_advance(&flock, draw, memset(screen, ' ', sizeof screen));
        *cell_at(screen, flock.threat) = '@';
        fputs("\033[H", stdout);
        for (size_t row = 0; row < ROWS; row++) printf("%.*s\n", COLUMNS, screen + row * COLUMNS);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    flock_close(&flock);
    return flock.error.status != SKEIN_OK;
}
