// What this process may use of the machine, containers' limits included.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace hawk {

unsigned usable_cores(bool counts_version_1_groups = true);

struct Memory {
  std::uint64_t total = 0;
  std::uint64_t available = 0;
};
Memory usable_memory();

/// The resident memory of a process group.
std::uint64_t memory_of_group(pid_t group);

/// The kernel's number for the calling thread.
pid_t thread_id();

/// Differs between machines, containers with their own host name, and boots.
std::string boot_identity();

}  // namespace hawk
