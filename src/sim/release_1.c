// What programs that were compiled against the first release's headers call.
#include <skein/sim.h>

typedef struct sim_info_1 {
    const char *model, *summary;
    size_t agents;
    uint64_t seed, step, last_step;
    bool done, averaged;
} sim_info_1;

typedef struct setting_1 {
    const char *name, *meaning;
    double value, min, max;
    bool whole;
    const char *choices;
    char text[48];
} setting_1;

typedef struct reading_1 {
    const char *name, *meaning;
    double value;
    uint64_t samples;
    double mean, variance, moment2, moment4;
} reading_1;

SKEIN_API sim_info_1 sk_sim_describe_1(skein_sim *sim) __asm__("skein_sim_describe");
SKEIN_API setting_1 sk_sim_setting_1(const skein_sim *sim,
                                     size_t index) __asm__("skein_sim_setting");
SKEIN_API reading_1 sk_sim_metric_1(skein_sim *sim, size_t index) __asm__("skein_sim_metric");

sim_info_1 sk_sim_describe_1(skein_sim *sim) {
    sim_info_1 info;
    skein_sim_describe_sized(sim, (skein_sim_info *)&info, sizeof info);
    return info;
}

setting_1 sk_sim_setting_1(const skein_sim *sim, size_t index) {
    setting_1 setting;
    skein_sim_setting_sized(sim, index, (skein_setting *)&setting, sizeof setting);
    return setting;
}

reading_1 sk_sim_metric_1(skein_sim *sim, size_t index) {
    reading_1 reading;
    skein_sim_metric_sized(sim, index, (skein_reading *)&reading, sizeof reading);
    return reading;
}
