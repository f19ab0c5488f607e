// Quotas from made-up control groups, and machines that hwloc makes up.
#define _GNU_SOURCE
#include "jobs/topology.h"
#include "base/platform.h"
#include "support/fixture.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void put_file(const char *root, const char *name, const char *content) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = 0;
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

TEST(topology, the_default_honours_the_quota) {
    if (!HAS_LINUX) cr_skip_test("control groups are Linux's");
    char root[] = "/tmp/skein-quota-XXXXXX";
    CHECK(mkdtemp(root) && sk_default_threads(64, sk_cpu_quota(root)) == 64);
    put_file(root, "proc/self/cgroup", "0::/jobs/mine\n");
    const struct {
        const char *limit;
        unsigned threads;
    } cases[] = {{"200000 100000\n", 2}, {"150000 100000\n", 2}, {"50000 100000\n", 1},
                 {"max 100000\n", 64},   {"junk", 64},           {"9000000 100000\n", 64}};
    for (size_t i = 0; i < 6; i++) {
        put_file(root, "sys/fs/cgroup/jobs/mine/cpu.max", cases[i].limit);
        CHECK(sk_default_threads(64, sk_cpu_quota(root)) == cases[i].threads);
    }
    put_file(root, "sys/fs/cgroup/jobs/cpu.max", "300000 100000\n");
    CHECK(sk_cpu_quota(root) == 3);
    put_file(root, "proc/self/cgroup", "5:memory:/\n4:cpu,cpuacct:/old\n");
    put_file(root, "sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
    put_file(root, "sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1\n");
    CHECK(sk_cpu_quota(root) == 0);
    put_file(root, "sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "400000\n");
    CHECK(sk_cpu_quota(root) == 4);
    nftw(root, remove_one, 8, FTW_DEPTH);
}

static void abort_if_astray(const skein_job *job) {
    cpu_set_t now;
    nap(50);
    sched_getaffinity(0, sizeof now, &now);
    if (!CPU_EQUAL(&now, (cpu_set_t *)job->data)) abort();
}

TEST(topology, workers_stay_inside_the_affinity_mask) {
    if (!HAS_LINUX) cr_skip_test("affinity masks are Linux's");
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(sched_getcpu(), &mask);
    CHECK(sched_setaffinity(0, sizeof mask, &mask) == 0 && skein_pool_threads(new_pool(0)) == 1);
    skein_pool *pool;
    OK(skein_pool_create(SKEIN_DESC(pool, .threads = 3, .pin = true), &pool, NULL));
    while (!skein_pool_count(pool, SKEIN_STEALS))
        skein_parallel_for(pool, 100, 1, abort_if_astray, &mask);
    skein_pool_destroy(pool);
}

static const skein_topology *made_up(const char *variable, const char *machine, bool fast) {
    static skein_pool *pool;
    if (!HAS_HWLOC) cr_skip_test("built without hwloc");
    skein_pool_destroy(pool);
    setenv(variable, machine, 1);
    OK(skein_pool_create(SKEIN_DESC(pool, .threads = 3, .pin = true, .fast_cores = fast), &pool,
                         NULL));
    return skein_pool_topology(pool);
}

TEST(topology, cores_come_before_siblings_on_a_large_machine) {
    const skein_topology *machine =
        made_up("HWLOC_SYNTHETIC", "pack:2 [numa] l3:4 l2:16 core:1 pu:2", false);
    CHECK(machine->cpu_count == 256 && machine->cores == 128 && machine->nodes == 2);
    for (unsigned i = 0; i < 256; i++) CHECK(machine->cpus[i].sibling == i / 128);
    const unsigned ever_farther[] = {128, 1, 16, 64};
    for (size_t i = 1; i < 4; i++)
        CHECK(sk_cpu_distance(machine->cpus, &machine->cpus[ever_farther[i - 1]]) <
              sk_cpu_distance(machine->cpus, &machine->cpus[ever_farther[i]]));
}

TEST(topology, seatings_spread_or_share_cores) {
    made_up("HWLOC_SYNTHETIC", "pack:2 [numa] l3:2 core:4 pu:2", false);
    const unsigned wanted[][5] = {{0, 2, 4, 6, 8}, {0, 16, 8, 24, 2}, {0, 1, 2, 3, 4}};
    for (int seating = SKEIN_COMPACT; seating <= SKEIN_SMT; seating++) {
        skein_pool *pool;
        OK(skein_pool_create(SKEIN_DESC(pool, .threads = 1, .seating = (skein_seating)seating),
                             &pool, NULL));
        for (size_t i = 0; i < 5; i++)
            CHECK(skein_pool_topology(pool)->cpus[i].number == wanted[seating][i]);
        skein_pool_destroy(pool);
    }
}

TEST(topology, odd_machines_still_give_a_pool) {
    const skein_topology *machine = made_up("HWLOC_SYNTHETIC", "pu:4(indexes=1,5,70,200)", false);
    CHECK(machine->cores == 4 && machine->cpus[3].number == 200);
    CHECK(made_up("HWLOC_SYNTHETIC", "nonsense", false)->cpu_count > 0);
}

#define SETS " cpuset='%#x' complete_cpuset='%#x' nodeset='0x1' complete_nodeset='0x1'"

TEST(topology, hybrid_cores_are_told_apart) {
    char path[] = "/tmp/skein-hybrid-XXXXXX", xml[16000], *end = xml;
    end += sprintf(end,
                   "<topology version='2.0'>\n<object type='Machine' os_index='0'" SETS ">\n"
                   "<object type='NUMANode' os_index='0'" SETS "/>\n",
                   0xFFFFF, 0xFFFFF, 0xFFFFF, 0xFFFFF);
    for (unsigned core = 0, cpu = 0; core < 12; core++) {
        unsigned set = (core < 8 ? 3u : 1u) << cpu;
        end += sprintf(end, "<object type='Core' os_index='%u'" SETS ">\n", core, set, set);
        for (; set >> cpu; cpu++)
            end += sprintf(end, "<object type='PU' os_index='%u'" SETS "/>\n", cpu, 1u << cpu,
                           1u << cpu);
        end += sprintf(end, "</object>\n");
    }
    sprintf(end, "</object>\n<cpukind cpuset='0xffff' forced_efficiency='1'/>\n"
                 "<cpukind cpuset='0xf0000' forced_efficiency='0'/>\n</topology>\n");
    while ((end = strchr(xml, '\''))) *end = '"';
    CHECK(close(mkstemp(path)) == 0);
    put_file("", path + 1, xml);
    const skein_topology *machine = made_up("HWLOC_XMLFILE", path, false);
    CHECK(machine->cores == 12 && machine->cpu_count == 20 && machine->kinds == 2);
    CHECK(machine->cpus[7].kind == 0 && machine->cpus[8].kind == 1 &&
          machine->cpus[12].sibling == 1);
    CHECK(made_up("HWLOC_XMLFILE", path, true)->cpu_count == 16);
    remove(path);
}
