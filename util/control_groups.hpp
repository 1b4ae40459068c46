// The limits that containers and batch systems set through control groups, of version 1 or 2.
#pragma once

#include "util/machine.hpp"
#include "util/text.hpp"

namespace hawk {

/// A process's control groups and all those above them, whose limits apply too.
class ControlGroups {
 public:
  /// Takes the texts of /proc/PID/cgroup and /proc/PID/mountinfo.
  ControlGroups(std::string_view membership, std::string_view mounts);
  static ControlGroups of_this_process();

  /// Returns the CPU quota, rounded up to whole cores. Without a limit, both `cores` and `memory`
  /// give UINT64_MAX.
  std::uint64_t cores(bool counts_version_1 = true) const;
  Memory memory() const;

 private:
  Strings cpu_v1_, memory_v1_, unified_;
};

}  // namespace hawk
