// Choosing the subcommand, the help, and the exit status.
#include "command.h"

#include <errno.h>
#include <signal.h>
#include <strings.h>

typedef struct command {
    const char *name, *usage;
    unsigned bit;
    command_fn *run;
    const char *help;
    const char *example; // its arguments
} command;

static const command commands[] = {
    {"run", "MODEL", RUN, run_model,
     "run a model: a built-in name, a scenario .ini, a source .c or .py, or a library .so",
     "boids --agents 100000 --steps 500 --out flock.png"},
    {"resume", "CHECKPOINT", RESUME, run_model, "go on from a checkpoint",
     "flock.checkpoint --steps 1000 --out flock.png"},
    {"sweep", "MODEL", SWEEP, sweep_model, "run a model at many settings, into one table",
     "vicsek --vary noise=0:6:0.5 --replicates 5 --out order.csv"},
    {"measure", "FILE", MEASURE, measure_tracks,
     "give statistics of a file of tracks, frame by frame",
     "tracks.csv --link 2 --out statistics.csv"},
    {"plot", "FILE...", PLOT, plot_tables, "plot columns of tables, such as metrics and statistics",
     "order.csv --x noise --y polarization --out order.svg"},
    {"models", "[MODEL]", MODELS, show_models, "list the models, or one's parameters and metrics",
     "couzin"},
    {"graph", "MODEL", GRAPH, run_model,
     "show a model's systems, their edges, the plan and the times", "wolf-sheep --dot"},
    {"topology", "", TOPOLOGY, show_topology,
     "show the cores, caches, NUMA nodes, quota and default threads", "--json"},
    {"bench", "[RESULTS]", BENCH, run_bench, "score this machine, or show saved results",
     "--quick --report machine.html"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

// The help of one subcommand; or with NULL, a line for each, and the options of the first.
static void print_help(FILE *stream, const command *chosen) {
    const command *detailed = chosen ? chosen : &commands[0];
    fputs("Usage:\n", stream);
    for (const command *each = commands; each < commands + COMMAND_COUNT; each++) {
        if (chosen && each != chosen) continue;
        fprintf(stream, "  skein %s %-*s %s\n", each->name, 17 - (int)strlen(each->name),
                each->usage, each->help);
    }
    fprintf(stream, "\nOptions%s:\n",
            chosen ? "" : " of run (for the others: skein COMMAND --help)");
    for (const option *option = options; option < options + option_count; option++) {
        if (!(option->commands & detailed->bit)) continue;
        fprintf(stream, "  %s %-*s %s\n", option->name, 22 - (int)strlen(option->name),
                option->value ? option->value : "", option->help);
    }
    fprintf(stream, "\nExample: skein %s %s\n", detailed->name, detailed->example);
    if (detailed->bit & (RUN | RESUME | SWEEP | MEASURE))
        fputs("As an output file, - is standard output.\n", stream);
    fputs("SKEIN_SIMD=scalar|neon|avx2|avx512 caps the instruction set.\n"
          "Exit status: 0 done, 1 the work failed, 2 bad usage or input, 75 stopped, and can go "
          "on.\n",
          stream);
}

static bool is_scenario(const char *name) {
    return name && strlen(name) > 4 && strcasecmp(name + strlen(name) - 4, ".ini") == 0;
}

// The command line wins over a scenario, so it is read again after one. Its outputs replace the
// scenario's, rather than add to them.
static skein_status read_request(request *request, int count, char **arguments, launch launch,
                                 skein_error *error) {
    SKEIN_TRY(read_arguments(request, count, arguments, error));
    if (request->command & (RESUME | MEASURE) || request->help || !is_scenario(request->subject))
        return SKEIN_OK;
    const char *path = request->subject;
    bool has_out = request->run.out[0];
    bool has_record = request->run.record[0];
    request_release(request);
    request_start(request, request->command, launch);
    request->scenario = path;
    SKEIN_TRY(read_scenario(request, path, error));
    // A scenario's files are those of one run, so a sweep takes none of them.
    if (request->command == SWEEP)
        request->run = *SKEIN_DESC(run, .last_step = request->run.last_step);
    if (has_out) memset(request->run.out, 0, sizeof request->run.out);
    if (has_record) memset(request->run.record, 0, sizeof request->run.record);
    return read_arguments(request, count, arguments, error);
}

static skein_status run_subcommand(const command *command, int count, char **arguments,
                                   launch launch, int *exit_status, skein_error *error) {
    if (launch.ranks && !(command->bit & (RUN | RESUME | SWEEP)))
        return refuse(error, "skein-mpi has run, resume and sweep; for %s, use skein",
                      command->name);
    request request;
    request_start(&request, command->bit, launch);
    skein_status status = read_request(&request, count, arguments, launch, error);
    if (status == SKEIN_OK && request.help)
        print_help(stdout, command);
    else if (status == SKEIN_OK)
        status = command->run(&request, exit_status, error);
    if (status == SKEIN_NO_MEMORY) explain_no_memory(&request, error);
    skein_pool_destroy(request.sim.pool);
    request_release(&request);
    return status;
}

static skein_status dispatch(int count, char **arguments, launch launch, int *exit_status,
                             skein_error *error) {
    const char *names[COMMAND_COUNT];
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        names[i] = commands[i].name;
        if (strcmp(arguments[0], names[i]) == 0)
            return run_subcommand(&commands[i], count - 1, arguments + 1, launch, exit_status,
                                  error);
    }
    if (strcmp(arguments[0], "--version") == 0)
        printf("skein %s\n", skein_version());
    else if (strcmp(arguments[0], "--help") == 0 || strcmp(arguments[0], "-h") == 0 ||
             strcmp(arguments[0], "help") == 0)
        print_help(stdout, NULL);
    else
        return refuse_name(error, "command", arguments[0], names, COMMAND_COUNT);
    return SKEIN_OK;
}

int run_command(int count, char **arguments, launch launch) {
    setvbuf(stderr, NULL, _IOLBF, 0); // jobs that share a log then do not split each other's lines
    bool silent = launch.ranks && launch.ranks->rank;
    if (silent && !freopen("/dev/null", "w", stdout)) return EXIT_FAILED;
    if (count < 2) {
        print_help(silent ? stdout : stderr, NULL);
        return EXIT_USAGE;
    }
    signal(SIGXFSZ, SIG_IGN); // so that a limit on file sizes gives an error message
    skein_error error = {0};
    int exit_status = 0;
    skein_status status = dispatch(count - 1, arguments + 1, launch, &exit_status, &error);
    if (status == SKEIN_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = SKEIN_IO;
        refuse(&error, "cannot write to standard output: %s", strerror(errno));
    }
    // Another rank may have failed where this one could not know, as on a file that it cannot see.
    status = skein_ranks_agree(launch.ranks, status, &error);
    if (status == SKEIN_OK) return exit_status;
    if (status == SKEIN_IO) raise_if_reader_left();
    if (!silent) fprintf(stderr, "skein: %s\n", error.message);
    bool run_failed = status == SKEIN_NO_MEMORY || status == SKEIN_IO || status == SKEIN_FAILED;
    return run_failed ? EXIT_FAILED : EXIT_USAGE;
}
