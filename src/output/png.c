// Pictures: agents as darts that point where they go, or a lattice as its cells.
#include "base/memory.h"
#include "output/format.h"

#include <png.h>

enum { SIDE = 1200, LONGEST_DART = 26 };

typedef struct colour {
    float red, green, blue;
} colour;

// player.js has the same colours.
static const colour night = {13, 17, 28}, grass = {30, 84, 54}, edge = {70, 82, 110};
static const colour palette[] = {{255, 105, 97}, {86, 180, 233}, {240, 228, 66},  {204, 121, 217},
                                 {80, 220, 160}, {255, 170, 60}, {200, 200, 200}, {130, 130, 255}};

typedef struct pixel {
    colour sum; // of the colours laid on it, each times its cover
    float cover;
} pixel;

typedef struct canvas {
    size_t width, height;
    pixel *pixels;
    sk_bounds bounds;
    double across[3], up[3], scale; // from space to pixels
} canvas;

static void lay(const canvas *canvas, long x, long y, colour colour, float cover) {
    if ((size_t)x >= canvas->width || (size_t)y >= canvas->height || !(cover > 0)) return;
    pixel *pixel = &canvas->pixels[(canvas->height - 1 - (size_t)y) * canvas->width + (size_t)x];
    pixel->sum.red += colour.red * cover;
    pixel->sum.green += colour.green * cover;
    pixel->sum.blue += colour.blue * cover;
    pixel->cover += cover;
}

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void project(const canvas *canvas, const double *position, double *x, double *y) {
    double centred[3];
    for (int i = 0; i < 3; i++)
        centred[i] = position[i] - canvas->bounds.low[i] - canvas->bounds.size[i] / 2;
    *x = (double)canvas->width / 2 + dot(centred, canvas->across) * canvas->scale;
    *y = (double)canvas->height / 2 + dot(centred, canvas->up) * canvas->scale;
}

static void aim(canvas *canvas, const sk_frame *frame) {
    static const double flat[2][3] = {{1, 0, 0}, {0, 1, 0}},
                        oblique[2][3] = {{0.866, -0.5, 0}, {0.211, 0.366, 0.906}};
    canvas->bounds = sk_frame_bounds(frame);
    memcpy(canvas->across, frame->dim == 3 ? oblique[0] : flat[0], sizeof canvas->across);
    memcpy(canvas->up, frame->dim == 3 ? oblique[1] : flat[1], sizeof canvas->up);
    double width = 0, height = 0, margin = frame->dim == 3 ? 1.04 : 1;
    for (int i = 0; i < 3; i++) {
        width += fabs(canvas->across[i]) * canvas->bounds.size[i];
        height += fabs(canvas->up[i]) * canvas->bounds.size[i];
    }
    canvas->scale = SIDE / margin / SK_MAX(width, height);
    if (frame->lattice.width && canvas->scale >= 1) canvas->scale = floor(canvas->scale);
    canvas->width = (size_t)fmin(fmax(round(width * canvas->scale * margin), 1), SIDE);
    canvas->height = (size_t)fmin(fmax(round(height * canvas->scale * margin), 1), SIDE);
}

static void draw_edges(const canvas *canvas) {
    for (int line = 0; line < 12; line++)
        for (int i = 0; i <= SIDE; i++) {
            double point[3], x, y, shares[3] = {(double)i / SIDE, line & 1, line >> 1 & 1};
            for (int axis = 0; axis < 3; axis++)
                point[axis] = canvas->bounds.low[axis] +
                              canvas->bounds.size[axis] * shares[(axis + line / 4) % 3];
            project(canvas, point, &x, &y);
            lay(canvas, (long)x, (long)y, edge, 0.5f);
        }
}

static colour colour_of_heading(double dx, double dy) {
    return (colour){(float)(165 + 90 * dx), (float)(165 - 45 * dx + 78 * dy),
                    (float)(165 - 45 * dx - 78 * dy)};
}

// A triangle `length` long, or where that is less than a pixel, a dot of its weight.
static void draw_dart(const canvas *canvas, double x, double y, double dx, double dy, double length,
                      colour colour) {
    if (length < 2) {
        lay(canvas, (long)x, (long)y, colour, (float)(length * length * 0.3));
        return;
    }
    for (long row = (long)(y - length * 0.6 - 1); row <= (long)(y + length * 0.6); row++)
        for (long column = (long)(x - length * 0.6 - 1); column <= (long)(x + length * 0.6);
             column++) {
            double px = (double)column + 0.5 - x, py = (double)row + 0.5 - y,
                   along = px * dx + py * dy;
            double inside =
                fmin(along + length / 2, (length / 2 - along) * 0.22 - fabs(px * dy - py * dx));
            if (along < length / 2) lay(canvas, column, row, colour, (float)fmin(inside + 0.5, 1));
        }
}

static void draw_agents(const canvas *canvas, const sk_frame *frame) {
    double length =
        fmin(0.8 * sqrt((double)(canvas->width * canvas->height) / (double)(frame->count + 1)),
             LONGEST_DART);
    if (frame->dim == 3) draw_edges(canvas);
    SK_EACH_AGENT (at, frame) {
        size_t agent = at.row;
        double position[3], velocity[3], x, y;
        for (size_t i = 0; i < 3; i++) {
            position[i] = sk_frame_position(frame, agent, i);
            velocity[i] = sk_frame_velocity(frame, agent, i);
        }
        project(canvas, position, &x, &y);
        double dx = dot(velocity, canvas->across), dy = dot(velocity, canvas->up),
               speed = sqrt(dx * dx + dy * dy);
        dx = speed > 0 && isfinite(speed) ? dx / speed : 0;
        dy = speed > 0 && isfinite(speed) ? dy / speed : 1;
        colour colour = frame->species ? palette[frame->species[agent] % SK_COUNT(palette)]
                                       : colour_of_heading(dx, dy);
        if (fabs(x) < 2 * SIDE && fabs(y) < 2 * SIDE)
            draw_dart(canvas, x, y, dx, dy, length, colour);
    }
}

static bool draw_lattice(const canvas *canvas, const sk_frame *frame) {
    size_t size = skein_cell_count(frame->lattice), width = (size_t)frame->lattice.width,
           height = (size_t)frame->lattice.height;
    uint8_t *cells = sk_new(frame->allocator, size);
    if (!cells) return false;
    sk_frame_raster(frame, 1, cells);
    for (size_t y = 0; y < canvas->height; y++)
        for (size_t x = 0; x < canvas->width; x++) {
            size_t cell = y * height / canvas->height * width + x * width / canvas->width,
                   side = (size_t)canvas->scale;
            bool gap =
                side >= 6 && (x % side == 0 || y % side == 0); // shows the ground between agents
            uint8_t kind = gap ? frame->ground && frame->ground[cell] : cells[cell];
            if (kind)
                lay(canvas, (long)x, (long)y,
                    kind == 1 ? grass : palette[(size_t)(kind - 2) % SK_COUNT(palette)], 1);
        }
    sk_delete(frame->allocator, cells, size);
    return true;
}

// In place: the bytes of a pixel come before the sums of any later one.
static void develop(const canvas *canvas) {
    unsigned char *bytes = (unsigned char *)canvas->pixels;
    for (size_t i = 0; i < canvas->width * canvas->height; i++) {
        pixel pixel = canvas->pixels[i];
        float cover = fmaxf(pixel.cover, 1), bare = cover - pixel.cover;
        *bytes++ = (unsigned char)((pixel.sum.red + night.red * bare) / cover);
        *bytes++ = (unsigned char)((pixel.sum.green + night.green * bare) / cover);
        *bytes++ = (unsigned char)((pixel.sum.blue + night.blue * bare) / cover);
    }
}

skein_status sk_write_png(FILE *stream, void *data, skein_error *error) {
    const sk_frame *frame = data;
    canvas canvas = {0};
    aim(&canvas, frame);
    size_t size = canvas.width * canvas.height * sizeof *canvas.pixels;
    canvas.pixels = sk_new(frame->allocator, size);
    skein_status status = SKEIN_OK;
    if (!canvas.pixels || (frame->lattice.width && !draw_lattice(&canvas, frame))) {
        status = sk_no_memory(error, "a picture");
    } else {
        if (!frame->lattice.width) draw_agents(&canvas, frame);
        develop(&canvas);
        png_image image = {.version = PNG_IMAGE_VERSION,
                           .width = (png_uint_32)canvas.width,
                           .height = (png_uint_32)canvas.height,
                           .format = PNG_FORMAT_RGB};
        if (!png_image_write_to_stdio(&image, stream, 0, canvas.pixels, 0, NULL))
            status =
                sk_fail(error, SKEIN_IO, "the picture could not be written: %s", image.message);
    }
    sk_delete(frame->allocator, canvas.pixels, size);
    return status;
}
