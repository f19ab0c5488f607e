// Writing agents and metrics as CSV.
#include "output/frame.h"

#include <csv.h>

const char *sk_formula_guard(const char *text) {
    return *text && strchr("=+-@", *text) ? "'" : "";
}

void sk_put_csv_text(FILE *stream, const char *name, bool first) {
    char guarded[600];
    snprintf(guarded, sizeof guarded, "%s%s", sk_formula_guard(name), name);
    if (!first) fputc(',', stream);
    if (strpbrk(guarded, ",\"\r\n"))
        csv_fwrite(stream, guarded, strlen(guarded));
    else
        fputs(guarded, stream);
}

static void put_header(FILE *stream, const sk_frame *frame) {
    for (size_t i = 0; i < frame->series_count; i++)
        sk_put_csv_text(stream, frame->series[i].name, i == 0);
    fputs(frame->species ? ",species\n" : "\n", stream);
}

static void put_rows(FILE *stream, const sk_frame *frame, bool with_step) {
    char line[(SK_MAX_SERIES + 1) * SK_NUMBER_SIZE], *start = line;
    if (with_step) {
        start = sk_put_whole(line, frame->step);
        *start++ = ',';
    }
    SK_EACH_AGENT (at, frame) {
        if (ferror(stream)) return;
        size_t agent = at.agent;
        char *end = start;
        for (size_t i = 0; i < frame->series_count; i++) {
            if (i) *end++ = ',';
            if (sk_frame_has(frame, i, agent))
                end = sk_put_value(end, frame->series[i].type, sk_frame_cell(frame, i, agent));
        }
        fwrite(line, 1, (size_t)(end - line), stream);
        if (frame->species)
            sk_put_csv_text(stream, frame->species_names[frame->species[agent]], false);
        fputc('\n', stream);
    }
}

skein_status sk_write_csv(FILE *stream, void *frame, skein_error *error) {
    (void)error;
    put_header(stream, frame);
    put_rows(stream, frame, false);
    return SKEIN_OK;
}

static skein_status add_agents(const sk_recording *recording, const sk_frame *frame,
                               skein_error *error) {
    (void)error;
    if (recording->fresh) {
        fputs("step,", recording->stream);
        put_header(recording->stream, frame);
    }
    put_rows(recording->stream, frame, true);
    return SKEIN_OK;
}

static skein_status add_metrics(const sk_recording *recording, const sk_frame *frame,
                                skein_error *error) {
    (void)error;
    FILE *stream = recording->stream;
    if (recording->fresh) {
        fputs("step", stream);
        for (size_t i = 0; i < frame->metric_count; i++)
            sk_put_csv_text(stream, frame->metric_names[i], false);
        fputc('\n', stream);
    }
    char line[(SK_MAX_METRICS + 1) * SK_NUMBER_SIZE], *end = sk_put_whole(line, frame->step);
    for (size_t i = 0; i < frame->metric_count; i++) {
        *end++ = ',';
        end = sk_put_shortest(end, frame->metrics[i]);
    }
    fprintf(stream, "%s\n", line);
    return SKEIN_OK;
}

const sk_format sk_csv_format = {".csv", add_agents, ""};
const sk_format sk_metrics_format = {".csv", add_metrics, ""};
