// Setting the results beside earlier ones.
#include "bench.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_BYTES = 16 << 20 };
#define LEAST_NOISE 0.03 // what a few repeats cannot rule out

skein_status read_results(const char *path, cJSON **results, skein_error *error) {
    FILE *stream = fopen(path, "r");
    if (!stream) return refuse(error, "cannot read %s: %s", path, strerror(errno));
    char *text = malloc(MOST_BYTES);
    size_t size = text ? fread(text, 1, MOST_BYTES, stream) : 0;
    fclose(stream);
    *results = size < MOST_BYTES ? cJSON_ParseWithLength(text, size) : NULL;
    free(text);
    return cJSON_IsArray(cJSON_GetObjectItem(*results, "figures"))
               ? SKEIN_OK
               : refuse(error,
                        "%s is not what `skein bench --json` writes: JSON in UTF-8 with "
                        "\"figures\", below 16 MB",
                        path);
}

static bool same_setup(const cJSON *a, const cJSON *b) {
    return same_in(a, b, "kind") && same_in(a, b, "workload") && same_in(a, b, "threads") &&
           same_in(a, b, "size") && same_in(a, b, "steps") && same_in(a, b, "placement");
}

void compare(cJSON *results, const cJSON *old) {
    cJSON_AddItemToObject(results, "old_machine",
                          cJSON_IsObject(cJSON_GetObjectItem(old, "machine"))
                              ? cJSON_Duplicate(cJSON_GetObjectItem(old, "machine"), true)
                              : cJSON_CreateObject());
    EACH_IN (figure, results, "figures")
        EACH_IN (earlier, old, "figures") {
            double ratio =
                number_in(figure, "updates_per_second") / number_in(earlier, "updates_per_second");
            if (!same_setup(figure, earlier) || !(ratio > 0 && isfinite(ratio))) continue;
            double noise =
                fmax(number_in(figure, "spread") + number_in(earlier, "spread"), LEAST_NOISE);
            cJSON *then = cJSON_AddObjectToObject(figure, "old");
            cJSON_AddNumberToObject(then, "updates_per_second",
                                    number_in(earlier, "updates_per_second"));
            cJSON_AddNumberToObject(then, "ratio", ratio);
            cJSON_AddNumberToObject(then, "noise", noise);
            cJSON_AddStringToObject(then, "verdict",
                                    fabs(log(ratio)) <= noise ? "within the noise"
                                    : ratio > 1               ? "faster"
                                                              : "slower");
            cJSON_AddBoolToObject(then, "same_hash", same_in(figure, earlier, "hash"));
            break;
        }
}
