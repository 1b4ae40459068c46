#include "util/control_groups.hpp"

#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

struct Hierarchies : Sandbox {
  // A line of mountinfo that shows the group `root` at a folder of the sandbox.
  std::string mount(const std::string& root, const std::string& folder,
                    const std::string& type_and_options) const {
    return "37 36 0:33 " + root + " " + path(folder) + " rw shared:9 - " + type_and_options + "\n";
  }
};

}  // namespace

TEST_CASE_FIXTURE(Hierarchies, "the tightest limit of version 1 control groups counts") {
  write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("cpu,cpuacct/job/cpu.cfs_quota_us", "250000\n");
  write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  write("my memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("my memory/job/memory.limit_in_bytes", "1000\n");
  write("my memory/job/memory.stat", "cache 700\nrss 5\ntotal_cache 700\ntotal_rss 300\n");
  write("my memory/job/step/memory.limit_in_bytes", "900\n");
  const ControlGroups groups("5:cpuset:/other\n4:memory:/job/step\n1:cpu,cpuacct:/job/step\n0::/\n",
                             mount("/", "cpuset", "cgroup cgroup rw,cpuset") +
                                 mount("/", "cpu,cpuacct", "cgroup cgroup rw,cpu,cpuacct") +
                                 mount("/", "my\\040memory", "cgroup cgroup rw,memory"));
  CHECK(groups.cores() == 3);
  CHECK(groups.memory().total == 900);
  CHECK(groups.memory().available == 700);
}

TEST_CASE_FIXTURE(Hierarchies, "a container has only its own control group mounted") {
  write("memory/memory.limit_in_bytes", "1000\n");
  write("memory/inner/memory.limit_in_bytes", "500\n");
  const auto mounts = mount("/docker/abc", "memory", "cgroup cgroup rw,memory");
  CHECK(ControlGroups("4:memory:/docker/abc\n", mounts).memory().total == 1000);
  CHECK(ControlGroups("4:memory:/docker/abc/inner\n", mounts).memory().total == 500);
}

TEST_CASE_FIXTURE(Hierarchies, "the limits of version 2 control groups count") {
  write("unified/job/cpu.max", "150000 100000\n");
  write("unified/job/step/cpu.max", "max 100000\n");
  write("unified/job/memory.max", "max\n");
  write("unified/job/step/memory.max", "1000\n");
  write("unified/job/step/memory.stat", "anon 1200\nfile 5\n");
  const ControlGroups groups("0::/job/step\n", mount("/", "unified", "cgroup2 cgroup2 rw"));
  CHECK(groups.cores() == 2);
  CHECK(groups.memory().total == 1000);
  CHECK(groups.memory().available == 0);
}

TEST_CASE("without control groups there is no limit") {
  const ControlGroups groups("", "");
  CHECK(groups.cores() == UINT64_MAX);
  CHECK(groups.memory().available == UINT64_MAX);
}

}  // namespace hawk::test
