#include "util/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "util/files.hpp"

namespace hawk {
namespace {

// 0 if there is none, as for a limit of "max".
std::uint64_t number_after(const std::string& text, std::string_view label) {
  const auto at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + label.size()], nullptr, 10);
}

// This process's version 2 control group and those above it, whose limits all apply.
Strings control_groups() {
  const std::string root = "/sys/fs/cgroup";
  Strings groups = {root};
  for (const auto& line : split(read_start("/proc/self/cgroup"), "\n")) {
    if (!line.starts_with("0::")) continue;
    for (const auto& part : split(line.substr(3), "/"))
      groups.push_back(groups.back() + "/" + part);
  }
  return groups;
}

}  // namespace

unsigned usable_cores() {
  cpu_set_t allowed;
  std::uint64_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : ::sysconf(_SC_NPROCESSORS_ONLN);
  for (const auto& group : control_groups()) {
    const auto limit = read_start(group + "/cpu.max");
    const auto quota = number_after(limit, ""), period = number_after(limit, " ");
    if (quota && period) cores = std::min(cores, (quota + period - 1) / period);
  }
  return std::max(1U, static_cast<unsigned>(cores));
}

Memory usable_memory() {
  const auto info = read_start("/proc/meminfo");
  Memory memory{number_after(info, "MemTotal:") << 10, number_after(info, "MemAvailable:") << 10};
  if (memory.total == 0) memory = {UINT64_MAX, UINT64_MAX};
  for (const auto& group : control_groups()) {
    const auto limit = number_after(read_start(group + "/memory.max"), "");
    if (limit == 0) continue;
    const auto used = number_after(read_start(group + "/memory.stat"), "anon ");
    memory.total = std::min(memory.total, limit);
    memory.available = std::min(memory.available, limit - std::min(used, limit));
  }
  return memory;
}

std::uint64_t memory_of_group(pid_t group) {
  std::uint64_t pages = 0;
  for (const auto& name : list_folder("/proc")) {
    const auto process = static_cast<pid_t>(number_after(name, ""));
    if (process > 0 && ::getpgid(process) == group) {
      pages += number_after(read_start("/proc/" + name + "/statm"), " ");
    }
  }
  return pages * ::sysconf(_SC_PAGESIZE);
}

std::string boot_identity() {
  return read_start("/proc/sys/kernel/random/boot_id") + read_start("/proc/sys/kernel/hostname");
}

}  // namespace hawk
