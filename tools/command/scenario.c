// Scenario files: a model, its parameters, and the options of `skein run` without their dashes.
#include "command.h"

#include <strings.h>

typedef struct scenario {
    request *request;
    const char *path;
    bool checks_keys; // on the second reading, when the model is known
    const char *keys[MAX_SETTINGS];
    size_t key_count;
} scenario;

// Paths are relative to the file. Those typed on Windows are welcome.
static const char *resolve(const scenario *scenario, const char *path) {
    const char *slash = strrchr(scenario->path, '/');
    bool as_is = *path == '/' || strcmp(path, "-") == 0 || !*path;
    char *full = (char *)keep_text(scenario->request, "%.*s%s",
                                   slash && !as_is ? (int)(slash + 1 - scenario->path) : 0,
                                   scenario->path, path);
    for (char *letter = full ? full + strlen(full) - strlen(path) : NULL; letter && *letter;
         letter++)
        if (*letter == '\\') *letter = '/';
    return full;
}

static skein_status check_once(scenario *scenario, const char *key, skein_error *error) {
    for (size_t i = 0; i < scenario->key_count; i++)
        if (strcmp(scenario->keys[i], key) == 0)
            return refuse(error, "'%.100s' is given twice", key);
    const char *kept =
        scenario->key_count < MAX_SETTINGS ? keep_text(scenario->request, "%s", key) : NULL;
    if (!kept) return refuse(error, "there are too many keys");
    scenario->keys[scenario->key_count++] = kept;
    return SKEIN_OK;
}

static bool is_for_scenarios(const option *option) {
    return option->value && option->commands & RUN && strcmp(option->name, "--set") != 0 &&
           strcmp(option->name, "--agents") != 0;
}

// `burn_in` and `burn in` are as good as `burn-in`.
static const option *option_for(const char *key) {
    char name[64];
    snprintf(name, sizeof name, "--%s", key);
    for (char *gap; (gap = strpbrk(name, "_ "));) *gap = '-';
    for (const option *option = options; option < options + option_count; option++)
        if (is_for_scenarios(option) && strcmp(option->name, name) == 0) return option;
    return NULL;
}

static skein_status take_option(scenario *scenario, const option *option, const char *value,
                                skein_error *error) {
    if (strcmp(option->name, "--out") != 0 && strcmp(option->name, "--record") != 0)
        SKEIN_TRY(check_once(scenario, option->name + 2, error));
    value = strcmp(option->value, "FILE") == 0 ? resolve(scenario, value)
                                               : keep_text(scenario->request, "%s", value);
    return value ? set_option(scenario->request, option, value, error)
                 : out_of_memory(error, "a scenario");
}

// A key that is no option must be one of the model's parameters.
static skein_status check_key(const scenario *scenario, const char *key, bool is_parameter,
                              skein_error *error) {
    const request *request = scenario->request;
    const char *names[256] = {"model"};
    size_t count = 1;
    skein_sim *sim;
    if (skein_sim_create(SKEIN_DESC(sim, .model = request->sim.model, .empty = true), &sim, NULL) !=
        SKEIN_OK)
        return SKEIN_OK; // told later
    for (size_t i = 0; !is_parameter && i < option_count; i++)
        if (is_for_scenarios(&options[i])) names[count++] = options[i].name + 2;
    bool known = strcmp(key, "depth") == 0; // which a model has only in 3D
    for (size_t i = 0; (names[count] = skein_sim_setting(sim, i).name); i++)
        known |= strcasecmp(key, names[count++]) == 0;
    const char *nearest = skein_nearest_name(key, names, count);
    skein_status status =
        known ? SKEIN_OK
        : nearest
            ? refuse(error, "there is no key '%.100s'; did you mean '%s'?", key, nearest)
            : refuse(error, "there is no key '%.100s'; see skein run --help and skein models", key);
    skein_sim_destroy(sim);
    return status;
}

// Only a value that is wrong by itself is told here, with its line.
static skein_status check_value(request *request, const char *key, const char *value,
                                skein_error *error) {
    const char *setting = keep_text(request, "%s=%s", key, value),
               *opening = keep_text(request, "%s is '", key);
    if (!setting || !opening) return out_of_memory(error, "a scenario");
    skein_sim *sim;
    skein_error reason;
    skein_status status =
        skein_sim_create(SKEIN_DESC(sim, .model = request->sim.model, .settings = &setting,
                                    .setting_count = 1, .empty = true),
                         &sim, &reason);
    skein_sim_destroy(sim);
    return status && strncasecmp(reason.message, opening, strlen(opening)) == 0
               ? refuse(error, "%s", reason.message)
               : SKEIN_OK;
}

static skein_status take_entry(const char *section, const char *key, const char *value, void *data,
                               skein_error *error) {
    static const char *const sections[] = {"", "model", "parameters", "run", "input", "output"};
    scenario *scenario = data;
    request *request = scenario->request;
    size_t count = sizeof sections / sizeof *sections, index = 0;
    while (index < count && strcmp(section, sections[index]) != 0) index++;
    if (index == count) return refuse_name(error, "section", section, sections + 1, count - 1);
    bool is_parameter = strcmp(section, "parameters") == 0;
    bool is_model = !is_parameter && (strcmp(key, "model") == 0 ||
                                      (strcmp(section, "model") == 0 && strcmp(key, "name") == 0));
    const option *option = is_parameter ? NULL : option_for(key);
    if (scenario->checks_keys) {
        if (is_model || option) return SKEIN_OK;
        SKEIN_TRY(check_key(scenario, key, is_parameter, error));
        return check_value(request, key, value, error);
    }
    if (option) return take_option(scenario, option, value, error);
    SKEIN_TRY(check_once(scenario, is_model ? "model" : key, error));
    if (!is_model) return add_setting(request, keep_text(request, "%s=%s", key, value), error);
    request->sim.model =
        strpbrk(value, "/.\\") ? resolve(scenario, value) : keep_text(request, "%s", value);
    return SKEIN_OK;
}

skein_status read_scenario(request *request, const char *path, skein_error *error) {
    scenario scenario = {.request = request,
                         .path = strchr(path, '/') ? path : keep_text(request, "./%s", path)};
    if (!scenario.path) return out_of_memory(error, "a scenario");
    SKEIN_TRY(skein_scenario_read(path, take_entry, &scenario, error));
    if (!request->sim.model)
        return refuse(error, "%s names no model: add a line such as 'model = boids'", path);
    scenario.checks_keys = true;
    return skein_scenario_read(path, take_entry, &scenario, error);
}
