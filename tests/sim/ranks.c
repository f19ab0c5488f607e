// Ranks as threads of one process, over a transport that can be made to fail.
#include "support/fixture.h"

#include <skein/sweep.h>

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_RANKS = 7, MAX_LETTERS = 64 };

// ---- The transport ----

typedef struct letter {
    unsigned from;
    skein_parcel parcel; // a copy
} letter;

typedef struct process {
    skein_ranks ranks;
    skein_parcel out[MAX_RANKS], in[MAX_RANKS];
    letter mailbox[MAX_LETTERS];
    size_t posted, taken;
    skein_status status;
    skein_error error;
    uint64_t hash;
    long bytes_read;
} process;

static process processes[MAX_RANKS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static size_t calls, fail_at; // all callbacks fail from that call on, counted from 1; 0 for never
static unsigned arrivals;     // at all barriers so far

static bool is_broken(void) {
    return fail_at && calls >= fail_at;
}

static void enter(const skein_ranks *ranks) {
    if (ranks->failure.status) abort(); // the engine promises not to call again
    pthread_mutex_lock(&lock);
    calls++;
    pthread_cond_broadcast(&changed);
}

static void leave(skein_ranks *ranks) {
    if (is_broken()) ranks->failure = (skein_error){SKEIN_IO, "the cable is cut"};
    pthread_mutex_unlock(&lock);
}

static void barrier(unsigned count) {
    unsigned all_here = (arrivals / count + 1) * count;
    arrivals++;
    pthread_cond_broadcast(&changed);
    while (arrivals < all_here && !is_broken()) pthread_cond_wait(&changed, &lock);
}

static skein_parcel copy_of(skein_parcel parcel) {
    void *bytes = malloc(parcel.size + 1);
    if (parcel.size) memcpy(bytes, parcel.bytes, parcel.size);
    return (skein_parcel){bytes, parcel.size, parcel.alarm};
}

static void exchange(skein_ranks *ranks) {
    enter(ranks);
    barrier(ranks->count);
    for (unsigned i = 0; i < ranks->count; i++) {
        free((void *)ranks->in[i].bytes);
        ranks->in[i] = is_broken() ? (skein_parcel){0} : copy_of(processes[i].out[ranks->rank]);
    }
    barrier(ranks->count);
    leave(ranks);
}

static void post(skein_ranks *ranks, unsigned to, skein_parcel parcel) {
    enter(ranks);
    if (processes[to].posted == MAX_LETTERS) abort();
    processes[to].mailbox[processes[to].posted++] = (letter){ranks->rank, copy_of(parcel)};
    leave(ranks);
}

static skein_parcel take(skein_ranks *ranks, unsigned *from) {
    process *own = &processes[ranks->rank];
    enter(ranks);
    while (own->taken == own->posted && !is_broken()) pthread_cond_wait(&changed, &lock);
    letter letter = is_broken() ? (struct letter){0} : own->mailbox[own->taken++];
    leave(ranks);
    *from = letter.from;
    return letter.parcel;
}

static void run_ranks(unsigned count, void *work(void *process)) {
    pthread_t threads[MAX_RANKS];
    calls = arrivals = 0;
    for (unsigned i = 0; i < count; i++) {
        process *own = &processes[i];
        *own = (process){{sizeof(skein_ranks), i, count, own->out, own->in, exchange, post, take}};
    }
    for (unsigned i = 0; i < count; i++)
        CHECK(!pthread_create(&threads[i], NULL, work, &processes[i]));
    for (unsigned i = 0; i < count; i++) pthread_join(threads[i], NULL);
    for (process *own = processes; own < processes + count; own++) {
        for (unsigned i = 0; i < count; i++) free((void *)own->in[i].bytes);
        for (size_t i = 0; i < own->posted; i++) free((void *)own->mailbox[i].parcel.bytes);
    }
}

// ---- What the ranks do ----

static char folder[] = "/tmp/skein-ranks-XXXXXX";
static const char *settings[1];
static const char *source; // the checkpoint to resume, or NULL to begin
static const char *target; // the checkpoint to write
static uint64_t last_step;

static void enter_folder(void) {
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
}

// -1 where the system does not say.
static long bytes_read_by_thread(void) {
    long bytes = -1;
    FILE *file = fopen("/proc/thread-self/io", "r");
    if (file && fscanf(file, "rchar: %ld", &bytes) != 1) bytes = -1;
    if (file) fclose(file);
    return bytes;
}

static void *simulate(void *data) {
    process *own = data;
    skein_sim *sim;
    skein_run_result result;
    own->status = skein_sim_create(SKEIN_DESC(sim, .model = "sir", .settings = settings,
                                              .setting_count = !source, .checkpoint = source,
                                              .ranks = &own->ranks, .allocator = counting()),
                                   &sim, &own->error);
    own->bytes_read = bytes_read_by_thread();
    if (own->status == SKEIN_OK)
        own->status = skein_sim_run(
            sim, SKEIN_DESC(run, .last_step = last_step, .checkpoint = target, .out = {"out.csv"}),
            &result, &own->error);
    if (own->status == SKEIN_OK) own->status = skein_sim_hash(sim, &own->hash, &own->error);
    skein_sim_destroy(sim);
    return NULL;
}

static void *sweep(void *data) {
    process *own = data;
    skein_sweep_result result;
    const skein_sim_desc *sim =
        SKEIN_DESC(sim, .model = "sir", .settings = settings, .setting_count = 1,
                   .ranks = &own->ranks, .allocator = counting());
    own->status = skein_sweep(
        SKEIN_DESC(sweep, .sim = sim, .replicates = 9, .last_step = 2, .out = "table.csv"), &result,
        &own->error);
    return NULL;
}

static uint64_t run_to(uint64_t step, unsigned ranks, const char *from, const char *to) {
    last_step = step;
    source = from;
    target = to;
    run_ranks(ranks, simulate);
    for (unsigned i = 0; i < ranks; i++)
        cr_assert(processes[i].status == SKEIN_OK, "%s", processes[i].error.message);
    return processes[0].hash;
}

static void remove_files(void) {
    char command[64];
    snprintf(command, sizeof command, "rm -r %s", folder);
    CHECK(system(command) == 0);
}

// ---- Tests ----

TEST(ranks, a_checkpoint_passes_between_any_two_counts) {
    enter_folder();
    settings[0] = "agents=5000";
    uint64_t unbroken = run_to(4, 1, NULL, NULL);
    for (unsigned writers = 1; writers <= MAX_RANKS; writers += writers < 3 ? 1 : 2) {
        run_to(2, writers, NULL, "c");
        for (unsigned readers = 1; readers <= MAX_RANKS; readers++)
            CHECK(run_to(4, readers, "c", NULL) == unbroken);
    }
    remove_files();
}

TEST(ranks, each_reads_only_its_part_of_a_checkpoint) {
    bytes_read_by_thread(); // which reads some itself
    if (bytes_read_by_thread() <= 0)
        cr_skip_test("the system does not count the bytes that a thread reads");
    enter_folder();
    settings[0] = "agents=100000";
    run_to(1, 4, NULL, "c");
    struct stat file;
    CHECK(stat("c", &file) == 0);
    const double quarters[] = {[2] = 2, [4] = 1, [7] = 1};
    for (unsigned readers = 2; readers <= MAX_RANKS; readers++) {
        if (quarters[readers] == 0) continue;
        run_to(1, readers, "c", NULL);
        for (unsigned i = 0; i < readers; i++) {
            double read = 4.0 * (double)processes[i].bytes_read / (double)file.st_size;
            cr_assert(read > quarters[readers] - 0.5 && read < quarters[readers] + 0.5, "%g", read);
        }
    }
    remove_files();
}

TEST(ranks, damage_that_one_rank_meets_fails_all) {
    enter_folder();
    settings[0] = "agents=60";
    run_to(1, 3, NULL, "c");
    char bytes[1 << 14] = {0};
    FILE *file = fopen("c", "r");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    CHECK(fclose(file) == 0 && size < sizeof bytes);
    source = "bent";
    for (size_t place = 0; place <= size; place += place + 7 < size ? 7 : 1)
        for (int cut = 0; cut < 2; cut++) {
            bytes[place] ^= 1;
            file = fopen("bent", "w");
            fwrite(bytes, 1, place == size ? size + 1 : cut ? place : size, file);
            fclose(file);
            bytes[place] ^= 1;
            run_ranks(3, simulate);
            for (unsigned i = 0; i < 3; i++) CHECK(processes[i].status == SKEIN_DAMAGED);
        }
    remove_files();
}

// Makes each of the transport's calls in turn the first that fails.
static void fail_each_call(void *work(void *), void after_each(void), size_t least_calls) {
    for (size_t first = 1;; first++) {
        fail_at = first;
        run_ranks(3, work);
        bool failed = is_broken();
        fail_at = 0;
        for (unsigned i = 0; i < 3; i++) {
            CHECK(processes[i].status == processes[i].ranks.failure.status);
            if (processes[i].status) CONTAINS(processes[i].error.message, "the cable is cut");
        }
        after_each();
        if (failed) continue;
        CHECK(first > least_calls && processes[0].status == SKEIN_OK);
        return;
    }
}

static uint64_t right_hash;

// The checkpoint is the old one or the new one, and whole.
static void check_the_checkpoint(void) {
    CHECK(run_to(2, 1, "new", NULL) == right_hash);
    source = "old";
    target = "new";
}

TEST(ranks, a_failing_transport_ends_a_run_with_its_error) {
    enter_folder();
    settings[0] = "agents=200";
    right_hash = run_to(2, 1, NULL, "new");
    run_to(1, 3, NULL, "old");
    check_the_checkpoint();
    fail_each_call(simulate, check_the_checkpoint, 100);
    remove_files();
}

static void forget_the_sweep(void) {
    remove("table.csv");
    remove("table.csv.runs/1-of-1.journal");
    remove("table.csv.runs/0-of-1.journal");
}

TEST(ranks, a_failing_transport_ends_a_sweep_with_its_error) {
    enter_folder();
    settings[0] = "agents=50";
    fail_each_call(sweep, forget_the_sweep, 12);
    remove_files();
}
