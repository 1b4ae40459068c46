#pragma once

#include <sys/types.h>

#include <atomic>
#include <thread>

#include "exec/process.hpp"

namespace hawk::inline exec {

/// The descriptor on which a child holds its lifeline, the pipe that kills it when hawk dies. The
/// number is above those that shell scripts redirect.
inline constexpr int lifeline_fd = 10;

/// A command that runs as the leader of a new process group, with default signal handling. The
/// destructor kills the group.
class ChildProcess {
 public:
  /// It gets `output` and `errors` as its output streams, and `lifeline`. All must be above
  /// `lifeline_fd`. If its streams are merged, it may get an `input` too. Throws a toolchain error
  /// if it cannot start.
  ChildProcess(const Command& command, int output, int errors, int lifeline, int input = -1);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t id() const { return id_; }
  /// A descriptor that is readable once the process has ended, or -1 before Linux 5.3.
  int exit_event() const { return exit_event_.get(); }
  /// Empty while it runs. If a signal ended it, this is 128 plus the signal's number.
  std::optional<int> exit_status();

 private:
  std::atomic<pid_t> id_ = 0;
  std::atomic<int> supervised_status_ = -1;
  std::thread supervisor_;
  Fd exit_event_;
  bool is_lost_ = false;
};

}  // namespace hawk::inline exec
