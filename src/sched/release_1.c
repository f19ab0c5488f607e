// A symbol that programs built against release 0.1 call. Its struct must never change.
#include <skein/sched.h>

typedef struct system_info_1 {
    const char *name;
    uint64_t runs, dropped_commands;
    double seconds;
} system_info_1;

SKEIN_API system_info_1 sk_system_describe_1(const skein_schedule *schedule,
                                             size_t index) __asm__("skein_system_describe");

system_info_1 sk_system_describe_1(const skein_schedule *schedule, size_t index) {
    skein_system_info info = skein_system_describe(schedule, index);
    return (system_info_1){info.name, info.runs, info.dropped_commands, info.seconds};
}
