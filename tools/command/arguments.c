// Reading the command line into a request.
#include "command.h"

static skein_status find_option(const request *request, const char *argument, const option **found,
                                skein_error *error) {
    const char *names[MAX_OPTIONS];
    char name[128];
    size_t count = 0;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    const char *wanted = strcmp(name, "-h") == 0 ? "--help" : name;
    bool in_other_command = false;
    for (const option *option = options; option < options + option_count; option++) {
        if (!(option->commands & request->command)) {
            in_other_command |= is_option(option, wanted);
            continue;
        }
        *found = option;
        if (is_option(option, wanted)) return SKEIN_OK;
        names[count++] = option->name;
    }
    if (!in_other_command) return refuse_name(error, "option", name, names, count);
    return refuse(error, "%s does not go with this command%s", name,
                  request->command == RESUME ? ": the checkpoint holds the model's agents" : "");
}

static skein_status take_subject(request *request, const char *argument, skein_error *error) {
    if (request->command == PLOT)
        return add_to_list(request->plot.files, SKEIN_MAX_FILES, &(option){"a table"}, argument,
                           error);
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
