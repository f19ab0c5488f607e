// Limits on CPU time and memory, from made-up /proc files and control groups.
#define _GNU_SOURCE
#include "base/platform.h"
#include "jobs/topology.h"
#include "made_up_files.h"

#define VERSION_2 "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static char root[] = "/tmp/skein-groups-XXXXXX";

static void make_system(const char *groups, const char *mounts) {
    if (!HAS_LINUX) cr_skip_test("control groups are Linux's");
    if (strstr(root, "XXXXXX")) CHECK(mkdtemp(root));
    put_file(root, "proc/self/cgroup", groups);
    put_file(root, "proc/self/mountinfo", mounts);
}

static double cpu_quota(void) {
    sk_limits limits = sk_cpu_limits(root);
    return sk_limits_least_total(&limits);
}

static bool has_exactly_free(double bytes) {
    sk_limits limits = sk_memory_limits(root);
    return sk_limits_have_room(&limits, bytes) && !sk_limits_have_room(&limits, bytes + 1);
}

TEST(control_groups, the_default_threads_honour_the_quota) {
    make_system("0::/jobs/mine\n", VERSION_2);
    CHECK(sk_default_threads(64, cpu_quota()) == 64);
    const struct {
        const char *limit;
        unsigned threads;
    } cases[] = {{"200000 100000\n", 2}, {"150000 100000\n", 2}, {"50000 100000\n", 1},
                 {"max 100000\n", 64},   {"junk", 64},           {"9000000 100000\n", 64}};
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        put_file(root, "sys/fs/cgroup/jobs/mine/cpu.max", cases[i].limit);
        CHECK(sk_default_threads(64, cpu_quota()) == cases[i].threads);
    }
    put_file(root, "sys/fs/cgroup/jobs/cpu.max", "300000 100000\n");
    CHECK(cpu_quota() == 3);
    remove_folder(root);
}

TEST(control_groups, version_1_is_found_wherever_it_is_mounted) {
    const struct {
        const char *group, *subtree, *point, *folder;
        double quota;
    } cases[] = {
        {"/job", "/", "/sys/fs/cgroup/cpu", "sys/fs/cgroup/cpu/job", 4},
        {"/job", "/", "/sys/fs/cgroup/cpu,cpuacct", "sys/fs/cgroup/cpu,cpuacct/job", 4},
        {"/job/step/task", "/", "/cgroup", "cgroup/job", 4},
        {"/docker/a1", "/docker/a1", "/groups", "groups", 4},
        {"/docker/a1/inner", "/docker/a1", "/groups", "groups/inner", 4},
        {"/", "/docker/a1", "/groups", "groups", 4},
        {"/my job/x", "/my\\040job", "/my\\040groups", "my groups/x", 4},
        {"/docker/a12", "/docker/a1", "/groups", "groups", 0}, // another container's
        {"/job", "/", "/outer/groups", "outer", 0},            // above the mount
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        char groups[200], mounts[400], folder[200];
        snprintf(groups, sizeof groups, "6:cpuset:/no\n4:cpuacct,cpu:%s\n0::/\n", cases[i].group);
        snprintf(mounts, sizeof mounts,
                 "junk\n - \n1 2 - cgroup\n21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                 "31 21 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"
                 "32 21 0:28 %s %s rw shared:9 master:2 - cgroup cgroup rw,cpu,cpuacct\n",
                 cases[i].subtree, cases[i].point);
        make_system(groups, mounts);
        snprintf(folder, sizeof folder, "%s/%s", root, cases[i].folder);
        put_file(folder, "cpu.cfs_period_us", "100000\n");
        put_file(folder, "cpu.cfs_quota_us", "-1\n");
        CHECK(cpu_quota() == 0);
        put_file(folder, "cpu.cfs_quota_us", "400000\n");
        cr_assert(cpu_quota() == cases[i].quota, "case %zu", i);
        remove_folder(root);
    }
}

TEST(control_groups, free_memory_leaves_out_cached_files_and_counts_swap) {
    make_system("0::/job/task\n", VERSION_2);
    put_file(root, "proc/meminfo",
             "MemTotal: 1000 kB\nMemFree: 1 kB\nSwapFree: 10 kB\nAnonPages: 300 kB\nShmem: 5 kB\n");
    put_file(root, "sys/fs/cgroup/job/task/memory.max", "max\n");
    CHECK(has_exactly_free(705 * 1024));
    put_file(root, "sys/fs/cgroup/job/task/memory.max", "50000\n");
    CHECK(has_exactly_free(50000 + 10240));
    put_file(root, "sys/fs/cgroup/job/task/memory.swap.max", "0\n");
    CHECK(has_exactly_free(50000));
    // The job's limit is wider, but its other tasks have used most of it.
    put_file(root, "sys/fs/cgroup/job/memory.max", "90000\n");
    put_file(root, "sys/fs/cgroup/job/memory.swap.max", "100\n");
    put_file(root, "sys/fs/cgroup/job/memory.stat",
             "anon_thp 7\nanon 60000\nfile 29000\nshmem 1000\n");
    CHECK(has_exactly_free(29100));

    make_system("4:memory:/job\n", "9 1 0:9 / /old rw - cgroup none rw,memory\n");
    put_file(root, "old/memory.limit_in_bytes", "9223372036854771712\n");
    put_file(root, "old/job/memory.limit_in_bytes", "80000\n");
    put_file(root, "old/job/memory.memsw.limit_in_bytes", "81000\n");
    put_file(root, "old/job/memory.stat", "rss 1\ntotal_cache 9000\ntotal_rss 20000\n");
    CHECK(has_exactly_free(61000) && sk_memory_limits(root).count == 2);
    remove_folder(root);
}
