// Trajectories for ParaView: NAME.pvd lists a binary VTP file for each frame, in NAME_frames/.
#include "base/memory.h"
#include "output/frame.h"

#include <errno.h>
#include <sys/stat.h>

typedef enum content { SERIES, POSITIONS, VELOCITIES, SPECIES, VERTICES, VERTEX_ENDS } content;

typedef struct array {
    const char *name, *section; // the section that it opens, if any
    content content;
    skein_type type;
    size_t series, width;
} array;

static size_t list_arrays(const sk_frame *frame, array *arrays) {
    skein_type real = frame->series[SK_FIRST_AXIS].type == SKEIN_F64 ? SKEIN_F64 : SKEIN_F32;
    size_t count = 0;
    arrays[count++] = (array){"id", "<PointData>", SERIES, SKEIN_I64, 0, 1};
    if (!frame->lattice.width) arrays[count++] = (array){"velocity", "", VELOCITIES, real, 0, 3};
    if (frame->species) arrays[count++] = (array){"species", "", SPECIES, SKEIN_I32, 0, 1};
    for (size_t i = frame->first_own; i < frame->series_count; i++)
        arrays[count++] = (array){frame->series[i].name, "", SERIES, frame->series[i].type, i, 1};
    arrays[count++] = (array){"position", "</PointData><Points>", POSITIONS, real, 0, 3};
    arrays[count++] = (array){"connectivity", "</Points><Verts>", VERTICES, SKEIN_I32, 0, 1};
    arrays[count++] = (array){"offsets", "", VERTEX_ENDS, SKEIN_I32, 0, 1};
    return count;
}

static void put_values(FILE *stream, const sk_frame *frame, const array *array) {
    size_t size = sk_size_of(array->type), used = 0;
    _Alignas(double) char buffer[8192];
    fwrite(&(uint64_t){frame->count * array->width * size}, sizeof(uint64_t), 1, stream);
    SK_EACH_AGENT (at, frame)
        for (size_t axis = 0, agent = at.agent; axis < array->width; axis++) {
            char *value = buffer + used;
            if (array->content == SERIES)
                sk_copy(value, sk_frame_cell(frame, array->series, agent), size);
            else if (array->content == POSITIONS)
                sk_number_store(array->type, value, sk_frame_position(frame, agent, axis));
            else if (array->content == VELOCITIES)
                sk_number_store(array->type, value, sk_frame_velocity(frame, agent, axis));
            else
                *(int32_t *)value = array->content == SPECIES
                                        ? frame->species[agent]
                                        : (int32_t)(at.passed - (array->content == VERTICES));
            used += size;
            if (used < sizeof buffer) continue;
            fwrite(buffer, 1, used, stream);
            used = 0;
        }
    fwrite(buffer, 1, used, stream);
}

static skein_status write_vtp(FILE *stream, void *data, skein_error *error) {
    static const char *const types[] = {"",       "Int8",  "UInt8",  "Int16",   "UInt16", "Int32",
                                        "UInt32", "Int64", "UInt64", "Float32", "Float64"};
    (void)error;
    const sk_frame *frame = data;
    array arrays[SK_MAX_SERIES + 5];
    size_t count = list_arrays(frame, arrays), offset = 0;
    fprintf(stream,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"LittleEndian\" "
            "header_type=\"UInt64\">\n"
            "<PolyData><Piece NumberOfPoints=\"%zu\" NumberOfVerts=\"%zu\">\n",
            frame->count, frame->count);
    for (const array *array = arrays; array < arrays + count; array++) {
        fprintf(stream, "%s<DataArray Name=\"", array->section);
        sk_put_markup(stream, array->name);
        fprintf(stream,
                "\" type=\"%s\" NumberOfComponents=\"%zu\" format=\"appended\" offset=\"%zu\"/>\n",
                types[array->type], array->width, offset);
        offset += sizeof(uint64_t) + frame->count * array->width * sk_size_of(array->type);
    }
    fputs("</Verts></Piece></PolyData>\n<AppendedData encoding=\"raw\">\n_", stream);
    for (size_t i = 0; i < count; i++) put_values(stream, frame, &arrays[i]);
    fputs("\n</AppendedData>\n</VTKFile>\n", stream);
    return SKEIN_OK;
}

static skein_status add(const sk_recording *recording, const sk_frame *frame, skein_error *error) {
    char path[SK_PATH_SIZE + 64];
    int folder = snprintf(path, SK_PATH_SIZE, "%.*s_frames",
                          (int)(strlen(recording->path) - strlen(".pvd")), recording->path);
    if (mkdir(path, 0777) != 0 && errno != EEXIST) return sk_cannot_write(path, error);
    snprintf(path + SK_MIN(folder, SK_PATH_SIZE), 64, "/%09llu.vtp",
             (unsigned long long)frame->step);
    SKEIN_TRY(sk_file_replace(path, write_vtp, (void *)frame, error));
    if (recording->fresh)
        fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" "
              "version=\"1.0\">\n<Collection>\n",
              recording->stream);
    const char *slash = strrchr(recording->path, '/');
    fprintf(recording->stream, "<DataSet timestep=\"%llu\" file=\"",
            (unsigned long long)frame->step);
    sk_put_markup(recording->stream, path + (slash ? slash + 1 - recording->path : 0));
    fputs("\"/>\n", recording->stream);
    return SKEIN_OK;
}

const sk_format sk_pvd_format = {".pvd", add, "</Collection>\n</VTKFile>\n"};
