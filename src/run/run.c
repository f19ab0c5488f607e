// A whole run: checking its files, stepping, and writing what it was asked for.
#define _XOPEN_SOURCE 700
#include "base/clock.h"
#include "base/hash.h"
#include "run/recorder.h"

#include <libgen.h>
#include <stdlib.h>

static skein_status writer_for(const char *path, sk_write_fn **write, skein_error *error) {
    *write = sk_has_ending(path, ".png") ? sk_write_png : sk_write_csv;
    if (*write == sk_write_png || sk_has_ending(path, ".csv") || strncmp(path, "/dev/", 5) == 0)
        return SKEIN_OK;
    return sk_fail(error, SKEIN_INVALID,
                   "cannot write the agents to %s: the name must end in .csv or .png", path);
}

static skein_status replace_file(const sk_frame *frame, void *path, skein_error *error) {
    sk_write_fn *write;
    SKEIN_TRY(writer_for(path, &write, error));
    locale_t locale = sk_locale_enter();
    skein_status status = sk_file_replace(path, write, (void *)frame, error);
    sk_locale_leave(locale);
    return status;
}

skein_status skein_sim_write(skein_sim *sim, const char *path, skein_error *error) {
    sk_capture capture = {0};
    skein_status status =
        skein_ranks_agree(sim->desc.ranks, sk_capture_agents(sim, &capture, error), error);
    if (status == SKEIN_OK)
        status = sk_with_frame(sim, &capture, replace_file, (void *)path, error);
    sk_release(sk_allocator_of(sim), capture.memory);
    return status;
}

static skein_status write_trace(FILE *stream, void *data, skein_error *error) {
    skein_sim *sim = data;
    return sk_from_world(
        sim, skein_schedule_report(sim->parts.schedule, SKEIN_REPORT_TRACE, sk_stream_to(stream)),
        error);
}

// A hash of where a file is or would be, however its path is spelt.
static uint64_t place_of(const char *path) {
    char copy[SK_PATH_SIZE], folder[SK_PATH_SIZE];
    snprintf(copy, sizeof copy, "%s", path);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (!realpath(dirname(copy), folder)) return sk_hash(path, strlen(path), 0);
    return sk_hash(name, strlen(name), sk_hash(folder, strlen(folder), 0));
}

static skein_status check_files(const skein_sim *sim, const skein_run_desc *run,
                                skein_error *error) {
    const char *paths[2 * SKEIN_MAX_FILES + 3] = {run->checkpoint, run->trace, run->metrics};
    memcpy(paths + 3, run->out, sizeof run->out);
    memcpy(paths + 3 + SKEIN_MAX_FILES, run->record, sizeof run->record);
    for (size_t i = 0; i < SKEIN_MAX_FILES && run->out[i]; i++)
        SKEIN_TRY(writer_for(run->out[i], &(sk_write_fn *){NULL}, error));
    if (run->trace && !sim->desc.timed)
        return sk_fail(error, SKEIN_INVALID, "a trace needs a timed simulation");
    if (run->checkpoint_every && !run->checkpoint)
        return sk_fail(error, SKEIN_INVALID,
                       "checkpoints every so many steps need a checkpoint file");
    for (size_t i = 0; sk_is_root(sim->desc.ranks) && i < SK_COUNT(paths); i++) {
        for (size_t j = 0; paths[i] && j < i; j++)
            if (paths[j] && place_of(paths[i]) == place_of(paths[j]))
                return sk_fail(error, SKEIN_INVALID, "%s is named for two outputs", paths[i]);
        if (paths[i]) SKEIN_TRY(sk_file_check(paths[i], error));
    }
    return SKEIN_OK;
}

static skein_status save(sk_recorder *recorder, const char *checkpoint, skein_error *error) {
    SKEIN_TRY(sk_recorder_mark(recorder, error));
    return checkpoint ? skein_sim_checkpoint(recorder->sim, checkpoint, error) : SKEIN_OK;
}

static skein_status take_steps(sk_recorder *recorder, const skein_run_desc *run,
                               skein_run_result *result, skein_error *error) {
    skein_sim *sim = recorder->sim;
    uint64_t began = sk_now_ns();
    for (skein_sim_info now = skein_sim_describe(sim); now.step < run->last_step && !now.done;
         now = skein_sim_describe(sim)) {
        result->interrupted = sk_allreduce_sum(
            sim->desc.ranks, run->go_on && !run->go_on(now.step, now.agents, run->data));
        if (result->interrupted) break;
        if (result->steps && run->checkpoint_every && now.step % run->checkpoint_every == 0)
            SKEIN_TRY(save(recorder, run->checkpoint, error));
        SKEIN_TRY(skein_sim_step(sim, error));
        SKEIN_TRY(sk_recorder_add(recorder, error));
        result->steps++;
        result->updates += now.agents;
        result->seconds = (double)(sk_now_ns() - began) * 1e-9;
    }
    return SKEIN_OK;
}

static skein_status run_recorded(skein_sim *sim, sk_recorder *recorder, const skein_run_desc *run,
                                 skein_run_result *result, skein_error *error) {
    SKEIN_TRY(sk_recorder_plan(recorder, sim, run, error));
    SKEIN_TRY(skein_ranks_agree(sim->desc.ranks, check_files(sim, run, error), error));
    SKEIN_TRY(sk_recorder_open(recorder, error));
    sk_progress_of(sim)->last_step = run->last_step;
    SKEIN_TRY(take_steps(recorder, run, result, error));
    SKEIN_TRY(sk_check_usable(sim, error));
    return save(recorder, run->checkpoint, error);
}

skein_status skein_sim_run(skein_sim *sim, const skein_run_desc *given, skein_run_result *result,
                           skein_error *error) {
    *result = (skein_run_result){0};
    skein_run_desc run;
    SKEIN_TRY(SK_DESC_READ(run, given, error));
    SKEIN_TRY(sk_check_usable(sim, error));
    sk_recorder recorder = {0};
    skein_status status =
        sk_recorder_close(&recorder, run_recorded(sim, &recorder, &run, result, error), error);
    SKEIN_TRY(skein_ranks_agree(sim->desc.ranks, status, error));
    for (size_t i = 0; !result->interrupted && i < SKEIN_MAX_FILES && run.out[i]; i++)
        SKEIN_TRY(skein_sim_write(sim, run.out[i], error));
    if (run.trace && sk_is_root(sim->desc.ranks))
        status = sk_file_replace(run.trace, write_trace, sim, error);
    return skein_ranks_agree(sim->desc.ranks, status, error);
}
