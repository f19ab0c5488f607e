// Affinity masks, and machines that hwloc makes up from a text or an XML file.
#define _GNU_SOURCE
#include "jobs/topology.h"
#include "made_up_files.h"

#include <unistd.h>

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
    setenv("HWLOC_THISSYSTEM", "0", 1); // even where the real machine has that many CPUs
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
#define INFO(name, value) "<info name='" name "' value='" #value "'/>"
#define CPUKIND(set, infos) "<cpukind cpuset='" #set "'>" infos "</cpukind>\n"
#define CAPACITY(set, value) CPUKIND(set, INFO("LinuxCapacity", value))

static char xml_path[] = "/tmp/skein-machine-XXXXXX";

// The first `double_cores` cores have two hardware threads.
static const char *write_machine(unsigned cpus, unsigned double_cores, const char *cpukinds) {
    char xml[16000], *end = xml;
    unsigned all = (1u << cpus) - 1;
    end += sprintf(end,
                   "<topology version='2.0'>\n<object type='Machine' os_index='0'" SETS ">\n"
                   "<object type='NUMANode' os_index='0'" SETS "/>\n",
                   all, all, all, all);
    for (unsigned core = 0, cpu = 0; cpu < cpus; core++) {
        unsigned set = (core < double_cores ? 3u : 1u) << cpu;
        end += sprintf(end, "<object type='Core' os_index='%u'" SETS ">\n", core, set, set);
        for (; set >> cpu; cpu++)
            end += sprintf(end, "<object type='PU' os_index='%u'" SETS "/>\n", cpu, 1u << cpu,
                           1u << cpu);
        end += sprintf(end, "</object>\n");
    }
    sprintf(end, "</object>\n%s</topology>\n", cpukinds);
    while ((end = strchr(xml, '\''))) *end = '"';
    if (strstr(xml_path, "XXXXXX")) CHECK(close(mkstemp(xml_path)) == 0);
    put_file("", xml_path + 1, xml);
    return xml_path;
}

static uint64_t set_of(const skein_topology *machine) {
    uint64_t set = 0;
    for (unsigned i = 0; i < machine->cpu_count; i++) set |= (uint64_t)1 << machine->cpus[i].number;
    return set;
}

static const char hybrid[] = "<cpukind cpuset='0xffff' forced_efficiency='1'/>\n"
                             "<cpukind cpuset='0xf0000' forced_efficiency='0'/>\n";

TEST(topology, hybrid_cores_are_told_apart) {
    const skein_topology *machine = made_up("HWLOC_XMLFILE", write_machine(20, 8, hybrid), false);
    CHECK(machine->cores == 12 && machine->cpu_count == 20 && machine->kinds == 2);
    CHECK(machine->cpus[7].kind == 0 && machine->cpus[8].kind == 1 &&
          machine->cpus[12].sibling == 1);
    CHECK(made_up("HWLOC_XMLFILE", xml_path, true)->cpu_count == 16);
    remove(xml_path);
}

TEST(topology, fast_cores_are_all_those_of_about_the_top_speed) {
    // clang-format off
    const struct {
        const char *cpukinds;
        uint64_t fast;
    } cases[] = {
        // A GB10's capacities. hwloc cannot order cpukinds that have nothing else.
        {CAPACITY(0x1f, 718) CAPACITY(0x80000, 1024) CAPACITY(0x3e0, 997) CAPACITY(0x78000, 1017)
         CAPACITY(0x7c00, 731), 0xf83e0},
        // The same, in the order that Linux gives them.
        {"<cpukind cpuset='0x1f' forced_efficiency='0'>" INFO("LinuxCapacity", 718) "</cpukind>"
         "<cpukind cpuset='0x7c00' forced_efficiency='1'>" INFO("LinuxCapacity", 731) "</cpukind>"
         "<cpukind cpuset='0x3e0' forced_efficiency='2'>" INFO("LinuxCapacity", 997) "</cpukind>"
         "<cpukind cpuset='0x78000' forced_efficiency='3'>" INFO("LinuxCapacity", 1017) "</cpukind>"
         "<cpukind cpuset='0x80000' forced_efficiency='4'>" INFO("LinuxCapacity", 1024) "</cpukind>",
         0xf83e0},
        // Two favoured cores with a higher turbo clock, where all report one capacity.
        {CPUKIND(0x3, INFO("LinuxCapacity", 1024) INFO("FrequencyMaxMHz", 5200))
         CPUKIND(0xfc, INFO("LinuxCapacity", 1024) INFO("FrequencyMaxMHz", 5000))
         CPUKIND(0xfff00, INFO("LinuxCapacity", 1024) INFO("FrequencyMaxMHz", 3900)), 0xff},
        // E-cores are slower even at nearly the same clock.
        {CPUKIND(0xf, INFO("CoreType", IntelCore) INFO("FrequencyMaxMHz", 4000))
         CPUKIND(0xffff0, INFO("CoreType", IntelAtom) INFO("FrequencyMaxMHz", 3900)), 0xf},
        // Nothing says which are faster.
        {CPUKIND(0xf, INFO("Design", A)) CPUKIND(0xffff0, INFO("Design", B)), 0xfffff},
        {"", 0xfffff},
    };
    // clang-format on
    for (int unordered = 0; unordered < 2; unordered++) {
        if (unordered) setenv("HWLOC_CPUKINDS_RANKING", "none", 1);
        for (size_t i = 0; i < SK_COUNT(cases); i++) {
            write_machine(20, 0, cases[i].cpukinds);
            unsigned kinds = made_up("HWLOC_XMLFILE", xml_path, false)->kinds;
            cr_assert(kinds == (cases[i].fast == 0xfffff ? 1 : 2), "case %zu", i);
            cr_assert(set_of(made_up("HWLOC_XMLFILE", xml_path, true)) == cases[i].fast);
        }
    }
    remove(xml_path);
}

static uint64_t cpus_of_share(unsigned share, unsigned shares, bool fast) {
    skein_pool *pool;
    OK(skein_pool_create(
        SKEIN_DESC(pool, .threads = 1, .share = share, .shares = shares, .fast_cores = fast), &pool,
        NULL));
    uint64_t set = set_of(skein_pool_topology(pool));
    CHECK(skein_pool_topology(pool)->cores > 0 && skein_pool_topology(pool)->default_threads > 0);
    skein_pool_destroy(pool);
    return set;
}

TEST(topology, shares_are_disjoint_and_cover_the_machine) {
    made_up("HWLOC_XMLFILE", write_machine(20, 8, hybrid), false);
    for (unsigned shares = 1; shares <= 23; shares++) {
        uint64_t taken = 0;
        for (unsigned share = 0; share < shares; share++) {
            uint64_t set = cpus_of_share(share, shares, false);
            CHECK(set && (share >= 20 || !(set & taken)));
            bool splits_a_core = (set ^ set >> 1) & 0x5555;
            CHECK(shares > 12 || !splits_a_core);
            taken |= set;
        }
        CHECK(taken == 0xfffff);
    }
    CHECK(cpus_of_share(0, 2, false) == 0x300ff && cpus_of_share(1, 2, false) == 0xcff00);
    CHECK(cpus_of_share(1, 2, true) == 0xff00);
    remove(xml_path);
    unsetenv("HWLOC_XMLFILE");
    made_up("HWLOC_SYNTHETIC", "pack:2 [numa] core:8 pu:2", false);
    CHECK(cpus_of_share(1, 2, false) == 0xffff0000); // a whole NUMA node
    skein_pool *pool;
    CHECK(skein_pool_create(SKEIN_DESC(pool, .share = 2, .shares = 2), &pool, NULL) ==
          SKEIN_INVALID);
}

TEST(topology, a_file_that_describes_this_machine_keeps_the_mask_and_pins) {
    cpu_set_t mask;
    if (HAS_HWLOC + HAS_LINUX < 2 || sched_getaffinity(0, sizeof mask, &mask) != 0 ||
        !CPU_ISSET(0, &mask) || !CPU_ISSET(1, &mask))
        cr_skip_test("it needs hwloc, Linux, and CPUs 0 and 1");
    setenv("HWLOC_XMLFILE", write_machine(2, 0, ""), 1);
    skein_pool *pool;
    OK(skein_pool_create(SKEIN_DESC(pool, .pin = true, .share = 1, .shares = 2), &pool, NULL));
    CHECK(skein_pool_topology(pool)->can_bind);
    skein_pool_pin_caller(pool);
    skein_pool_destroy(pool);
    CHECK(sched_getaffinity(0, sizeof mask, &mask) == 0);
    CHECK(CPU_COUNT(&mask) == 1 && CPU_ISSET(1, &mask));
    CHECK(set_of(skein_pool_topology(new_pool(0))) == 2);
    remove(xml_path);

    // A larger machine's description is shown, but does not decide how many threads there are.
    unsetenv("HWLOC_XMLFILE");
    setenv("HWLOC_SYNTHETIC", "pu:2(indexes=0,9000)", 1);
    const skein_topology *other = skein_pool_topology(new_pool(0));
    CHECK(!other->can_bind && other->cpu_count == 2 && other->default_threads == 1);
}
