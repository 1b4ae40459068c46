#include "util/machine.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "util/control_groups.hpp"
#include "util/files.hpp"
#include "util/sha256.hpp"

namespace hawk {

unsigned usable_cores(bool counts_version_1_groups) {
  cpu_set_t allowed;
  std::uint64_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : ::sysconf(_SC_NPROCESSORS_ONLN);
  cores = std::min(cores, ControlGroups::of_this_process().cores(counts_version_1_groups));
  return std::max(1U, static_cast<unsigned>(cores));
}

Memory usable_memory() {
  const auto info = read_start("/proc/meminfo");
  Memory memory{number_after(info, "MemTotal:") << 10, number_after(info, "MemAvailable:") << 10};
  if (memory.total == 0) memory = {UINT64_MAX, UINT64_MAX};
  const auto allowed = ControlGroups::of_this_process().memory();
  return {std::min(memory.total, allowed.total), std::min(memory.available, allowed.available)};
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

Strings cpu_lines(Strings fields) {
  Strings lines;
  for (const auto& line : split(read_start("/proc/cpuinfo"), "\n")) {
    if (std::erase(fields, trim(line.substr(0, line.find(':')))) > 0) lines.push_back(line);
  }
  return lines;
}

std::string cpu_digest() {
  return sha256(join(cpu_lines({"vendor_id", "cpu family", "model", "model name", "cache size",
                                "flags", "CPU implementer", "CPU variant", "CPU part", "Features"}),
                     "\n"));
}

std::uint64_t nanoseconds_since_1970() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// glibc has gettid only since 2.30.
pid_t thread_id() {
  return static_cast<pid_t>(::syscall(SYS_gettid));
}

std::string boot_identity() {
  return read_start(boot_identity_files[0]) + read_start(boot_identity_files[1]);
}

}  // namespace hawk
