#include "util/control_groups.hpp"

#include <fcntl.h>

#include <algorithm>

#include "util/files.hpp"

namespace hawk {
namespace {

// A hierarchy is named by one of its controllers, or by "" if it is version 2's.
bool names_hierarchy(std::string_view controllers, std::string_view wanted) {
  return wanted.empty() ? controllers.empty() : contains(split(controllers, ","), wanted);
}

// The lines are NUMBER:CONTROLLERS:PATH.
std::string own_group(std::string_view membership, std::string_view controller) {
  for (const auto& line : split(membership, "\n")) {
    const auto first = line.find(':'), second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    if (names_hierarchy(line.substr(first + 1, second - first - 1), controller)) {
      return line.substr(second + 1);
    }
  }
  return {};
}

std::string unescaped(const std::string& path) {
  return replace_all(replace_all(path, "\\040", " "), "\\134", "\\");
}

// The folders from the top of what is mounted down to the process's own group. A container often
// has only its own part of the hierarchy mounted.
Strings folders_of(std::string_view membership, std::string_view mounts,
                   std::string_view controller) {
  const auto group = own_group(membership, controller);
  Strings folders;
  for (const auto line : lines_of(mounts)) {
    // The lines are ID PARENT DEVICE ROOT FOLDER ... - TYPE SOURCE OPTIONS.
    if (!holds(line, controller.empty() ? " - cgroup2 " : " - cgroup ")) continue;
    const auto fields = split(line, " \n");
    if (!controller.empty() && !names_hierarchy(fields.back(), controller)) continue;
    const auto below = path_below(group, unescaped(fields.at(3)));
    if (!below) continue;
    folders.push_back(unescaped(fields.at(4)));
    for (const auto& part : split(*below, "/")) folders.push_back(folders.back() + "/" + part);
  }
  return folders;
}

}  // namespace

ControlGroups::ControlGroups(std::string_view membership, std::string_view mounts)
    : cpu_v1_(folders_of(membership, mounts, "cpu")),
      memory_v1_(folders_of(membership, mounts, "memory")),
      unified_(folders_of(membership, mounts, "")) {}

ControlGroups ControlGroups::of_this_process() {
  std::string mounts;
  const Fd file(::open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
  read_blocks(file.get(), [&](std::string_view block) { mounts += block; });
  return {read_start("/proc/self/cgroup"), mounts};
}

// The kernel writes "max" or -1 when there is no limit. number_after reads both as 0.
std::uint64_t ControlGroups::cores(bool counts_version_1) const {
  std::uint64_t cores = UINT64_MAX;
  const auto apply = [&](std::uint64_t quota, std::uint64_t period) {
    if (quota && period) cores = std::min(cores, (quota + period - 1) / period);
  };
  for (const auto& folder : counts_version_1 ? cpu_v1_ : Strings()) {
    apply(number_after(read_start(folder + "/cpu.cfs_quota_us"), ""),
          number_after(read_start(folder + "/cpu.cfs_period_us"), ""));
  }
  for (const auto& folder : unified_) {
    const auto limit = read_start(folder + "/cpu.max");
    apply(number_after(limit, ""), number_after(limit, " "));
  }
  return cores;
}

// Only anonymous memory counts as used, since the kernel takes cached files back.
Memory ControlGroups::memory() const {
  Memory memory{UINT64_MAX, UINT64_MAX};
  const auto apply = [&](const std::string& folder, const char* limit_file, const char* label) {
    const auto limit = number_after(read_start(folder + limit_file), "");
    if (limit == 0) return;
    const auto used = number_after(read_start(folder + "/memory.stat"), label);
    memory.total = std::min(memory.total, limit);
    memory.available = std::min(memory.available, limit - std::min(used, limit));
  };
  for (const auto& folder : memory_v1_) apply(folder, "/memory.limit_in_bytes", "total_rss ");
  for (const auto& folder : unified_) apply(folder, "/memory.max", "anon ");
  return memory;
}

}  // namespace hawk
