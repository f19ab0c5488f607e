// The pool of a run or a sweep, and the command's own thread in it.
#include "command.h"

// Options that bind threads must not do nothing, or the wrong thing, in silence.
static void warn_about_binding(const request *request, const skein_topology *topology) {
    const char *option = request->pool.pin ? "--pin" : "--fast-cores";
    if (!topology->can_bind)
        say(request,
            "warning: %s binds no thread: Skein was built without hwloc, or HWLOC_XMLFILE or "
            "HWLOC_SYNTHETIC describes another machine",
            option);
    else if (request->pool.pin && request->masks_overlap)
        say(request, "warning: some ranks' CPUs overlap in part, so --pin may put two threads on "
                     "one: give ranks the same CPUs, or separate ones");
}

skein_status start_pool(request *request, skein_error *error) {
    SKEIN_TRY(skein_pool_create(&request->pool, &request->sim.pool, error));
    if (!request->pool.pin && !request->pool.fast_cores) return SKEIN_OK;
    warn_about_binding(request, skein_pool_topology(request->sim.pool));
    skein_pool_pin_caller(request->sim.pool);
    return SKEIN_OK;
}

void explain_no_memory(const request *request, skein_error *error) {
    if (!request->sim.pool) return;
    uint64_t bytes = skein_pool_topology(request->sim.pool)->memory_bytes;
    if (bytes == 0) return;
    size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof error->message - length,
             "; the machine or the job allows %.0f MB: ask for more, or make the run smaller",
             (double)bytes / 1e6);
}
