// Reading a grid from NumPy's .npy: a version, a header that is a Python dict, and the raw array.
#include "input/grid_file.h"
#include "text/number.h"

#include <stdlib.h>

static const char MAGIC[] = "\x93NUMPY";
enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_HEADER = 4096 };

typedef struct header {
    char text[MAX_HEADER + 1];
    size_t end; // where the array starts in the file
} header;

bool sk_is_npy(const skein_file *file) {
    return file->size >= strlen(MAGIC) && memcmp(file->bytes, MAGIC, strlen(MAGIC)) == 0;
}

static bool find_header(const skein_file *file, header *header) {
    if (file->size < LENGTH_AT + sizeof(uint32_t)) return false;
    size_t length_size = file->bytes[VERSION_AT] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    uint32_t length = 0;
    memcpy(&length, file->bytes + LENGTH_AT, length_size);
    header->end = LENGTH_AT + length_size + length;
    if (length > MAX_HEADER || header->end > file->size) return false;
    memcpy(header->text, file->bytes + header->end - length, length);
    header->text[length] = 0;
    return true;
}

// The text after a key, without the quote or bracket that opens its value; "" if it is missing.
static const char *value_of(const header *header, const char *key) {
    const char *found = strstr(header->text, key);
    if (!found) return "";
    found += strlen(key);
    return found + strspn(found, "'\": (");
}

// SKEIN_OPAQUE for one that cannot be read.
static skein_type type_of(const char *code) {
    static const struct {
        char code[4];
        skein_type type;
    } types[] = {{"<f4", SKEIN_F32}, {"<f8", SKEIN_F64}, {"|b1", SKEIN_U8},  {"|u1", SKEIN_U8},
                 {"|i1", SKEIN_I8},  {"<u2", SKEIN_U16}, {"<i2", SKEIN_I16}, {"<u4", SKEIN_U32},
                 {"<i4", SKEIN_I32}, {"<u8", SKEIN_U64}, {"<i8", SKEIN_I64}};
    for (size_t i = 0; i < SK_COUNT(types); i++)
        if (strncmp(code, types[i].code, strlen(types[i].code)) == 0) return types[i].type;
    return SKEIN_OPAQUE;
}

static skein_status check_shape(const sk_grid_file *source, const char *shape, skein_error *error) {
    const skein_grid *grid = source->grid;
    sk_listing wanted = {0};
    bool fits = true;
    const char *next = shape;
    for (int axis = (int)grid->dim - 1; axis >= 0; axis--) {
        char *end;
        fits &= strtol(next, &end, 10) == grid->cells[axis];
        next = end + strspn(end, ", ");
        sk_listing_add(&wanted, "%d", grid->cells[axis]);
    }
    if (fits && *next == ')') return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "%s has the shape (%.*s), but the field has (%s), with x last: resample the "
                   "array, or change the box or the spacing",
                   source->file->name, (int)SK_MIN(strspn(shape, "0123456789, "), 60), shape,
                   wanted.text);
}

// Where a cell lies in an array in Fortran's order, in which x varies slowest.
static size_t transposed(const skein_grid *grid, size_t index) {
    size_t place = 0;
    for (size_t axis = 0; axis < grid->dim; axis++) {
        size_t side = (size_t)grid->cells[axis];
        place = place * side + index % side;
        index /= side;
    }
    return place;
}

skein_status sk_grid_read_npy(const sk_grid_file *source, skein_error *error) {
    const skein_file *file = source->file;
    header header;
    if (!find_header(file, &header))
        return sk_fail(error, SKEIN_INVALID, "%s is cut short, or its header is over %d bytes",
                       file->name, MAX_HEADER);
    skein_type type = type_of(value_of(&header, "descr"));
    if (type == SKEIN_OPAQUE)
        return sk_fail(error, SKEIN_INVALID,
                       "%s does not hold plain little-endian numbers: save it with astype('<f4')",
                       file->name);
    SKEIN_TRY(check_shape(source, value_of(&header, "shape"), error));
    size_t count = skein_grid_count(source->grid);
    size_t size = sk_size_of(type);
    if (file->size - header.end != count * size)
        return sk_fail(error, SKEIN_INVALID, "%s has %zu bytes of data, but its shape needs %zu",
                       file->name, file->size - header.end, count * size);
    bool is_fortran = *value_of(&header, "fortran_order") == 'T';
    for (size_t index = 0; index < count; index++) {
        size_t place = is_fortran ? transposed(source->grid, index) : index;
        _Alignas(double) char value[sizeof(double)];
        memcpy(value, file->bytes + header.end + place * size, size);
        source->values[index] = sk_number_load(type, value);
    }
    return SKEIN_OK;
}
