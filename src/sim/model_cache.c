// The cache of compiled models. It has two kinds of file:
//
// KEY.so is named after a hash of the preprocessed source, the flags, the compiler and Skein's
// version. It is compiled from exactly the text that was hashed, and ends with its own checksum.
//
// KEY.files spares a later call the preprocessor. It is named after the source's path, and lists
// the library and a hash of each file that went into it.
//
// Both are made in a private folder and renamed into the cache, so no reader sees part of one. The
// lock only keeps a thousand jobs that start together from all compiling.
#include "sim/model_cache.h"
#include "base/hash.h"
#include "output/lock.h"
#include "sim/compiler.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FOLDER_SIZE = SK_PATH_SIZE - 64, HEX_DIGITS = 16 };

typedef struct path {
    char text[SK_PATH_SIZE];
} path;

typedef struct build {
    const char *source;
    const char *const *defines;
    const skein_allocator *allocator;
    sk_compiler compiler;
    path cache;
    uint64_t request; // the key of the list of files
    uint64_t content; // the key of the library
    uint64_t code_hash;

    // While compiling.
    path work;               // the private folder
    struct timespec began;   // by the file system's clock
    SK_ARRAY(uint64_t) seen; // hashes of the names of the files that are listed
    bool list_is_unreliable; // a file could not be read, or changed meanwhile
} build;

// ---- Paths and hashes ----

static path path_in(const path *folder, const char *name) {
    path path;
    snprintf(path.text, sizeof path.text, "%.*s/%.40s", MAX_FOLDER_SIZE + 20, folder->text, name);
    return path;
}

static path entry_of(const build *build, uint64_t key, const char *ending) {
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64 "%s", key, ending);
    return path_in(&build->cache, name);
}

// Hashes the next `size` bytes, or fewer if the stream ends.
static uint64_t hash_stream(FILE *stream, uint64_t size) {
    sk_hasher hasher = sk_hasher_start(0);
    while (size > 0) {
        char bytes[BUFSIZ];
        size_t count = fread(bytes, 1, SK_MIN(size, sizeof bytes), stream);
        if (count == 0) break;
        sk_hasher_add(&hasher, bytes, count);
        size -= count;
    }
    return sk_hasher_finish(&hasher);
}

static bool hash_file(const char *name, uint64_t *hash) {
    FILE *stream = fopen(name, "re");
    if (!stream) return false;
    *hash = hash_stream(stream, UINT64_MAX);
    fclose(stream);
    return true;
}

// All that decides which files the preprocessor reads, and what it makes of them.
static uint64_t hash_request(const build *build) {
    uint64_t hash = sk_hash_text(build->source, build->compiler.identity);
    hash = sk_hash_text(build->compiler.headers, hash);
    hash = sk_hash_text(getenv("CPATH"), hash);
    hash = sk_hash_text(getenv("C_INCLUDE_PATH"), hash);
    for (const char *const *define = build->defines; *define; define++)
        hash = sk_hash_text(*define, hash);
    return hash;
}

// ---- The folder ----

static skein_status cannot_use_cache(const build *build, skein_error *error) {
    return sk_fail(error, SKEIN_IO,
                   "cannot write to the cache %.300s: %s; name another folder in the environment "
                   "variable SKEIN_CACHE",
                   build->cache.text, strerror(errno));
}

static skein_status find_cache(build *build, skein_error *error) {
    static const char *const places[][2] = {
        {"SKEIN_CACHE", ""}, {"XDG_CACHE_HOME", "/skein"}, {"HOME", "/.cache/skein"}};
    for (size_t i = 0; i < SK_COUNT(places); i++) {
        const char *base = getenv(places[i][0]);
        if (!base || !*base) continue;
        const char *start = *base == '/' ? "" : "./"; // so that no path looks like an option
        int size = snprintf(build->cache.text, SK_PATH_SIZE, "%s%s%s", start, base, places[i][1]);
        if (size < MAX_FOLDER_SIZE) return SKEIN_OK;
        return sk_fail(error, SKEIN_LIMIT, "%s is too long", places[i][0]);
    }
    return sk_fail(error, SKEIN_INVALID,
                   "HOME is not set, so name a folder for compiled models in the environment "
                   "variable SKEIN_CACHE");
}

// Only its owner may add to a new cache, as its libraries are run.
static bool create_with_parents(path folder) {
    for (char *slash = strchr(folder.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(folder.text, 0700); // a failure shows when the cache itself cannot be made
        *slash = '/';
    }
    return mkdir(folder.text, 0700) == 0 || errno == EEXIST;
}

// ---- Looking up ----

static bool has_library(const build *build) {
    FILE *stream = fopen(entry_of(build, build->content, ".so").text, "re");
    if (!stream) return false;
    struct stat file;
    uint64_t checksum;
    bool is_whole = fstat(fileno(stream), &file) == 0 && file.st_size > (off_t)sizeof checksum;
    if (is_whole) {
        uint64_t hash = hash_stream(stream, (uint64_t)file.st_size - sizeof checksum);
        is_whole = fread(&checksum, sizeof checksum, 1, stream) == 1 && checksum == hash;
    }
    fclose(stream);
    return is_whole;
}

// A line of the list is a hash and a file's name. The last is "= ", the library's key and the
// code's hash.
static bool read_list(build *build, FILE *list) {
    char line[SK_PATH_SIZE + 2 * HEX_DIGITS];
    while (fgets(line, sizeof line, list)) {
        char *end = strchr(line, '\n');
        if (!end || end - line < HEX_DIGITS + 2) return false;
        *end = 0;
        if (*line == '=') {
            build->content = strtoull(line + 1, &end, 16);
            build->code_hash = strtoull(end, NULL, 16);
            return true;
        }
        uint64_t hash;
        if (!hash_file(line + HEX_DIGITS + 1, &hash) || hash != strtoull(line, NULL, 16))
            return false;
    }
    return false;
}

static bool is_up_to_date(build *build) {
    FILE *list = fopen(entry_of(build, build->request, ".files").text, "re");
    if (!list) return false;
    bool is_current = read_list(build, list);
    fclose(list);
    return is_current && has_library(build);
}

// ---- Reading the preprocessor's output ----

// A line such as `# 12 "my.h" 1 3` tells where the next lines come from.
static bool is_line_marker(const char *line) {
    return line[0] == '#' && line[1] == ' ' && isdigit((unsigned char)line[2]) && strchr(line, '"');
}

// Takes the name out of a line marker, and undoes its escapes.
static path marked_file(const char *marker) {
    path name = {{0}};
    const char *from = strchr(marker, '"') + 1;
    for (size_t size = 0; *from && *from != '"' && size + 1 < sizeof name.text; size++) {
        bool is_escape = from[0] == '\\' && from[1];
        if (is_escape && strspn(from + 1, "01234567") >= 3) {
            name.text[size] = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            name.text[size] = from[is_escape];
            from += 1 + is_escape;
        }
    }
    return name;
}

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

// A file that changed after the work began may not be what the preprocessor read.
static void list_file(build *build, const char *name, FILE *list) {
    bool is_no_file = *name == '<' || sk_has_ending(name, "/"); // <built-in>; the current folder
    if (is_no_file) return;
    uint64_t name_hash = sk_hash_text(name, 0);
    SK_EACH (const uint64_t, seen, build->seen)
        if (*seen == name_hash) return;
    uint64_t hash = 0;
    struct stat file;
    bool is_reliable = sk_push(build->allocator, build->seen, name_hash) &&
                       hash_file(name, &hash) && stat(name, &file) == 0 &&
                       is_before(file.st_ctim, build->began);
    build->list_is_unreliable |= !is_reliable;
    fprintf(list, "%016" PRIx64 " %s\n", hash, name);
}

// Sets both hashes, which leave out paths and blank lines, and writes the list.
static void scan_preprocessed(build *build, FILE *preprocessed, FILE *list) {
    build->content = build->compiler.identity;
    build->code_hash = build->compiler.flags_hash;
    list_file(build, build->source, list);
    path skein_headers;
    snprintf(skein_headers.text, SK_PATH_SIZE, "%.*s/skein/", MAX_FOLDER_SIZE,
             build->compiler.headers);
    bool is_users = true;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, preprocessed) >= 0) {
        if (is_line_marker(line)) {
            path name = marked_file(line);
            bool is_systems = strchr(strrchr(line, '"'), '3');
            is_users = !is_systems &&
                       strncmp(name.text, skein_headers.text, strlen(skein_headers.text)) != 0;
            list_file(build, name.text, list);
        } else if (line[strspn(line, " \t\n")]) {
            build->content = sk_hash_text(line, build->content);
            if (is_users) build->code_hash = sk_hash_text(line, build->code_hash);
        }
    }
    free(line);
    fprintf(list, "= %016" PRIx64 " %016" PRIx64 "\n", build->content, build->code_hash);
}

// ---- Compiling ----

enum { PREPROCESSED, LIBRARY, LIST, LOG, WORK_FILES };

static path work_file(const build *build, size_t which) {
    static const char *const names[WORK_FILES] = {"model.i", "model.so", "model.files", "log"};
    return path_in(&build->work, names[which]);
}

static bool close_written(FILE *stream) {
    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}

static bool write_list(build *build) {
    FILE *preprocessed = fopen(work_file(build, PREPROCESSED).text, "re");
    if (!preprocessed) return false;
    FILE *list = fopen(work_file(build, LIST).text, "we");
    if (list) scan_preprocessed(build, preprocessed, list);
    bool was_read = feof(preprocessed);
    fclose(preprocessed);
    return list && close_written(list) && was_read;
}

static bool publish_library(const build *build) {
    path library = work_file(build, LIBRARY);
    uint64_t checksum;
    if (!hash_file(library.text, &checksum)) return false;
    FILE *stream = fopen(library.text, "ae");
    if (!stream) return false;
    fwrite(&checksum, sizeof checksum, 1, stream);
    return close_written(stream) &&
           rename(library.text, entry_of(build, build->content, ".so").text) == 0;
}

static skein_status fill_cache(build *build, skein_error *error) {
    struct stat folder;
    if (stat(build->work.text, &folder) != 0) return cannot_use_cache(build, error);
    build->began = folder.st_ctim;
    path preprocessed = work_file(build, PREPROCESSED);
    path log = work_file(build, LOG);
    SKEIN_TRY(sk_preprocess(&build->compiler, build->source, build->defines, preprocessed.text,
                            log.text, error));
    if (!write_list(build)) return cannot_use_cache(build, error);
    if (!has_library(build)) {
        SKEIN_TRY(sk_compile(&build->compiler, preprocessed.text, work_file(build, LIBRARY).text,
                             log.text, error));
        if (!publish_library(build)) return cannot_use_cache(build, error);
    }
    if (build->list_is_unreliable) return SKEIN_OK;
    if (rename(work_file(build, LIST).text, entry_of(build, build->request, ".files").text) != 0)
        return cannot_use_cache(build, error);
    return SKEIN_OK;
}

static skein_status fill_cache_in_private(build *build, skein_error *error) {
    build->work = path_in(&build->cache, "work-XXXXXX");
    if (!mkdtemp(build->work.text)) return cannot_use_cache(build, error);
    skein_status status = fill_cache(build, error);
    for (size_t i = 0; i < WORK_FILES; i++) unlink(work_file(build, i).text);
    rmdir(build->work.text);
    return status;
}

static skein_status update_cache(build *build, skein_error *error) {
    SKEIN_TRY(sk_compiler_find(&build->compiler, build->compiler.notifier, error));
    SKEIN_TRY(find_cache(build, error));
    build->request = hash_request(build);
    if (is_up_to_date(build)) return SKEIN_OK;

    if (!create_with_parents(build->cache)) return cannot_use_cache(build, error);
    path lock_file = entry_of(build, build->request, ".lock");
    int lock = open(lock_file.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) return cannot_use_cache(build, error);
    sk_lock_wait(lock, SK_LOCK_TURN);
    skein_status status = is_up_to_date(build) ? SKEIN_OK : fill_cache_in_private(build, error);
    close(lock);
    return status;
}

skein_status sk_model_compile(const char *source, const char *const *defines,
                              const skein_allocator *allocator, sk_notifier notifier,
                              sk_compiled_model *model, skein_error *error) {
    build *build = sk_new(allocator, sizeof *build);
    if (!build) return sk_no_memory(error, "compiling a model");
    build->source = source;
    build->defines = defines;
    build->allocator = allocator;
    build->compiler.notifier = notifier;
    skein_status status = update_cache(build, error);
    if (status == SKEIN_OK) {
        memcpy(model->library, entry_of(build, build->content, ".so").text, SK_PATH_SIZE);
        model->code_hash = build->code_hash;
    } else {
        sk_error_prefix(error, "cannot compile %.100s: ", strrchr(source, '/') + 1);
    }
    sk_release(allocator, build->seen);
    sk_delete(allocator, build, sizeof *build);
    return status;
}
