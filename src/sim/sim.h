// The inside of a simulation.
#ifndef SK_SIM_H
#define SK_SIM_H

#include "base/arena.h"
#include "input/agent_file.h"
#include "output/frame.h"

#include <skein/model.h>

#include <stdatomic.h>

enum { SK_MAX_SETTINGS = 128, SK_VARIANTS = 4, SK_FORMATS = 5 };

// A model, built for each dimension and precision that it supports. The first is its default.
typedef struct sk_family {
    const skein_model *variants[SK_VARIANTS];
    void *library;
    char path[SK_PATH_SIZE]; // of that library; or the built-in name
} sk_family;

typedef struct sk_setting {
    skein_parameter parameter;
    double value;
    bool given, is_own; // by the user; declared by the model
} sk_setting;

typedef struct sk_species {
    skein_species_desc desc;
    skein_component tag;
    uint64_t first, skipped; // the agents of earlier species, and of this one on earlier ranks
} sk_species;

// One of the model's own columns in files.
typedef struct sk_own_field {
    skein_component component;
    size_t field;
    skein_type type;
} sk_own_field;

// What a run must remember across a checkpoint. It is a resource, so the snapshot holds it.
typedef struct sk_progress {
    uint64_t last_step, burn_in, averaged, record_every;
    sk_mark marks[SK_FORMATS];
} sk_progress;

typedef struct sk_moments {
    skein_tally first, second, fourth;
} sk_moments;

typedef SK_ARRAY(sk_keyed) sk_keys;

typedef struct sk_finder {
    _Alignas(SK_LINE) sk_keys found;
} sk_finder;

struct skein_sim {
    skein_parts parts;
    skein_sim_desc desc; // its strings are the caller's, and last only while it is being made
    sk_family family;
    const skein_model *model;
    sk_setting settings[SK_MAX_SETTINGS];
    size_t setting_count;
    sk_arena memory;
    skein_error refusal;
    bool stepping, failed;
    atomic_bool counted_in_step;
    bool measured; // since the last step
    double readings[SK_MAX_METRICS];

    sk_species species[SKEIN_MAX_SPECIES];
    const char *species_names[SKEIN_MAX_SPECIES];
    size_t species_count;
    sk_own_field own_fields[SK_MAX_SERIES];
    const char *own_names[SK_MAX_SERIES];
    size_t own_count;

    skein_component next_id, progress, moments[SK_MAX_METRICS];
    SK_ARRAY(skein_query *) queries; // two for each component; see sk_agents_query
    skein_tally *tallies;            // SK_TALLIES for each worker
    sk_finder *finders;              // for each worker
    sk_keys keys;

    SK_ARRAY(double) borders; // rank r holds the slab from border r to the next
    sk_bytes luggage;
};

enum { SK_TALLIES = 3 };

static inline const skein_allocator *sk_allocator_of(const skein_sim *sim) {
    return &sim->desc.allocator;
}

static inline sk_progress *sk_progress_of(const skein_sim *sim) {
    return skein_resource(sim->parts.world, sim->progress);
}

// Passes on a status from a call on the world, with its message.
skein_status sk_from_world(skein_sim *sim, skein_status status, skein_error *error);

// catalog.c
skein_status sk_family_open(sk_family *family, const char *name, const skein_model *own,
                            skein_error *error);
void sk_family_close(sk_family *family);

extern const char *const sk_sides[3]; // the parameters for each axis

// settings.c. Reading them picks the variant; the box then follows from them and from any table.
skein_status sk_settings_read(skein_sim *sim, const char *const *texts, size_t count,
                              skein_error *error);
sk_setting *sk_setting_named(skein_sim *sim, const char *name);
skein_status sk_setting_find(skein_sim *sim, const char *name, sk_setting **setting,
                             skein_error *error);
skein_status sk_setting_read(sk_setting *setting, const char *text, skein_error *error);
void sk_settings_apply(skein_sim *sim);

// setup.c: makes the world and has the model set it up; and undoes that.
skein_status sk_set_up(skein_sim *sim, skein_ranks *ranks, skein_error *error);
void sk_tear_down(skein_sim *sim);

// populate.c
skein_status sk_populate(skein_sim *sim, const sk_agents *table, skein_error *error);

// measure.c. The query's terms are the id, the position, the velocity if there is one, and the
// component, which an agent may lack if it is `optional`. It lives as long as the world.
skein_status sk_agents_query(skein_sim *sim, skein_component component, bool optional,
                             skein_query **query);

// Passes on a value that the model computed, and fails all ranks if they differ on it.
double sk_check_shared(skein_sim *sim, const char *name, double value);

// Counts on this rank alone.
size_t sk_count_here(skein_sim *sim, skein_component component);

static inline size_t sk_component_term(const skein_sim *sim) {
    return sim->parts.velocity.id ? 3 : 2;
}

// keys.c. `find` gets all agents, with the simulation as its data, and adds those that it picks to
// sk_keys_for, which has room for its rows or is NULL. The result lasts until the next gathering.
skein_status sk_keys_gather(skein_sim *sim, skein_view_fn *find, const sk_keyed **sorted,
                            size_t *count);
sk_keys *sk_keys_for(skein_sim *sim, const skein_view *view);
void sk_keys_release(skein_sim *sim);

// luggage.c: packing adds to sim->luggage; the others add agents to the simulation's world. Taking
// leaves its error in `from`.
skein_status sk_pack_agent(skein_sim *sim, const skein_world *from, skein_entity agent);
skein_status sk_unpack_agents(skein_sim *sim, const char *bytes, size_t size);
skein_status sk_take_agents(skein_sim *sim, skein_world *from);

// slabs.c
skein_status sk_check_divisible(skein_sim *sim);
skein_status sk_migrate(skein_sim *sim);

// measure.c: measures all metrics into sim->readings; and does that and adds them to the means.
void sk_measure(skein_sim *sim);
void sk_average(skein_sim *sim);

// checkpoint.c: opening reads the header, and fills in the model and the settings.
typedef struct sk_checkpoint {
    const char *path, *model, *settings[SK_MAX_SETTINGS];
    size_t setting_count, snapshots;
    bool from_table;
    FILE *stream;
    struct cJSON *header;
    uint64_t header_hash;
} sk_checkpoint;

skein_status sk_checkpoint_open(sk_checkpoint *checkpoint, const char *path, skein_error *error);
skein_status sk_checkpoint_load(const sk_checkpoint *checkpoint, skein_sim *sim,
                                skein_error *error);
void sk_checkpoint_close(sk_checkpoint *checkpoint);

#endif
