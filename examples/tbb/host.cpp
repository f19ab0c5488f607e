// A C++ program that lends Skein its own oneTBB threads and allocator. It prints the hash that
// `skein run boids --agents 20000` prints.
//     cmake -B build && cmake --build build && build/host
#include <skein/sim.h>

#include <tbb/scalable_allocator.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <memory>

namespace {

struct Host {
    tbb::task_arena arena{4};
    std::atomic<size_t> blocks{0}, tasks{0};
};

void *allocate(size_t size, size_t alignment, void *host) {
    static_cast<Host *>(host)->blocks++;
    return scalable_aligned_malloc(size, alignment);
}

void release(void *block, size_t, size_t, void *) {
    scalable_aligned_free(block);
}

void submit(void (*task)(void *), void *argument, void *data) {
    auto *host = static_cast<Host *>(data);
    host->tasks++;
    host->arena.enqueue([=] { task(argument); });
}

skein_status simulate(Host &host, uint64_t *hash, skein_error *error) {
    skein_pool_desc threads{};
    threads.size = sizeof threads;
    threads.threads = 4;
    threads.allocator = {allocate, release, &host};
    threads.submit = submit;
    threads.data = &host;
    skein_pool *pool;
    SKEIN_TRY(skein_pool_create(&threads, &pool, error));
    const std::unique_ptr<skein_pool, decltype(&skein_pool_destroy)> own_pool(pool,
                                                                              skein_pool_destroy);

    const char *settings[] = {"agents=20000"};
    skein_sim_desc model{};
    model.size = sizeof model;
    model.model = "boids";
    model.settings = settings;
    model.setting_count = 1;
    model.seed = 1;
    model.pool = pool;
    skein_sim *sim;
    SKEIN_TRY(skein_sim_create(&model, &sim, error));
    const std::unique_ptr<skein_sim, decltype(&skein_sim_destroy)> own_sim(sim, skein_sim_destroy);

    for (int step = 0; step < 100; step++) SKEIN_TRY(skein_sim_step(sim, error));
    return skein_sim_hash(sim, hash, error);
}

} // namespace

int main() {
    Host host;
    uint64_t hash;
    skein_error error;
    if (simulate(host, &hash, &error) != SKEIN_OK) {
        std::fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    std::printf("hash %016" PRIx64 ", with %zu tasks and %zu blocks from oneTBB\n", hash,
                host.tasks.load(), host.blocks.load());
}
