// Recording. A frame is copied, and then a job writes it while the next steps run.
#include "run/recorder.h"

#include <sys/stat.h>

// Checkpoints store a mark for each of these, by position.
enum { METRICS };
static const sk_format *const formats[SK_FORMATS] = {
    &sk_metrics_format, &sk_csv_format, &sk_xyz_format, &sk_pvd_format, &sk_html_format};

static skein_status plan_trajectory(sk_recorder *recorder, const char *path, skein_error *error) {
    for (size_t i = METRICS + 1; i < SK_FORMATS; i++) {
        if (!sk_has_ending(path, formats[i]->ending)) continue;
        if (recorder->recordings[i].path)
            return sk_fail(error, SKEIN_INVALID, "a run records at most one %s file",
                           formats[i]->ending);
        recorder->recordings[i].path = path;
        return SKEIN_OK;
    }
    return sk_fail(error, SKEIN_INVALID,
                   "cannot record %s: the name must end in .csv, .xyz, .pvd or .html", path);
}

static bool has_content(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

skein_status sk_recorder_plan(sk_recorder *recorder, skein_sim *sim, const skein_run_desc *run,
                              skein_error *error) {
    recorder->sim = sim;
    recorder->recordings[METRICS].path = run->metrics;
    for (size_t i = 0; i < SKEIN_MAX_FILES && run->record[i]; i++)
        SKEIN_TRY(plan_trajectory(recorder, run->record[i], error));
    for (size_t i = 0; i < SK_FORMATS; i++) {
        sk_recording *recording = &recorder->recordings[i];
        sk_mark mark = sk_progress_of(sim)->marks[i];
        if (!recording->path) continue;
        recording->every =
            i == METRICS
                ? 1
                : SK_MAX(run->record_every ? run->record_every : sk_progress_of(sim)->record_every,
                         1);
        recording->frames = SK_MIN(run->last_step / recording->every, UINT64_MAX - 1) + 1;
        if (!sk_is_root(sim->desc.ranks)) continue;
        SKEIN_TRY(sk_file_check(recording->path, error));
        recording->fresh = !sk_file_has_mark(recording->path, mark);
        if (recording->fresh && (mark.size || sim->desc.checkpoint) && has_content(recording->path))
            return sk_fail(error, SKEIN_INVALID,
                           "%s is not the file that this run was writing, so it cannot be "
                           "continued: remove it, or name another",
                           recording->path);
    }
    return SKEIN_OK;
}

static skein_status write_frame(sk_recording *recording, const sk_format *format,
                                const sk_frame *frame, skein_error *error) {
    locale_t locale = sk_locale_enter();
    skein_status status = format->add(recording, frame, error);
    sk_locale_leave(locale);
    recording->fresh = false;
    return status == SKEIN_OK && ferror(recording->stream) ? sk_cannot_write(recording->path, error)
                                                           : status;
}

static bool is_due(const sk_recording *recording, uint64_t step) {
    return recording->stream &&
           (recording->fresh || (step % recording->every == 0 && step > recording->first_step));
}

static skein_status write_frames(const sk_frame *frame, void *data, skein_error *error) {
    sk_recorder *recorder = data;
    for (size_t i = METRICS + 1; i < SK_FORMATS; i++)
        if (is_due(&recorder->recordings[i], frame->step))
            SKEIN_TRY(write_frame(&recorder->recordings[i], formats[i], frame, error));
    return SKEIN_OK;
}

static void write_trajectories(const skein_job *job) {
    sk_recorder *recorder = job->data;
    sk_with_frame(recorder->sim, &recorder->capture, write_frames, recorder, &recorder->error);
}

static skein_status finish_writing(sk_recorder *recorder, skein_error *error) {
    skein_wait(recorder->sim->parts.pool, &recorder->writing);
    if (error && recorder->error.status) *error = recorder->error;
    return recorder->error.status;
}

static skein_status add_trajectories(sk_recorder *recorder, skein_error *error) {
    SKEIN_TRY(finish_writing(recorder, error));
    SKEIN_TRY(sk_capture_agents(recorder->sim, &recorder->capture, error));
    if (recorder->wants_metrics) sk_capture_metrics(recorder->sim, &recorder->capture.frame);
    if (recorder->sim->desc.ranks) // they exchange nothing while a step does
        return sk_with_frame(recorder->sim, &recorder->capture, write_frames, recorder, error);
    skein_spawn(recorder->sim->parts.pool, &recorder->writing, write_trajectories, recorder);
    return SKEIN_OK;
}

static skein_status add_metrics(sk_recorder *recorder, uint64_t step, skein_error *error) {
    if (!recorder->recordings[METRICS].path) return SKEIN_OK;
    sk_frame frame;
    sk_capture_metrics(recorder->sim, &frame);
    if (!is_due(&recorder->recordings[METRICS], step)) return SKEIN_OK;
    return write_frame(&recorder->recordings[METRICS], formats[METRICS], &frame, error);
}

skein_status sk_recorder_open(sk_recorder *recorder, skein_error *error) {
    uint64_t step = skein_world_describe(recorder->sim->parts.world).step;
    for (size_t i = 0; i < SK_FORMATS; i++) {
        sk_recording *recording = &recorder->recordings[i];
        if (!recording->path) continue;
        recording->first_step = step;
        if (sk_is_root(recorder->sim->desc.ranks))
            SKEIN_TRY(sk_file_continue(
                recording->path,
                recording->fresh ? 0 : sk_progress_of(recorder->sim)->marks[i].size,
                &recording->stream, error));
        if (i != METRICS)
            recorder->every = sk_progress_of(recorder->sim)->record_every = recording->every;
        recorder->wants_metrics |= formats[i] == &sk_html_format;
    }
    recorder->sim->measured = false; // the host may have changed the world
    SKEIN_TRY(add_metrics(recorder, step, error));
    return recorder->every ? add_trajectories(recorder, error) : SKEIN_OK;
}

skein_status sk_recorder_add(sk_recorder *recorder, skein_error *error) {
    uint64_t step = skein_world_describe(recorder->sim->parts.world).step;
    SKEIN_TRY(add_metrics(recorder, step, error));
    return recorder->every && step % recorder->every == 0 ? add_trajectories(recorder, error)
                                                          : SKEIN_OK;
}

skein_status sk_recorder_mark(sk_recorder *recorder, skein_error *error) {
    SKEIN_TRY(finish_writing(recorder, error));
    for (size_t i = 0; i < SK_FORMATS; i++) {
        const sk_recording *recording = &recorder->recordings[i];
        sk_mark *mark = &sk_progress_of(recorder->sim)->marks[i];
        *mark = (sk_mark){0};
        if (recording->stream)
            SKEIN_TRY(sk_file_mark(recording->stream, recording->path, mark, error));
    }
    return SKEIN_OK;
}

skein_status sk_recorder_close(sk_recorder *recorder, skein_status status, skein_error *error) {
    if (!recorder->sim) return status;
    skein_status written = finish_writing(recorder, status == SKEIN_OK ? error : NULL);
    if (status == SKEIN_OK) status = written;
    for (size_t i = 0; i < SK_FORMATS; i++) {
        const sk_recording *recording = &recorder->recordings[i];
        if (!recording->stream) continue;
        fputs(formats[i]->trailer, recording->stream);
        if (fclose(recording->stream) != 0 && status == SKEIN_OK)
            status = sk_cannot_write(recording->path, error);
    }
    sk_release(sk_allocator_of(recorder->sim), recorder->capture.memory);
    return status;
}
