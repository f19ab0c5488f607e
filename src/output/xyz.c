// Trajectories in extended XYZ, as OVITO and ASE read it.
#include "output/frame.h"

#include <ctype.h>

// The format has no quoting, so a name keeps only what cannot be mistaken for its syntax.
static void put_name(FILE *stream, const char *name) {
    for (; *name; name++) fputc(isalnum((unsigned char)*name) ? *name : '_', stream);
}

static void put_header(FILE *stream, const sk_frame *frame) {
    const double *size = frame->box.size;
    char periodic = frame->box.boundary == SKEIN_PERIODIC ? 'T' : 'F';
    fprintf(stream, "%zu\n", frame->count);
    if (frame->box.boundary != SKEIN_OPEN)
        fprintf(stream, "Lattice=\"%.17g 0 0 0 %.17g 0 0 0 %.17g\" ", size[0], size[1],
                frame->dim == 3 ? size[2] : 1);
    fprintf(stream, "Properties=id:I:1:species:S:1:pos:R:3%s",
            frame->lattice.width ? "" : ":velo:R:3");
    for (size_t i = frame->first_own; i < frame->series_count; i++) {
        fputc(':', stream);
        put_name(stream, frame->series[i].name);
        fputs(frame->series[i].type == SKEIN_F32 || frame->series[i].type == SKEIN_F64 ? ":R:1"
                                                                                       : ":I:1",
              stream);
    }
    fprintf(stream, "%s pbc=\"%c %c %c\" Time=%llu\n", frame->species ? ":kind:S:1" : "", periodic,
            periodic, frame->dim == 3 ? periodic : 'F', (unsigned long long)frame->step);
}

static skein_status add(const sk_recording *recording, const sk_frame *frame, skein_error *error) {
    // Readers take a species for a chemical element, so its real name goes in `kind`.
    static const char *const elements[] = {"H", "He", "Li", "Be", "B",  "C",  "N", "O",
                                           "F", "Ne", "Na", "Mg", "Al", "Si", "P", "S"};
    (void)error;
    put_header(recording->stream, frame);
    SK_EACH_AGENT (at, frame) {
        if (ferror(recording->stream)) break;
        size_t agent = at.agent, species = frame->species ? frame->species[agent] : 0;
        char line[(SK_MAX_SERIES + 2) * SK_NUMBER_SIZE], *end = sk_put_whole(line, at.id);
        end = stpcpy(stpcpy(end, " "), elements[species]);
        for (size_t i = SK_FIRST_AXIS; i < frame->series_count; i++) {
            char *start = stpcpy(end, " ");
            end = sk_put_value(start, frame->series[i].type, sk_frame_cell(frame, i, agent));
            if (end == start) end = stpcpy(end, "nan");
            if (frame->dim == 2 && i < frame->first_own && i % 2 == 0) end = stpcpy(end, " 0");
        }
        fprintf(recording->stream, "%s%s", line, frame->species ? " " : "");
        if (frame->species) put_name(recording->stream, frame->species_names[species]);
        fputc('\n', recording->stream);
    }
    return SKEIN_OK;
}

const sk_format sk_xyz_format = {".xyz", add, ""};
