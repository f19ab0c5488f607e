// The options, and reading them from the command line.
#include "command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

enum {
    START = RUN | GRAPH | SWEEP,
    GO = RUN | RESUME,
    POOL = GO | GRAPH | SWEEP,
    TABLE = START | MEASURE,
    ALL = POOL | MODELS | TOPOLOGY | BENCH | MEASURE | PLOT
};

const option options[] = {
    {"--steps", "N", POOL,
     "run until step N (default 100, the model's own, or as before); 0 only loads and writes"},
    {"--seed", "S", START, "the seed of all random numbers (default 1)"},
    {"--seed", "S", RESUME, "go on with other random numbers"},
    {"--set", "KEY=VALUE", START | MODELS, "a parameter of the model; may be repeated"},
    {"--set", "KEY=VALUE", RESUME, "go on with another value of a parameter; may be repeated"},
    {"--at", "STEP:KEY=VALUE", POOL,
     "change a parameter once STEP steps are done; may be repeated"},
    {"--agents", "N", START | MODELS, "short for --set agents=N"},
    {"--vary", "KEY=VALUES", SWEEP, "a list A,B,C or a range FROM:TO:STEP; may be repeated"},
    {"--design", "FILE", SWEEP,
     "a table with a column for each parameter and a row for each point"},
    {"--design-columns", "A,B", SWEEP, "its parameters, if it has no header"},
    {"--replicates", "N", SWEEP, "runs at each point, with different seeds (default 1)"},
    {"--same-seeds", NULL, SWEEP,
     "the same seeds at each point; more runs can then be added later"},
    {"--round", NULL, SWEEP, "round the values of whole-number parameters"},
    {"--shard", "I/N", SWEEP, "do the Ith of N parts, counted from 0 or from 1"},
    {"--dry-run", NULL, SWEEP, "only check and count the runs"},
    {"--init", "FILE", START, "start from a table of agents; - is standard input"},
    {"--columns", "MAP", TABLE, "its columns, by name or from 1: id=track,x=3,y=4"},
    {"--frame", "N", START, "the frame to take from a file of tracks"},
    {"--frame", "N", MEASURE, "only this frame"},
    {"--scale", "F", TABLE, "multiply its positions and velocities"},
    {"--flip", "AXES", TABLE, "mirror it along x, y or z"},
    {"--angles", "KIND", TABLE, "its headings: compass (from north) or math (from the x axis)"},
    {"--decimal", "MARK", TABLE, "its decimal mark, point or comma, where that is in doubt"},
    {"--periodic", "SIDES", MEASURE, "the tracks are in a box that wraps round: 40, or 40,25"},
    {"--measure", "A,B", GO | SWEEP,
     "more metrics: agents, speed, polarization, rotation, nearest_distance, clusters, "
     "largest_cluster, or a parameter"},
    {"--measure", "A,B", MEASURE,
     "only these of agents, speed, polarization, rotation, nearest_distance, clusters, "
     "largest_cluster"},
    {"--link", "D", GO | SWEEP | MEASURE, "agents within D of each other are in one cluster"},
    {"--species", "A,B", GO | SWEEP | MEASURE, "measure each of these species alone"},
    {"--x", "COLUMN", PLOT, "default: each table's first"},
    {"--y", "A,B", PLOT, "a plot for each of these columns"},
    {"--by", "COLUMN", PLOT, "a line for each value in this column"},
    {"--out", "FILE", PLOT, "a page as .html, or one figure as .svg"},
    {"--out", "FILE", MEASURE, "the table, a .csv (default: standard output)"},
    {"--out", "FILE", GO,
     "the final state as .csv, .png or .svg, a field as .npy or .asc; may be repeated"},
    {"--out", "FILE", SWEEP, "the table, a .csv; the same command again goes on with it"},
    {"--report", "FILE", SWEEP | BENCH, "a page of plots, as .html"},
    {"--record", "FILE", GO,
     "the run, as .csv, .xyz, .pvd, .html, .mp4 or numbered .png; may be repeated"},
    {"--color", "NAME", GO,
     "colour by speed, heading, species, a column or a field; NAME:LOW:HIGH"},
    {"--theme", "KIND", GO, "dark (default) or light"},
    {"--pixels", "N", GO, "along the longer side of pictures and movies (default 1200)"},
    {"--every", "N", GO, "record every Nth step (default 1, or the model's own)"},
    {"--metrics", "FILE", GO, "the metrics as CSV, a row for each step"},
    {"--metrics", "FILE", SWEEP, "the metrics as one .csv, a row for each step of each run"},
    {"--every", "N", SWEEP, "only every Nth step in it"},
    {"--burn-in", "N", GO | SWEEP, "report each metric's mean over the steps after N"},
    {"--checkpoint", "FILE", GO, "written at the end, and on SIGINT and SIGTERM"},
    {"--checkpoint-every", "N", GO, "and every Nth step"},
    {"--model", "FILE", RESUME, "the model's source or library, if it has moved"},
    {"--trace", "FILE", GO, "a timeline of each thread, for Perfetto"},
    {"--checked", NULL, GO, "fail if a system touches what it did not declare (slow)"},
    {"--threads", "T", POOL | TOPOLOGY | MEASURE,
     "default: what the affinity mask and the CPU quota allow"},
    {"--pin", NULL, POOL, "bind each thread to a CPU of its own"},
    {"--fast-cores", NULL, POOL | TOPOLOGY, "use only the fastest kind of core"},
    {"--workloads", "A,B", BENCH,
     "of flocking, chain, independent, jobs, births, clumped, nearest and crowd"},
    {"--threads", "A,B", BENCH, "the thread counts besides 1 (default: powers of two, and all)"},
    {"--sizes", "A,B", BENCH, "the agents, entities or jobs, instead of each workload's own"},
    {"--time", "SECONDS", BENCH, "how long to time each figure, over five or ten samples"},
    {"--sustain", "SECONDS", BENCH, "first keep all threads busy so long, to show throttling"},
    {"--quick", NULL, BENCH, "smaller sizes, in under 20 seconds"},
    {"--compare", "FILE", BENCH, "set new or saved results beside those of an earlier --json"},
    {"--csv", NULL, BENCH, "print the scores and the figures as CSV, and nothing else"},
    {"--dot", NULL, GRAPH, "print the graph for Graphviz"},
    {"--json", NULL, GO | TOPOLOGY | SWEEP | BENCH, "print one JSON object, and nothing else"},
    {"--help", NULL, ALL, "show this"},
};
const size_t option_count = sizeof options / sizeof *options;

struct text {
    struct text *next;
    char letters[];
};

const char *keep_text(request *request, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    struct text *text = malloc(sizeof *text + size);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text->letters, size, format, arguments);
    va_end(arguments);
    text->next = request->texts;
    request->texts = text;
    return text->letters;
}

static void notify(const char *message, void *request) {
    say(request, "%s", message);
}

void request_start(request *request, unsigned command, launch launch) {
    *request =
        (struct request){.command = command,
                         .pool = *SKEIN_DESC(pool, .share = launch.share, .shares = launch.shares,
                                             .quota = launch.quota),
                         .masks_overlap = launch.masks_overlap,
                         .sweep = {.size = sizeof request->sweep},
                         .plot = {.size = sizeof request->plot},
                         .table = {.size = sizeof request->table},
                         .style = {.size = sizeof request->style},
                         .sim = *SKEIN_DESC(sim, .seed = 1, .settings = request->settings,
                                            .changes = request->changes, .ranks = launch.ranks,
                                            .notify = notify, .data = request),
                         .run = *SKEIN_DESC(run, .last_step = 100)};
}

void request_release(request *request) {
    while (request->texts) {
        struct text *next = request->texts->next;
        free(request->texts);
        request->texts = next;
    }
}

// Digits, or a whole number such as 1e6.
skein_status read_whole(const option *option, const char *text, uint64_t least, uint64_t most,
                        uint64_t *number, skein_error *error) {
    char *end;
    double value = strtod(text, &end);
    bool valid = end > text && !*end && !strpbrk(text, "xX") && value >= 0 && value == floor(value);
    errno = 0;
    if (valid && !text[strspn(text, "0123456789")])
        *number = strtoull(text, NULL, 10);
    else if (valid && value < 0x1p53)
        *number = (uint64_t)value;
    else
        valid = false;
    if (valid && !errno && *number >= least && *number <= most) return SKEIN_OK;
    return refuse(error, "%s is '%.60s', but must be a whole number from %llu to %llu",
                  option->name, text, (unsigned long long)least, (unsigned long long)most);
}

static skein_status read_real(const option *option, const char *text, bool positive, double *number,
                              skein_error *error) {
    char *end;
    *number = strtod(text, &end);
    if (end > text && !*end && isfinite(*number) && (!positive || *number > 0)) return SKEIN_OK;
    return refuse(error, "%s is '%.60s', but must be a number%s, with a point if it has decimals",
                  option->name, text, positive ? " above 0" : "");
}

static skein_status add_to(const char **list, size_t capacity, const option *option,
                           const char *value, skein_error *error) {
    size_t used = 0;
    while (used < capacity && list[used]) used++;
    if (used == capacity) return refuse(error, "%s is given too often", option->name);
    list[used] = value;
    return SKEIN_OK;
}

skein_status add_setting(request *request, const char *setting, skein_error *error) {
    if (!setting || request->sim.setting_count == MAX_SETTINGS)
        return refuse(error, "there are too many settings");
    request->settings[request->sim.setting_count++] = setting;
    return SKEIN_OK;
}

static skein_status add_change(request *request, const char *change, skein_error *error) {
    if (change[strcspn(change, ":=")] != ':')
        return refuse(error, "--at is '%.60s', but must be like STEP:KEY=VALUE", change);
    if (request->sim.change_count == SKEIN_MAX_CHANGES)
        return refuse(error, "--at is given more than %d times", SKEIN_MAX_CHANGES);
    request->changes[request->sim.change_count++] = change;
    return SKEIN_OK;
}

static bool is(const option *option, const char *name) {
    return strcmp(option->name, name) == 0;
}

static skein_status read_shard(request *request, const option *option, const char *value,
                               skein_error *error) {
    const char *slash = strchr(value, '/');
    const char *first = slash ? keep_text(request, "%.*s", (int)(slash - value), value) : NULL;
    if (!first) return refuse(error, "--shard is '%.60s', but must be like 3/10", value);
    SKEIN_TRY(read_whole(option, slash + 1, 1, SKEIN_MAX_RUNS, &request->sweep.shards, error));
    return read_whole(option, first, 0, request->sweep.shards, &request->sweep.shard, error);
}

static skein_status set_number(request *request, const option *option, const char *value,
                               skein_error *error) {
    request->has_steps |= is(option, "--steps");
    request->sim.averaged |= is(option, "--burn-in");
    request->sim.reseed |= is(option, "--seed");
    request->table.has_frame |= is(option, "--frame");
    if (is(option, "--steps"))
        return read_whole(option, value, 0, INT64_MAX, &request->run.last_step, error);
    if (is(option, "--seed"))
        return read_whole(option, value, 0, UINT64_MAX, &request->sim.seed, error);
    if (is(option, "--burn-in"))
        return read_whole(option, value, 0, INT64_MAX, &request->sim.burn_in, error);
    if (is(option, "--every"))
        return read_whole(option, value, 1, INT64_MAX, &request->run.record_every, error);
    if (is(option, "--checkpoint-every"))
        return read_whole(option, value, 1, INT64_MAX, &request->run.checkpoint_every, error);
    if (is(option, "--replicates"))
        return read_whole(option, value, 1, SKEIN_MAX_RUNS, &request->sweep.replicates, error);
    if (is(option, "--pixels")) {
        uint64_t pixels = 0;
        SKEIN_TRY(read_whole(option, value, 16, 8192, &pixels, error));
        request->style.pixels = pixels;
        return SKEIN_OK;
    }
    if (is(option, "--shard")) return read_shard(request, option, value, error);
    if (is(option, "--frame")) return read_real(option, value, false, &request->table.frame, error);
    if (is(option, "--link")) return read_real(option, value, true, &request->sim.link, error);
    if (is(option, "--sustain"))
        return read_real(option, value, true, &request->bench.sustain, error);
    if (is(option, "--time")) return read_real(option, value, true, &request->bench.seconds, error);
    if (is(option, "--scale")) return read_real(option, value, true, &request->table.scale, error);
    uint64_t threads = 0;
    SKEIN_TRY(read_whole(option, value, 1, SKEIN_MAX_THREADS, &threads, error));
    request->pool.threads = (unsigned)threads;
    return SKEIN_OK;
}

skein_status set_option(request *request, const option *option, const char *value,
                        skein_error *error) {
    if (option->value && !*value)
        return refuse(error, "%s needs a value: %s %s", option->name, option->name, option->value);
    if (is(option, "--set")) return add_setting(request, value, error);
    if (is(option, "--at")) return add_change(request, value, error);
    if (is(option, "--agents"))
        return add_setting(request, keep_text(request, "agents=%s", value), error);
    if (is(option, "--out")) return add_to(request->run.out, SKEIN_MAX_FILES, option, value, error);
    if (is(option, "--record"))
        return add_to(request->run.record, SKEIN_MAX_FILES, option, value, error);
    if (is(option, "--decimal")) {
        request->table.decimal = strcasecmp(value, "comma") == 0 ? ',' : '.';
        return request->table.decimal == ',' || strcasecmp(value, "point") == 0
                   ? SKEIN_OK
                   : refuse(error, "--decimal is '%.60s', but must be point or comma", value);
    }
    if (is(option, "--vary"))
        return add_to(request->sweep.vary, SKEIN_MAX_VARIED, option, value, error);
    const struct {
        const char *name, **text;
        bool *flag;
    } places[] = {
        {"--init", &request->table.path},
        {"--columns", &request->table.columns},
        {"--flip", &request->table.flip},
        {"--angles", &request->table.angles},
        {"--periodic", &request->periodic},
        {"--measure", &request->sim.measure},
        {"--species", &request->sim.species},
        {"--x", &request->plot.x},
        {"--y", &request->plot.y},
        {"--by", &request->plot.by},
        {"--metrics", &request->run.metrics},
        {"--checkpoint", &request->run.checkpoint},
        {"--model", &request->sim.model},
        {"--trace", &request->run.trace},
        {"--color", &request->style.color},
        {"--theme", &request->style.theme},
        {"--design", &request->sweep.design},
        {"--design-columns", &request->sweep.design_columns},
        {"--report", &request->sweep.report},
        {"--dry-run", .flag = &request->sweep.dry_run},
        {"--same-seeds", .flag = &request->sweep.same_seeds},
        {"--round", .flag = &request->sweep.round},
        {"--checked", .flag = &request->sim.checked},
        {"--pin", .flag = &request->pool.pin},
        {"--fast-cores", .flag = &request->pool.fast_cores},
        {"--dot", .flag = &request->dot},
        {"--workloads", &request->bench.workloads},
        {"--sizes", &request->bench.sizes},
        {"--compare", &request->bench.compare},
        {request->command == BENCH ? "--threads" : "", &request->bench.threads},
        {"--quick", .flag = &request->bench.quick},
        {"--csv", .flag = &request->bench.csv},
        {"--json", .flag = &request->json},
        {"--help", .flag = &request->help},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (!is(option, places[i].name)) continue;
        if (places[i].text) *places[i].text = value;
        if (places[i].flag) *places[i].flag = true;
        return SKEIN_OK;
    }
    return set_number(request, option, value, error);
}

static skein_status find_option(const request *request, const char *argument, const option **found,
                                skein_error *error) {
    const char *names[sizeof options / sizeof *options];
    char name[128];
    size_t count = 0;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    const char *wanted = strcmp(name, "-h") == 0 ? "--help" : name;
    bool in_other_command = false;
    for (const option *option = options; option < options + option_count; option++) {
        if (!(option->commands & request->command)) {
            in_other_command |= is(option, wanted);
            continue;
        }
        *found = option;
        if (is(option, wanted)) return SKEIN_OK;
        names[count++] = option->name;
    }
    if (!in_other_command) return refuse_name(error, "option", name, names, count);
    return refuse(error, "%s does not go with this command%s", name,
                  request->command == RESUME ? ": the checkpoint holds the model's agents" : "");
}

static skein_status take_subject(request *request, const char *argument, skein_error *error) {
    if (request->command == PLOT)
        return add_to(request->plot.files, SKEIN_MAX_FILES, &(option){"a table"}, argument, error);
    if (request->subject || request->command == TOPOLOGY)
        return refuse(error, "unexpected '%.100s'%s", argument,
                      strchr(argument, '=') ? "; a parameter goes after --set" : "");
    request->subject = argument;
    return SKEIN_OK;
}

skein_status read_arguments(request *request, int count, char **arguments, skein_error *error) {
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        const char *equals = strchr(argument, '=');
        bool is_standard_input = strcmp(argument, "-") == 0 && request->command & (MEASURE | PLOT);
        if (argument[0] != '-' || is_standard_input) {
            SKEIN_TRY(take_subject(request, argument, error));
            continue;
        }
        const option *option;
        SKEIN_TRY(find_option(request, argument, &option, error));
        if (equals && !option->value) return refuse(error, "%s takes no value", option->name);
        const char *value = equals ? equals + 1 : "";
        bool next_is_value = i + 1 < count && strncmp(arguments[i + 1], "--", 2) != 0;
        if (option->value && !equals && next_is_value) {
            i++;
            value = arguments[i];
        }
        SKEIN_TRY(set_option(request, option, value, error));
    }
    return SKEIN_OK;
}
