// A whole epidemic among a million agents of degree 10: Skein on two threads, against a plain
// serial loop over the same network. Neither's time includes making the network or its adjacency.
#include "contagion_plain.h"
#include "race.h"

#include <skein/model.h>

enum { AGENTS = 1000000, DEGREE = 10, INFECTED = 10, ROUNDS = 3 };

typedef struct trial {
    double transmission, gamma;
    skein_pool *pool;
    adjacency network;
    double shares[2]; // that have been ill, with Skein and plainly
} trial;

static int id_of(const skein_parts *parts, skein_entity agent) {
    return (int)*(const uint64_t *)skein_peek(parts->world, agent, parts->id, 0);
}

static adjacency copy_network(const skein_parts *parts) {
    adjacency network = {AGENTS, calloc(AGENTS + 1, sizeof(int)),
                         malloc(sizeof(int) * AGENTS * DEGREE)};
    must(network.starts && network.neighbors ? SKEIN_OK : SKEIN_NO_MEMORY);
    for (int agent = 0; agent < AGENTS; agent++) network.starts[agent + 1] = agent * DEGREE;
    skein_links links = {.kind = skein_component_find(parts->world, "Contact")};
    while (skein_links_next(parts->world, &links)) {
        int source = id_of(parts, links.source);
        int target = id_of(parts, links.target);
        network.neighbors[network.starts[source + 1]++] = target;
        network.neighbors[network.starts[target + 1]++] = source;
    }
    return network;
}

static double run_skein(void *data) {
    trial *trial = data;
    char transmission[40], gamma[40];
    snprintf(transmission, sizeof transmission, "transmission=%g", trial->transmission);
    snprintf(gamma, sizeof gamma, "gamma=%g", trial->gamma);
    const char *settings[] = {"agents=1000000", "degree=10", "infected=10", transmission, gamma};
    skein_sim *sim;
    must(skein_sim_create(SKEIN_DESC(sim, .model = "contagion", .seed = 1, .pool = trial->pool,
                                     .settings = settings, .setting_count = 5),
                          &sim, NULL));
    if (!trial->network.agents) trial->network = copy_network(skein_sim_parts(sim));
    must(skein_sim_step(sim, NULL)); // it lays out the adjacency
    double began = now_ns();
    while (!skein_sim_describe(sim).done) must(skein_sim_step(sim, NULL));
    double time = now_ns() - began;
    double steps = (double)skein_sim_describe(sim).step;
    trial->shares[0] = skein_sim_metric(sim, 2).value / AGENTS;
    skein_sim_destroy(sim);
    return time * steps / (steps - 1) / AGENTS;
}

static double run_plain(void *data) {
    trial *trial = data;
    double began = now_ns();
    int recovered = spread_plainly(&trial->network, INFECTED, trial->transmission, trial->gamma, 1);
    trial->shares[1] = (double)recovered / AGENTS;
    return (now_ns() - began) / AGENTS;
}

int main(void) {
    trial trial = {.transmission = 0.1, .gamma = 0.2};
    must(skein_pool_create(SKEIN_DESC(pool, .threads = 2), &trial.pool, NULL));
    race(
        "a whole epidemic, for each agent",
        (contender[]){{"Skein, two threads", run_skein, &trial}, {"plain loop", run_plain, &trial}},
        2, ROUNDS);
    printf("  final shares: %.4f and %.4f\n", trial.shares[0], trial.shares[1]);
    must(fabs(trial.shares[0] - trial.shares[1]) < 0.002 ? SKEIN_OK : SKEIN_FAILED);
    free(trial.network.starts);
    free(trial.network.neighbors);
    skein_pool_destroy(trial.pool);
}
