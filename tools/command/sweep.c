// `skein sweep`.
#include "command.h"

#include <inttypes.h>

static bool go_on(uint64_t done, uint64_t runs, void *data) {
    progress *progress = data;
    if (!progress->last) *progress = progress_start(done, runs, "run", progress->on_terminal);
    progress_show(progress, done, 0);
    return !caught_signal();
}

static void print_result(const request *request, const skein_sweep_result *result) {
    FILE *stream = summary_stream(request);
    if (request->json)
        fprintf(stream,
                "{\"runs\":%" PRIu64 ",\"done\":%" PRIu64 ",\"earlier\":%" PRIu64
                ",\"failed\":%" PRIu64 "}\n",
                result->runs, result->done, result->earlier, result->failed);
    else if (request->sweep.dry_run)
        fprintf(stream, "%" PRIu64 " runs, %" PRIu64 " done already\n", result->runs,
                result->earlier);
    else
        fprintf(stream, "%s: %" PRIu64 " of %" PRIu64 " runs, %" PRIu64 " of them done before\n",
                request->sweep.out, result->done, result->runs, result->earlier);
}

static skein_status take_default_steps(request *request, skein_error *error) {
    const skein_sim_desc *all = &request->sim;
    const skein_sim_desc *model = SKEIN_DESC(sim, .model = all->model, .describe_only = true,
                                             .notify = all->notify, .data = all->data);
    skein_sim *sim;
    SKEIN_TRY(skein_sim_create(model, &sim, error));
    request->run.last_step = skein_sim_describe(sim).default_steps;
    skein_sim_destroy(sim);
    return SKEIN_OK;
}

skein_status sweep_model(request *request, int *exit_status, skein_error *error) {
    skein_sweep_desc *sweep = &request->sweep;
    if (sweep->design_columns && !sweep->design)
        return refuse(error, "--design-columns goes with --design");
    if (request->run.out[1]) return refuse(error, "a sweep has one --out");
    SKEIN_TRY(prepare_run(request, error));
    if (!request->has_steps) SKEIN_TRY(take_default_steps(request, error));
    warn_of_late_changes(request);
    progress progress = {.on_terminal = shows_progress(request)};
    sweep->sim = &request->sim;
    sweep->last_step = request->run.last_step;
    sweep->out = request->run.out[0];
    sweep->metrics = request->run.metrics;
    sweep->every = request->run.record_every;
    sweep->go_on = go_on;
    sweep->data = &progress;
    skein_sweep_result result;
    catch_signals(request);
    skein_status status = skein_sweep(sweep, &result, error);
    progress_end(&progress);
    SKEIN_TRY(status);
    print_result(request, &result);
    bool stopped = !sweep->dry_run && result.done < result.runs;
    if (stopped && strcmp(sweep->out, "-") == 0)
        say(request, "stopped; with a file for --out, a sweep can go on");
    else if (stopped)
        say(request, "stopped; the same command goes on from here");
    if (result.failed)
        say(request, "%" PRIu64 " run(s) failed; the column 'error' tells why", result.failed);
    if (result.failed) *exit_status = EXIT_FAILED;
    if (stopped) *exit_status = EXIT_STOPPED;
    return SKEIN_OK;
}
