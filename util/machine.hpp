// The cores and memory that this process may use, taking a container's limits into account.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace hawk {

unsigned usable_cores(bool counts_version_1_groups = true);

struct Memory {
  std::uint64_t total = 0;
  std::uint64_t available = 0;
};
Memory usable_memory();

/// The resident memory of a process group.
std::uint64_t memory_of_group(pid_t group);

/// The first line of /proc/cpuinfo for each of these fields.
std::vector<std::string> cpu_lines(std::vector<std::string> fields);
/// Compilers ask the processor itself what "native" means. This is a hash of its answers.
std::string cpu_digest();

std::uint64_t nanoseconds_since_1970();

/// The kernel's number for the calling thread.
pid_t thread_id();

inline constexpr std::array boot_identity_files = {"/proc/sys/kernel/random/boot_id",
                                                   "/proc/sys/kernel/hostname"};
/// Returns the text of `boot_identity_files`. It differs between machines, between boots, and
/// between containers that have their own host name.
std::string boot_identity();

}  // namespace hawk
