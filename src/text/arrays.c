// See arrays.h.
#include "text/arrays.h"
#include "base/error.h"
#include "base/hash.h"

#include <math.h>
#include <string.h>

double sk_array_number(const skein_array *array, size_t row) {
    if (sk_array_is_missing(array, row)) return NAN;
    return sk_number_load(array->type, sk_array_value(array, row));
}

const char *sk_array_text(const skein_array *array, size_t row, char buffer[SK_NUMBER_SIZE]) {
    if (sk_array_is_missing(array, row)) return "";
    if (array->labels) return array->labels[(size_t)sk_array_number(array, row)];
    *sk_put_value(buffer, array->type, sk_array_value(array, row)) = 0;
    return buffer;
}

static skein_status check_labels(const skein_array *array, size_t rows, skein_error *error) {
    for (size_t row = 0; row < rows; row++) {
        if (sk_array_is_missing(array, row)) continue;
        double index = sk_array_number(array, row);
        if (!(index >= 0 && index < (double)array->label_count) || !array->labels[(size_t)index])
            return sk_fail(error, SKEIN_INVALID,
                           "the column '%.60s' has no label with the index %g", array->name, index);
    }
    return SKEIN_OK;
}

skein_status sk_arrays_read(skein_arrays_desc *table, const skein_arrays_desc *given,
                            skein_error *error) {
    SKEIN_TRY(SK_DESC_READ(*table, given, error));
    if (!table->count || !table->arrays)
        return sk_fail(error, SKEIN_INVALID, "the table has no columns");
    for (size_t i = 0; i < table->count; i++) {
        const skein_array *array = &table->arrays[i];
        bool is_number = array->type > SKEIN_OPAQUE && array->type < SKEIN_ENTITY;
        if (!array->name || !is_number || (table->rows && !array->values))
            return sk_fail(error, SKEIN_INVALID,
                           "array %zu needs a name, a type of number, and values", i);
        if (array->labels) SKEIN_TRY(check_labels(array, table->rows, error));
    }
    return SKEIN_OK;
}

uint64_t sk_arrays_hash(const skein_arrays_desc *table, uint64_t hash) {
    for (size_t i = 0; i < table->count; i++) {
        const skein_array *array = &table->arrays[i];
        hash = sk_hash_text(array->name, hash);
        for (size_t row = 0; row < table->rows; row++) {
            char buffer[SK_NUMBER_SIZE];
            const char *text = sk_array_text(array, row, buffer);
            hash = sk_hash_text(text, hash);
        }
    }
    return hash;
}
