// The `skein` command. It uses the libraries' public headers alone.
#ifndef COMMAND_H
#define COMMAND_H

#include <skein/sim.h>

#include <stdio.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_STOPPED = 75 };

// The subcommands, as bits.
enum { RUN = 1, RESUME = 2, MODELS = 4, GRAPH = 8, TOPOLOGY = 16 };

enum { MAX_SETTINGS = 512 };

// What the command line and a scenario file ask for.
typedef struct request {
    unsigned command;
    const char *subject; // the model, the scenario or the checkpoint
    skein_pool_desc pool;
    skein_sim_desc sim;
    skein_table_desc table;
    skein_run_desc run;
    const char *settings[MAX_SETTINGS];
    bool has_steps, json, dot, help;
    struct text *texts; // the strings that it owns
} request;

// errors.c: fills `error` and gives SKEIN_INVALID.
SKEIN_PRINTF(2, 3) skein_status refuse(skein_error *error, const char *format, ...);
skein_status refuse_name(skein_error *error, const char *kind, const char *typed,
                         const char *const *names, size_t count);

// options.c
typedef struct option {
    const char *name, *value; // `value` names its argument in the help; NULL for a switch
    unsigned commands;
    const char *help;
} option;

extern const option options[];
extern const size_t option_count;

void request_start(request *request, unsigned command);
void request_release(request *request);
skein_status set_option(request *request, const option *option, const char *value,
                        skein_error *error);
skein_status add_setting(request *request, const char *setting, skein_error *error);
skein_status read_arguments(request *request, int count, char **arguments, skein_error *error);

// Formats a string that lives as long as the request; NULL when memory runs out.
SKEIN_PRINTF(2, 3) const char *keep_text(request *request, const char *format, ...);

// scenario.c
skein_status read_scenario(request *request, const char *path, skein_error *error);

// progress.c
typedef struct progress {
    bool shown, on_terminal;
    uint64_t first_step, last_step;
    double began, drawn, updates;
} progress;

progress progress_start(uint64_t first_step, uint64_t last_step);
void progress_show(progress *progress, uint64_t step, size_t agents);
void progress_end(const progress *progress);

// summary.c
struct cJSON;
skein_status print_json(struct cJSON *object, skein_error *error); // and deletes it
skein_status print_summary(skein_sim *sim, const skein_run_result *result, bool json,
                           skein_error *error);

// The subcommands, in run.c and describe.c. `exit_status` is for when they succeed.
typedef skein_status command_fn(request *request, int *exit_status, skein_error *error);
command_fn run_model, show_models, show_topology;

#endif
