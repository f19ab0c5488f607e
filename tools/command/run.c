// `skein run`, `skein resume` and `skein graph`.
#include "command.h"

#include <signal.h>
#include <sys/stat.h>

enum { GRAPH_STEPS = 16 };

static volatile sig_atomic_t signalled;

static void note_signal(int number) {
    signalled = number;
}

// With no checkpoint to write, the signal is raised again once the files are closed.
void catch_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int caught_signal(void) {
    return signalled;
}

static bool go_on(uint64_t step, size_t agents, void *progress) {
    progress_show(progress, step, agents);
    return !signalled;
}

static void notify(const char *message, void *request) {
    say(request, "%s", message);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

skein_status prepare_run(request *request, skein_error *error) {
    const skein_table_desc *table = &request->table;
    const char *input = request->command == RESUME ? request->subject : table->path;
    if (!request->subject)
        return refuse(error, "name %s; see skein --help",
                      request->command == RESUME ? "a checkpoint" : "a model, such as boids");
    if (!table->path &&
        (table->columns || table->has_frame || table->scale > 0 || table->flip || table->decimal))
        return refuse(error, "--columns, --frame, --scale, --flip and --decimal go with --init");
    if (request->run.record_every && !request->run.record[0])
        return refuse(error, "--every goes with --record");
    if (request->run.checkpoint_every && !request->run.checkpoint)
        return refuse(error, "--checkpoint-every goes with --checkpoint");
    bool overwrites = is_same_file(input, request->run.metrics) ||
                      is_same_file(input, request->run.trace) ||
                      is_same_file(table->path, request->run.checkpoint);
    for (size_t i = 0; i < SKEIN_MAX_FILES; i++)
        overwrites |= is_same_file(input, request->run.record[i]);
    if (overwrites) return refuse(error, "%s is the input, and would be overwritten", input);
    if (request->command == RESUME)
        request->sim.checkpoint = request->subject;
    else if (!request->sim.model)
        request->sim.model = request->subject;
    request->sim.init = table->path ? table : NULL;
    request->sim.timed = request->run.trace || request->command == GRAPH;
    request->sim.notify = notify;
    request->sim.data = request;
    SKEIN_TRY(skein_pool_create(&request->pool, &request->sim.pool, error));
    unsigned threads = skein_pool_threads(request->sim.pool);
    if (threads < request->pool.threads)
        say(request, "warning: the system allowed only %u threads", threads);
    return SKEIN_OK;
}

static const char *with_option(request *request, const char *command, const char *option,
                               const char *path) {
    const char *quote = path && path[strcspn(path, " \"$&()*;<>?\\|")] ? "'" : "";
    return command && path ? keep_text(request, "%s %s%s%s%s", command, option, quote, path, quote)
                           : command;
}

static const char *resuming_command(request *request) {
    const skein_run_desc *run = &request->run;
    const char *command = with_option(request, "skein resume", "", run->checkpoint);
    command = with_option(request, command, "--checkpoint ", run->checkpoint);
    if (command && run->checkpoint_every)
        command = keep_text(request, "%s --checkpoint-every %llu", command,
                            (unsigned long long)run->checkpoint_every);
    command = with_option(request, command, "--metrics ", run->metrics);
    for (size_t i = 0; i < SKEIN_MAX_FILES; i++)
        command = with_option(request, with_option(request, command, "--record ", run->record[i]),
                              "--out ", run->out[i]);
    return command ? command : "skein resume";
}

static void tell_how_it_ended(request *request, skein_sim_info info,
                              const skein_run_result *result) {
    const skein_run_desc *run = &request->run;
    unsigned long long step = info.step;
    if (result->interrupted && run->checkpoint)
        say(request, "stopped at step %llu; go on with: %s", step, resuming_command(request));
    else if (result->interrupted)
        say(request, "stopped at step %llu; with --checkpoint, a run can be resumed", step);
    else if (info.step < run->last_step)
        say(request, "%s came to its end at step %llu", info.model, step);
    else if (info.step > run->last_step)
        say(request, "warning: the checkpoint is at step %llu, past --steps", step);
    if (request->sim.averaged && info.step <= request->sim.burn_in && !result->interrupted)
        say(request, "warning: no step came after the burn-in, so there are no means");
}

static skein_status run_steps(request *request, skein_sim *sim, int *exit_status,
                              skein_error *error) {
    skein_sim_info info = skein_sim_describe(sim);
    if (request->command == RESUME && !request->has_steps && info.last_step)
        request->run.last_step = info.last_step;
    progress progress =
        progress_start(info.step, request->run.last_step, "step", shows_progress(request));
    request->run.go_on = go_on;
    request->run.data = &progress;
    skein_run_result result;
    catch_signals();
    skein_status status = skein_sim_run(sim, &request->run, &result, error);
    progress_end(&progress);
    SKEIN_TRY(status);
    tell_how_it_ended(request, skein_sim_describe(sim), &result);
    if (result.interrupted && !request->run.checkpoint && signalled) {
        signal(signalled, SIG_DFL);
        raise(signalled);
    }
    *exit_status = result.interrupted ? EXIT_STOPPED : 0;
    return print_summary(request, sim, &result, error);
}

// It runs a few steps first, to have times to show.
static skein_status print_graph(const request *request, skein_sim *sim, skein_error *error) {
    for (uint64_t step = 0; step < (request->has_steps ? request->run.last_step : GRAPH_STEPS);
         step++)
        SKEIN_TRY(skein_sim_step(sim, error));
    const skein_parts *parts = skein_sim_parts(sim);
    skein_status status =
        skein_schedule_report(parts->schedule, request->dot ? SKEIN_REPORT_DOT : SKEIN_REPORT_TEXT,
                              (skein_stream){print_bytes, stdout});
    if (status != SKEIN_OK) *error = *skein_world_error(parts->world);
    return status;
}

skein_status run_model(request *request, int *exit_status, skein_error *error) {
    SKEIN_TRY(prepare_run(request, error));
    skein_sim *sim;
    skein_status status = skein_sim_create(&request->sim, &sim, error);
    if (status == SKEIN_OK)
        status = request->command == GRAPH ? print_graph(request, sim, error)
                                           : run_steps(request, sim, exit_status, error);
    skein_sim_destroy(sim);

    return status;
}
