// Pictures: agents as triangles that point where they go, or a lattice as its cells.
#include "output/format.h"

#include <png.h>

// In pixels.
enum { PICTURE_SIDE = 1200, MAX_AGENT_LENGTH = 26, MIN_CELL_WITH_GAP = 6 };

typedef struct colour {
    float red;
    float green;
    float blue;
} colour;

// player.js has the same colours.
static const colour background = {13, 17, 28};
static const colour grass = {30, 84, 54};
static const colour box_edge = {70, 82, 110};
static const colour palette[] = {{255, 105, 97}, {86, 180, 233}, {240, 228, 66},  {204, 121, 217},
                                 {80, 220, 160}, {255, 170, 60}, {200, 200, 200}, {130, 130, 255}};

// Shapes that overlap are averaged, so none hides another.
typedef struct pixel {
    colour sum;     // of the shapes' colours, each times its coverage
    float coverage; // the sum of the shares of the pixel that they cover
} pixel;

// A point or a direction in the picture, with y upwards.
typedef struct vec2 {
    double x;
    double y;
} vec2;

typedef struct canvas {
    size_t width;
    size_t height;
    pixel *pixels;
    sk_bounds bounds;
    const double *right; // the directions in space that map to the picture's axes
    const double *up;
    double scale; // pixels for each unit of length
} canvas;

static void blend(const canvas *canvas, long x, long y, colour colour, float coverage) {
    if ((size_t)x >= canvas->width || (size_t)y >= canvas->height || !(coverage > 0)) return;
    pixel *pixel = &canvas->pixels[(canvas->height - 1 - (size_t)y) * canvas->width + (size_t)x];
    pixel->sum.red += colour.red * coverage;
    pixel->sum.green += colour.green * coverage;
    pixel->sum.blue += colour.blue * coverage;
    pixel->coverage += coverage;
}

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static vec2 project(const canvas *canvas, const double *position) {
    double centred[3];
    for (int axis = 0; axis < 3; axis++)
        centred[axis] = position[axis] - canvas->bounds.low[axis] - canvas->bounds.size[axis] / 2;
    return (vec2){(double)canvas->width / 2 + dot(centred, canvas->right) * canvas->scale,
                  (double)canvas->height / 2 + dot(centred, canvas->up) * canvas->scale};
}

// A unit vector; upwards if the velocity has no direction in the picture.
static vec2 project_heading(const canvas *canvas, const double *velocity) {
    double x = dot(velocity, canvas->right);
    double y = dot(velocity, canvas->up);
    double speed = sqrt(x * x + y * y);
    return speed > 0 && isfinite(speed) ? (vec2){x / speed, y / speed} : (vec2){0, 1};
}

static size_t side_in_pixels(double length) {
    return (size_t)fmin(fmax(round(length), 1), PICTURE_SIDE);
}

// A canvas without pixels yet. It looks straight at a plane, and obliquely at a 3D box.
static canvas fit_canvas(const sk_frame *frame) {
    static const double flat[2][3] = {{1, 0, 0}, {0, 1, 0}};
    static const double oblique[2][3] = {{0.866, -0.5, 0}, {0.211, 0.366, 0.906}};
    bool is_3d = frame->dim == 3;
    canvas canvas = {.bounds = sk_frame_bounds(frame),
                     .right = is_3d ? oblique[0] : flat[0],
                     .up = is_3d ? oblique[1] : flat[1]};
    double margin = is_3d ? 1.04 : 1;
    double width = 0;
    double height = 0;
    for (int axis = 0; axis < 3; axis++) {
        width += fabs(canvas.right[axis]) * canvas.bounds.size[axis];
        height += fabs(canvas.up[axis]) * canvas.bounds.size[axis];
    }
    canvas.scale = PICTURE_SIDE / margin / SK_MAX(width, height);
    if (sk_frame_is_lattice(frame) && canvas.scale >= 1) canvas.scale = floor(canvas.scale);
    canvas.width = side_in_pixels(width * canvas.scale * margin);
    canvas.height = side_in_pixels(height * canvas.scale * margin);
    return canvas;
}

// Four edges run along each axis. An edge's two low bits choose its side on the other two axes.
static void draw_box(const canvas *canvas) {
    for (int edge = 0; edge < 12; edge++) {
        for (int i = 0; i <= PICTURE_SIDE; i++) {
            double shares[3] = {(double)i / PICTURE_SIDE, edge & 1, edge >> 1 & 1};
            double position[3];
            for (int axis = 0; axis < 3; axis++)
                position[axis] = canvas->bounds.low[axis] +
                                 canvas->bounds.size[axis] * shares[(axis + edge / 4) % 3];
            vec2 point = project(canvas, position);
            blend(canvas, (long)point.x, (long)point.y, box_edge, 0.5f);
        }
    }
}

static colour colour_of_species(size_t species) {
    return palette[species % SK_COUNT(palette)];
}

// The hue goes round with the heading.
static colour colour_of_heading(vec2 heading) {
    return (colour){(float)(165 + 90 * heading.x), (float)(165 - 45 * heading.x + 78 * heading.y),
                    (float)(165 - 45 * heading.x - 78 * heading.y)};
}

// One that is too small to have a shape becomes a faint pixel.
static void draw_triangle(const canvas *canvas, vec2 centre, vec2 heading, double length,
                          colour colour) {
    if (length < 2) {
        blend(canvas, (long)centre.x, (long)centre.y, colour, (float)(length * length * 0.3));
        return;
    }
    double reach = length * 0.6;
    for (long y = (long)(centre.y - reach - 1); y <= (long)(centre.y + reach); y++) {
        for (long x = (long)(centre.x - reach - 1); x <= (long)(centre.x + reach); x++) {
            vec2 offset = {(double)x + 0.5 - centre.x, (double)y + 0.5 - centre.y};
            double along = offset.x * heading.x + offset.y * heading.y;
            double across = fabs(offset.x * heading.y - offset.y * heading.x);
            double half_width = (length / 2 - along) * 0.22;
            double depth = fmin(along + length / 2, half_width - across); // from the nearest edge
            if (along < length / 2) blend(canvas, x, y, colour, (float)fmin(depth + 0.5, 1));
        }
    }
}

static void draw_agents(const canvas *canvas, const sk_frame *frame) {
    double spacing = sqrt((double)(canvas->width * canvas->height) / (double)(frame->count + 1));
    double length = fmin(0.8 * spacing, MAX_AGENT_LENGTH);
    if (frame->dim == 3) draw_box(canvas);
    SK_EACH_AGENT (at, frame) {
        double position[3];
        double velocity[3];
        for (size_t axis = 0; axis < 3; axis++) {
            position[axis] = sk_frame_position(frame, at.row, axis);
            velocity[axis] = sk_frame_velocity(frame, at.row, axis);
        }
        vec2 centre = project(canvas, position);
        vec2 heading = project_heading(canvas, velocity);
        colour colour =
            frame->species ? colour_of_species(frame->species[at.row]) : colour_of_heading(heading);
        bool is_near = fabs(centre.x) < 2 * PICTURE_SIDE && fabs(centre.y) < 2 * PICTURE_SIDE;
        if (is_near) draw_triangle(canvas, centre, heading, length, colour);
    }
}

// Large cells have a gap between them, in which the ground shows.
static skein_status draw_lattice(const canvas *canvas, const sk_frame *frame, skein_error *error) {
    size_t cell_count = skein_cell_count(frame->lattice);
    size_t width = (size_t)frame->lattice.width;
    size_t height = (size_t)frame->lattice.height;
    size_t side = (size_t)canvas->scale;
    uint8_t *cells = sk_new(frame->allocator, cell_count);
    if (!cells) return sk_no_memory(error, "a picture");
    sk_frame_raster(frame, 1, cells);
    for (size_t y = 0; y < canvas->height; y++) {
        for (size_t x = 0; x < canvas->width; x++) {
            size_t cell = y * height / canvas->height * width + x * width / canvas->width;
            bool in_gap = side >= MIN_CELL_WITH_GAP && (x % side == 0 || y % side == 0);
            if (!in_gap && cells[cell] >= SK_CELL_AGENT)
                blend(canvas, (long)x, (long)y, colour_of_species(cells[cell] - SK_CELL_AGENT), 1);
            else if (frame->ground && frame->ground[cell])
                blend(canvas, (long)x, (long)y, grass, 1);
        }
    }
    sk_delete(frame->allocator, cells, cell_count);
    return SKEIN_OK;
}

// This works in place, as three bytes are smaller than the pixel that they come from.
static void convert_to_rgb(const canvas *canvas) {
    unsigned char *bytes = (unsigned char *)canvas->pixels;
    for (size_t i = 0; i < canvas->width * canvas->height; i++) {
        pixel pixel = canvas->pixels[i];
        float total = fmaxf(pixel.coverage, 1);
        float uncovered = total - pixel.coverage;
        *bytes++ = (unsigned char)((pixel.sum.red + background.red * uncovered) / total);
        *bytes++ = (unsigned char)((pixel.sum.green + background.green * uncovered) / total);
        *bytes++ = (unsigned char)((pixel.sum.blue + background.blue * uncovered) / total);
    }
}

static skein_status draw_and_encode(FILE *stream, const canvas *canvas, const sk_frame *frame,
                                    skein_error *error) {
    if (sk_frame_is_lattice(frame))
        SKEIN_TRY(draw_lattice(canvas, frame, error));
    else
        draw_agents(canvas, frame);
    convert_to_rgb(canvas);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB};
    if (png_image_write_to_stdio(&image, stream, 0, canvas->pixels, 0, NULL)) return SKEIN_OK;
    return sk_fail(error, SKEIN_IO, "the picture could not be written: %s", image.message);
}

skein_status sk_write_png(FILE *stream, void *data, skein_error *error) {
    const sk_frame *frame = data;
    canvas canvas = fit_canvas(frame);
    size_t size = canvas.width * canvas.height * sizeof *canvas.pixels;
    canvas.pixels = sk_new(frame->allocator, size);
    if (!canvas.pixels) return sk_no_memory(error, "a picture");
    skein_status status = draw_and_encode(stream, &canvas, frame, error);
    sk_delete(frame->allocator, canvas.pixels, size);
    return status;
}
