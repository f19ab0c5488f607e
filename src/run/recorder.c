// Recording a run. A frame is copied, and then a job writes it while the next steps run.
#include "run/recorder.h"

// Checkpoints store a mark for each format, in this order.
enum { METRICS, CSV, XYZ, PVD, HTML, FIRST_TRAJECTORY = CSV };
static const sk_format *const formats[SK_FORMATS] = {
    [METRICS] = &sk_metrics_format, [CSV] = &sk_csv_format,   [XYZ] = &sk_xyz_format,
    [PVD] = &sk_pvd_format,         [HTML] = &sk_html_format,
};

static uint64_t current_step(const sk_recorder *recorder) {
    return skein_world_describe(recorder->sim->parts.world).step;
}

// SK_FORMATS if the name fits none.
static size_t trajectory_format(const char *path) {
    for (size_t i = FIRST_TRAJECTORY; i < SK_FORMATS; i++)
        if (sk_has_ending(path, formats[i]->ending)) return i;
    return sk_is_stream_name(path) ? CSV : SK_FORMATS;
}

static void plan_file(sk_recording *recording, const char *path, uint64_t every,
                      uint64_t last_step) {
    recording->path = path;
    recording->every = every;
    recording->frames = SK_MIN(last_step / every, UINT64_MAX - 1) + 1;
}

static skein_status plan_trajectory(sk_recorder *recorder, const char *path,
                                    const skein_run_desc *run, skein_error *error) {
    size_t format = trajectory_format(path);
    if (format == SK_FORMATS)
        return sk_fail(error, SKEIN_INVALID,
                       "cannot record %s: the name must end in .csv, .xyz, .pvd or .html", path);
    if (recorder->recordings[format].path)
        return sk_fail(error, SKEIN_INVALID, "a run records at most one %s file",
                       formats[format]->ending);
    uint64_t earlier_every = SK_MAX(sk_progress_of(recorder->sim)->record_every, 1);
    recorder->every = run->record_every ? run->record_every : earlier_every;
    plan_file(&recorder->recordings[format], path, recorder->every, run->last_step);
    if (format == PVD) sk_pvd_folder(path, recorder->pvd_folder);
    return SKEIN_OK;
}

skein_status sk_recorder_plan(sk_recorder *recorder, skein_sim *sim, const skein_run_desc *run,
                              sk_output outputs[SK_RECORDER_OUTPUTS], skein_error *error) {
    recorder->sim = sim;
    plan_file(&recorder->recordings[METRICS], run->metrics, 1, run->last_step);
    for (size_t i = 0; i < SKEIN_MAX_FILES && run->record[i]; i++)
        SKEIN_TRY(plan_trajectory(recorder, run->record[i], run, error));
    for (size_t i = 0; i < SK_FORMATS; i++)
        outputs[i] = (sk_output){recorder->recordings[i].path, SK_OUTPUT_GROWING};
    const char *folder = recorder->recordings[PVD].path ? recorder->pvd_folder : NULL;
    outputs[SK_FORMATS] = (sk_output){folder, SK_OUTPUT_FOLDER};
    return SKEIN_OK;
}

// A run that goes on from an earlier one continues the file that it was writing, or starts an empty
// one. It never overwrites another, which may well hold the earlier steps.
static skein_status claim_file(sk_recorder *recorder, size_t format, skein_error *error) {
    const skein_sim *sim = recorder->sim;
    sk_recording *recording = &recorder->recordings[format];
    sk_mark mark = sk_progress_of(sim)->marks[format];
    SKEIN_TRY(sk_growing_file_claim(&recording->file, recording->path, formats[format]->trailer,
                                    sk_allocator_of(sim), error));
    recording->inputs = &sim->inputs;
    recording->first_step = current_step(recorder);
    recording->is_empty = !sk_growing_file_has_mark(&recording->file, mark);
    bool goes_on = mark.size > 0 || sim->desc.checkpoint;
    if (goes_on && recording->is_empty && sk_growing_file_has_content(&recording->file))
        return sk_fail(error, SKEIN_INVALID,
                       "%s is not the file that this run was writing, so it cannot be continued: "
                       "remove it, or name another",
                       recording->path);
    return SKEIN_OK;
}

// No file is changed before all are claimed, so a refusal leaves all as they were.
static skein_status open_files(sk_recorder *recorder, skein_error *error) {
    for (size_t i = 0; i < SK_FORMATS; i++)
        if (recorder->recordings[i].path) SKEIN_TRY(claim_file(recorder, i, error));
    for (size_t i = 0; i < SK_FORMATS; i++) {
        sk_recording *recording = &recorder->recordings[i];
        if (!recording->path) continue;
        uint64_t kept = recording->is_empty ? 0 : sk_progress_of(recorder->sim)->marks[i].size;
        SKEIN_TRY(sk_growing_file_start(&recording->file, kept, error));
    }
    return SKEIN_OK;
}

static bool is_due(const sk_recording *recording, uint64_t step) {
    if (!recording->file.stream) return false;
    return recording->is_empty || (step % recording->every == 0 && step > recording->first_step);
}

static skein_status write_if_due(sk_recorder *recorder, size_t format, const sk_frame *frame,
                                 skein_error *error) {
    sk_recording *recording = &recorder->recordings[format];
    if (!is_due(recording, frame->step)) return SKEIN_OK;
    locale_t locale = sk_locale_enter();
    skein_status status = formats[format]->add(recording, frame, error);
    sk_locale_leave(locale);
    recording->is_empty = false;
    return status == SKEIN_OK ? sk_growing_file_commit(&recording->file, error) : status;
}

static skein_status write_trajectories(const sk_frame *frame, void *recorder, skein_error *error) {
    for (size_t i = FIRST_TRAJECTORY; i < SK_FORMATS; i++)
        SKEIN_TRY(write_if_due(recorder, i, frame, error));
    return SKEIN_OK;
}

static skein_status write_capture(sk_recorder *recorder, skein_error *error) {
    return sk_with_gathered_frame(recorder->sim, &recorder->capture, write_trajectories, recorder,
                                  error);
}

static void writing_job(const skein_job *job) {
    sk_recorder *recorder = job->data;
    write_capture(recorder, &recorder->writing_error);
}

static skein_status wait_for_writing(sk_recorder *recorder, skein_error *error) {
    skein_wait(recorder->sim->parts.pool, &recorder->writing);
    if (error && recorder->writing_error.status) *error = recorder->writing_error;
    return recorder->writing_error.status;
}

static skein_status record_frame(sk_recorder *recorder, skein_error *error) {
    skein_sim *sim = recorder->sim;
    SKEIN_TRY(wait_for_writing(recorder, error));
    SKEIN_TRY(sk_capture_agents(sim, &recorder->capture, error));
    if (recorder->recordings[HTML].path) sk_capture_metrics(sim, &recorder->capture.frame);
    // With ranks there is no job, as its exchanges would interleave with those of the next step.
    if (sim->desc.ranks) return write_capture(recorder, error);
    skein_spawn(sim->parts.pool, &recorder->writing, writing_job, recorder);
    return SKEIN_OK;
}

static skein_status record_metrics(sk_recorder *recorder, skein_error *error) {
    if (!recorder->recordings[METRICS].path) return SKEIN_OK;
    sk_frame frame;
    sk_capture_metrics(recorder->sim, &frame);
    return write_if_due(recorder, METRICS, &frame, error);
}

skein_status sk_recorder_open(sk_recorder *recorder, skein_error *error) {
    skein_sim *sim = recorder->sim;
    skein_status status = sk_is_root(sim->desc.ranks) ? open_files(recorder, error) : SKEIN_OK;
    SKEIN_TRY(skein_ranks_agree(sim->desc.ranks, status, error));
    sim->measured = false; // the host may have changed the world
    SKEIN_TRY(record_metrics(recorder, error));
    if (recorder->every == 0) return SKEIN_OK;
    sk_progress_of(sim)->record_every = recorder->every;
    return record_frame(recorder, error);
}

skein_status sk_recorder_add(sk_recorder *recorder, skein_error *error) {
    SKEIN_TRY(record_metrics(recorder, error));
    if (recorder->every == 0 || current_step(recorder) % recorder->every != 0) return SKEIN_OK;
    return record_frame(recorder, error);
}

skein_status sk_recorder_mark(sk_recorder *recorder, skein_error *error) {
    SKEIN_TRY(wait_for_writing(recorder, error));
    sk_mark *marks = sk_progress_of(recorder->sim)->marks;
    for (size_t i = 0; i < SK_FORMATS; i++)
        SKEIN_TRY(sk_growing_file_mark(&recorder->recordings[i].file, &marks[i], error));
    return SKEIN_OK;
}

skein_status sk_recorder_close(sk_recorder *recorder, skein_status status, skein_error *error) {
    if (!recorder->sim) return status;
    // Only the first failure is reported.
    skein_status written = wait_for_writing(recorder, status == SKEIN_OK ? error : NULL);
    if (status == SKEIN_OK) status = written;
    for (size_t i = 0; i < SK_FORMATS; i++) {
        sk_growing_file *file = &recorder->recordings[i].file;
        skein_status closed = sk_growing_file_close(file, status == SKEIN_OK ? error : NULL);
        if (status == SKEIN_OK) status = closed;
    }
    sk_release(sk_allocator_of(recorder->sim), recorder->capture.memory);
    return status;
}
