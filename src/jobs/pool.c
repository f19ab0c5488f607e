// Making and ending pools and their threads.
#include "jobs/pool.h"
#include "base/error.h"

#include <signal.h>
#include <unistd.h>

enum { DEFAULT_SPIN_US = 50, SLOTS_SIZE = SK_DEQUE_SLOTS * sizeof(sk_slot) };

// The first CPU is left to the host's thread.
static const skein_cpu *cpu_of(const skein_pool *pool, unsigned seat) {
    const skein_topology *topology = &pool->machine.topology;
    return &topology->cpus[seat < pool->workers ? (seat + 1) % topology->cpu_count : 0];
}

// Among equally near workers each seat starts with its successor, so that thieves spread out.
static void order_victims(const skein_pool *pool, sk_seat *seat) {
    unsigned count = 0;
    for (unsigned distance = 0; distance <= SK_FARTHEST; distance++)
        for (unsigned i = 1; i <= pool->workers; i++) {
            unsigned victim = (seat->index + i) % pool->workers;
            if (sk_cpu_distance(cpu_of(pool, seat->index), cpu_of(pool, victim)) == distance)
                seat->victims[count++] = (uint16_t)victim;
        }
}

static bool make_seats(skein_pool *pool) {
    const skein_allocator *allocator = &pool->desc.allocator;
    pool->seats = sk_new(allocator, (pool->workers + SK_GUEST_SEATS) * sizeof *pool->seats);
    while (pool->seats && pool->seat_count < pool->workers + SK_GUEST_SEATS) {
        sk_seat *seat = &pool->seats[pool->seat_count];
        seat->pool = pool;
        seat->index = pool->seat_count++;
        pthread_mutex_init(&seat->lock, NULL);
        pthread_cond_init(&seat->wakeup, NULL);
        // Left untouched, the slots' pages land on the NUMA node of the thread that fills them.
        seat->deque.slots = allocator->allocate(SLOTS_SIZE, SK_LINE, allocator->data);
        seat->deque.mask = SK_DEQUE_SLOTS - 1;
        seat->victims = sk_new(allocator, pool->workers * sizeof *seat->victims);
        if (!seat->deque.slots || !seat->victims) return false;
        order_victims(pool, seat);
    }
    return pool->seats;
}

static void *work(void *argument) {
    sk_seat *seat = argument;
    skein_pool *pool = seat->pool;
    pthread_setspecific(pool->key, seat);
    if (pool->desc.pin)
        sk_machine_bind(&pool->machine, cpu_of(pool, seat->index), 1);
    else if (pool->desc.fast_cores)
        sk_machine_bind(&pool->machine, pool->machine.topology.cpus,
                        pool->machine.topology.cpu_count);
    while (!atomic_load(&pool->stopping)) {
        sk_seat_work(seat);
        sk_sleep(seat, NULL);
    }
    return NULL;
}

static void start_threads(skein_pool *pool) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return;
    if (pool->desc.stack_size) pthread_attr_setstacksize(&attributes, pool->desc.stack_size);
    // Workers inherit the mask, so signals sent to the process reach the host's threads.
    sigset_t blocked, old;
    sigfillset(&blocked);
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    for (size_t i = 0; i < SK_COUNT(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &old);
    for (sk_seat *seat = pool->seats; pool->started < pool->workers; seat++, pool->started++)
        if (pthread_create(&seat->thread, &attributes, work, seat) != 0) break;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_attr_destroy(&attributes);
}

static void lend_seats(skein_pool *pool) {
    for (; pool->started < pool->workers; pool->started++)
        atomic_init(&pool->seats[pool->started].rest, SK_IDLE);
    atomic_init(&pool->sleepers, pool->workers);
}

skein_status skein_pool_create(const skein_pool_desc *given, skein_pool **made,
                               skein_error *error) {
    *made = NULL;
    skein_pool_desc desc;
    SKEIN_TRY(SK_DESC_READ(desc, given, error));
    if (desc.threads > SKEIN_MAX_THREADS)
        return sk_fail(error, SKEIN_LIMIT, "a pool has at most %d threads, not %u",
                       SKEIN_MAX_THREADS, desc.threads);
    desc.allocator = sk_allocator_or_default(desc.allocator);
    skein_pool *pool = sk_new(&desc.allocator, sizeof *pool);
    if (!pool) return sk_no_memory(error, "a pool");
    if (pthread_key_create(&pool->key, NULL) != 0) {
        sk_delete(&desc.allocator, pool, sizeof *pool);
        return sk_fail(error, SKEIN_LIMIT, "too many pools: the system has no thread key left");
    }
    pool->desc = desc;
    pool->process = getpid();
    pool->spin_ns = 1000 * (uint64_t)(desc.spin_us ? SK_MAX(desc.spin_us, 0) : DEFAULT_SPIN_US);
    atomic_init(&pool->owners, 1);
    pthread_mutex_init(&pool->inbox_lock, NULL);
    bool ready = sk_machine_load(&pool->machine, &desc.allocator, desc.fast_cores, desc.seating);
    if (ready) {
        unsigned cpus = pool->machine.topology.default_threads;
        pool->workers = (desc.threads ? desc.threads : SK_MIN(cpus, SKEIN_MAX_THREADS)) - 1;
        pool->crowded = pool->workers >= cpus;
        ready = make_seats(pool);
    }
    if (!ready) {
        sk_pool_release(pool);
        return sk_no_memory(error, "a pool");
    }
    if (desc.submit)
        lend_seats(pool);
    else
        start_threads(pool);
    *made = pool;
    return SKEIN_OK;
}

void sk_pool_release(skein_pool *pool) {
    // Sequentially consistent: the last owner sees all that the others did.
    if (atomic_fetch_sub(&pool->owners, 1) != 1) return;
    skein_allocator allocator = pool->desc.allocator;
    bool forked = getpid() != pool->process; // its locks may count waiters that do not exist here
    for (unsigned i = 0; i < pool->seat_count; i++) {
        sk_seat *seat = &pool->seats[i];
        if (!forked) pthread_cond_destroy(&seat->wakeup);
        if (!forked) pthread_mutex_destroy(&seat->lock);
        sk_delete(&allocator, seat->deque.slots, SLOTS_SIZE);
        sk_delete(&allocator, seat->victims, pool->workers * sizeof *seat->victims);
    }
    sk_delete(&allocator, pool->seats, (pool->workers + SK_GUEST_SEATS) * sizeof *pool->seats);
    sk_machine_unload(&pool->machine, &allocator);
    if (!forked) pthread_mutex_destroy(&pool->inbox_lock);
    pthread_key_delete(pool->key);
    sk_delete(&allocator, pool, sizeof *pool);
}

void skein_pool_destroy(skein_pool *pool) {
    if (!pool) return;
    atomic_store(&pool->stopping, true); // a reason to stay up, in the order of sleep.c
    if (!pool->desc.submit && getpid() == pool->process) {
        for (unsigned i = 0; i < pool->started; i++) sk_wake(&pool->seats[i], SK_IDLE);
        for (unsigned i = 0; i < pool->started; i++) pthread_join(pool->seats[i].thread, NULL);
    }
    sk_pool_release(pool);
}

void skein_pool_pin_caller(const skein_pool *pool) {
    if (pool) sk_machine_bind(&pool->machine, cpu_of(pool, pool->workers), 1);
}

unsigned skein_pool_threads(const skein_pool *pool) {
    return pool ? pool->started + 1 : 1;
}

unsigned skein_pool_seats(const skein_pool *pool) {
    return pool ? pool->seat_count : 1;
}

uint64_t skein_pool_count(const skein_pool *pool, skein_counter counter) {
    uint64_t sum = 0;
    for (unsigned i = 0; pool && (unsigned)counter < SK_COUNTERS && i < pool->seat_count; i++)
        sum += SK_PEEK(pool->seats[i].counters[counter]);
    return sum;
}

const skein_topology *skein_pool_topology(const skein_pool *pool) {
    return &pool->machine.topology;
}

static void *allocate_near(size_t size, size_t alignment, void *data) {
    const skein_pool *pool = data;
    void *block = pool->desc.allocator.allocate(size, alignment, pool->desc.allocator.data);
    if (block && size >= SK_HUGE_PAGE)
        sk_machine_place(&pool->machine, skein_pool_threads(pool), block, size);
    return block;
}

static void release_near(void *block, size_t size, size_t alignment, void *data) {
    const skein_pool *pool = data;
    pool->desc.allocator.release(block, size, alignment, pool->desc.allocator.data);
}

skein_allocator skein_pool_allocator(skein_pool *pool) {
    return pool ? (skein_allocator){allocate_near, release_near, pool} : skein_default_allocator();
}
