// The operating-system seam for Linux: the limits of the machine and of control groups.
//
// /proc/self/cgroup names this process's group in each hierarchy, and /proc/self/mountinfo says
// where each hierarchy, or a part of it, is mounted. Version 1 has a hierarchy for each set of
// controllers, and version 2 has one for all. A limit on any ancestor of the group applies too.
#include "base/hash.h"
#include "base/memory.h"
#include "base/platform.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_SIZE = 4096 };

// Version 1 writes "no limit" as a number near 2^63.
#define UNLIMITED_BYTES 0x1p62

// ---- Files of numbers ----

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_SIZE];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < PATH_SIZE ? fopen(path, "re") : NULL;
}

// Finds the first line that starts with `key`, and copies the rest of it; "" if there is none.
static void read_line(const char *folder, const char *name, const char *key, char *rest,
                      size_t size) {
    *rest = 0;
    FILE *file = open_in(folder, name);
    if (!file) return;
    char line[128];
    while (!*rest && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0) snprintf(rest, size, "%s", line + strlen(key));
    fclose(file);
}

// The number that follows `key`. For "max", -1, junk or no such line, it gives `otherwise`.
static double read_number(const char *folder, const char *name, const char *key, double otherwise) {
    char text[128];
    read_line(folder, name, key, text, sizeof text);
    char *end;
    long long number = strtoll(text, &end, 10);
    return end == text || number < 0 ? otherwise : (double)number;
}

uint64_t sk_machine_id(void) {
    // Both, as containers on two machines can have one name, and clones of a virtual one a boot id.
    char name[256] = "";
    char boot_id[128];
    gethostname(name, sizeof name - 1);
    read_line("/proc/sys/kernel/random", "boot_id", "", boot_id, sizeof boot_id);
    return sk_hash_text(name, sk_hash_text(boot_id, 0));
}

// ---- Finding the control groups ----

typedef struct search {
    const char *root;
    const char *controller;
    // Gives the limit of the group in `folder`, with no id; its total is 0 if there is none.
    sk_limit (*read_limit)(const struct search *search, const char *folder, int version);
    double free_swap; // the machine's, in bytes
    uint64_t machine_id;
    sk_limits found;
} search;

// A line of mountinfo. The strings point into that line.
typedef struct mount {
    char *subtree; // the group that appears at the mount point
    char *point;
    char *type;
    char *options; // in version 1, these name the controllers
} mount;

static bool list_has(const char *list, const char *name) {
    while (*list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0) return true;
        list += length + (list[length] == ',');
    }
    return false;
}

// mountinfo writes a space in a path as \040, and some other bytes likewise.
static void unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = 0;
}

// The word after `skipped` others. `text` is NULL to go on where the last call stopped.
static char *take_word(char *text, int skipped, char **rest) {
    char *word = strtok_r(text, " \n", rest);
    for (int i = 0; word && i < skipped; i++) word = strtok_r(NULL, " \n", rest);
    return word;
}

// The line is "id parent device subtree point ... - type source options".
static bool parse_mount(char *line, mount *mount) {
    char *separator = strstr(line, " - ");
    if (!separator) return false;
    *separator = 0;
    char *rest;
    mount->subtree = take_word(line, 3, &rest);
    mount->point = take_word(NULL, 0, &rest);
    mount->type = take_word(separator + 3, 0, &rest);
    mount->options = take_word(NULL, 1, &rest);
    if (!mount->point || !mount->options) return false;
    unescape(mount->subtree);
    unescape(mount->point);
    return true;
}

// Finds this process's group, from lines of "number:controllers:path". Version 2 lists none.
static bool find_group(const search *search, int version, char path[PATH_SIZE]) {
    FILE *file = open_in(search->root, "proc/self/cgroup");
    if (!file) return false;
    bool found = false;
    char line[PATH_SIZE];
    while (!found && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = 0;
        char *first_colon = strchr(line, ':');
        char *second_colon = first_colon ? strchr(first_colon + 1, ':') : NULL;
        if (!second_colon) continue;
        *second_colon = 0;
        const char *controllers = first_colon + 1;
        found = version == 2 ? !*controllers : list_has(controllers, search->controller);
        if (found) snprintf(path, PATH_SIZE, "%s", second_colon + 1);
    }
    fclose(file);
    return found;
}

// The group's path from the mount point, or NULL if the mount shows other groups only.
static const char *path_in_mount(const char *group, const char *subtree) {
    if (strcmp(group, "/") == 0) return ""; // the top of a namespace, whatever that is called here
    size_t length = strcmp(subtree, "/") == 0 ? 0 : strlen(subtree);
    if (strncmp(group, subtree, length) != 0) return NULL;
    return group[length] == '/' || group[length] == 0 ? group + length : NULL;
}

static void add_group(search *search, const char *folder, int version) {
    sk_limit limit = search->read_limit(search, folder, version);
    struct stat status;
    if (limit.total <= 0 || stat(folder, &status) != 0) return;
    // A group has different paths in different containers, but one inode.
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    limit.id = sk_hash(identity, sizeof identity, search->machine_id);
    sk_limits_add(&search->found, limit);
}

// Adds the limits of this process's group and its ancestors, as far as the mount shows them.
static void search_mount(search *search, const mount *mount) {
    int version = strcmp(mount->type, "cgroup2") == 0 ? 2 : 1;
    if (version == 1 &&
        (strcmp(mount->type, "cgroup") != 0 || !list_has(mount->options, search->controller)))
        return;
    char group[PATH_SIZE];
    if (!find_group(search, version, group)) return;
    const char *path = path_in_mount(group, mount->subtree);
    if (!path) return;
    char folder[PATH_SIZE];
    int length = snprintf(folder, sizeof folder, "%s%s%s", search->root, mount->point, path);
    if (length >= PATH_SIZE) return;
    char *below_mount = folder + length - strlen(path);
    for (char *end = folder + length; end; end = strrchr(below_mount, '/')) {
        *end = 0;
        add_group(search, folder, version);
    }
}

static void search_groups(search *search) {
    FILE *file = open_in(search->root, "proc/self/mountinfo");
    if (!file) return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        mount mount;
        if (parse_mount(line, &mount)) search_mount(search, &mount);
    }
    free(line);
    fclose(file);
}

// ---- CPU time ----

static sk_limit read_cpu_limit(const search *search, const char *folder, int version) {
    (void)search;
    double quota;
    double period;
    if (version == 1) {
        quota = read_number(folder, "cpu.cfs_quota_us", "", 0);
        period = read_number(folder, "cpu.cfs_period_us", "", 0);
    } else {
        char text[128]; // "quota period", or "max period"
        read_line(folder, "cpu.max", "", text, sizeof text);
        char *rest;
        quota = (double)strtoll(text, &rest, 10);
        period = (double)strtoll(rest, NULL, 10);
    }
    double cpus = period > 0 ? quota / period : 0;
    return (sk_limit){.total = cpus, .free = cpus};
}

sk_limits sk_cpu_limits(const char *root) {
    search search = {.root = root,
                     .controller = "cpu",
                     .read_limit = read_cpu_limit,
                     .machine_id = sk_machine_id()};
    search_groups(&search);
    return search.found;
}

// ---- Memory ----
//
// Only anonymous and shared memory count as used: the kernel frees cached files when it must.

static sk_limit read_memory_limit(const search *search, const char *folder, int version) {
    bool old = version == 1;
    double limit = read_number(folder, old ? "memory.limit_in_bytes" : "memory.max", "", HUGE_VAL);
    if (limit >= UNLIMITED_BYTES) return (sk_limit){0};
    double used = read_number(folder, "memory.stat", old ? "total_rss " : "anon ", 0) +
                  read_number(folder, "memory.stat", old ? "total_shmem " : "shmem ", 0);
    double swap = old ? read_number(folder, "memory.memsw.limit_in_bytes", "", HUGE_VAL) - limit
                      : read_number(folder, "memory.swap.max", "", HUGE_VAL);
    double total = limit + SK_MIN(swap, search->free_swap);
    return (sk_limit){.total = total, .free = SK_MAX(total - used, 0)};
}

static double read_meminfo(const char *root, const char *key) {
    return 1024 * read_number(root, "proc/meminfo", key, 0);
}

sk_limits sk_memory_limits(const char *root) {
    search search = {.root = root,
                     .controller = "memory",
                     .read_limit = read_memory_limit,
                     .free_swap = read_meminfo(root, "SwapFree:"),
                     .machine_id = sk_machine_id()};
    double total = read_meminfo(root, "MemTotal:") + search.free_swap;
    double used = read_meminfo(root, "AnonPages:") + read_meminfo(root, "Shmem:");
    if (total > 0)
        sk_limits_add(&search.found, (sk_limit){search.machine_id, total, SK_MAX(total - used, 0)});
    search_groups(&search);
    return search.found;
}
