// What a callback can ask of its view, besides commands.
#include "ecs/world.h"

skein_view sk_view_start(skein_world *world, sk_context *context, void *data) {
    sk_clock clock = world->store.clock;
    return (skein_view){.data = data,
                        .world = world,
                        .simd = world->simd,
                        .seed = world->store.seed,
                        .step = clock.step,
                        .time = sk_time_of(clock),
                        .dt = clock.dt,
                        .context = context};
}

// Keeps the failure that comes first in serial order.
SKEIN_PRINTF(3, 0)
static void fail(const skein_view *view, skein_status status, const char *format,
                 va_list arguments) {
    sk_context *context = view->context;
    uint64_t at = sk_view_order(view);
    if (context->error.status != SKEIN_OK && context->failed_at <= at) return;
    context->failed_at = at;
    sk_error_vset(&context->error, status, format, arguments);
}

void sk_view_fail(const skein_view *view, skein_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(view, status, format, arguments);
    va_end(arguments);
}

void skein_fail(const skein_view *view, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(view, SKEIN_FAILED, format, arguments);
    va_end(arguments);
}

void *skein_scratch(const skein_view *view, size_t size) {
    void *memory = sk_arena_take(&view->world->allocator, &view->context->scratch, size, SK_LINE);
    if (!memory)
        sk_view_fail(view, SKEIN_NO_MEMORY, "out of memory for %zu bytes of scratch", size);
    return memory;
}
