#pragma once

#include "exec/pipes.hpp"

namespace hawk::inline exec {

/// A program that runs beside this one, and is talked to over its standard streams.
///
/// It is asked to end with SIGTERM, also when this process dies. A program such as srun must get
/// the chance to cancel what it has started elsewhere.
class Coprocess {
 public:
  /// Throws a toolchain error if it cannot start.
  explicit Coprocess(const Command& command);
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;
  /// Waits a moment for it to end, and then kills its group.
  ~Coprocess();

  /// Sends what it can of `unsent`, and appends what has arrived to `received`. It waits up to
  /// `patience` for either to be possible. Returns false once the program's output has ended.
  bool transfer(std::string_view& unsent, std::string& received,
                std::chrono::milliseconds patience);
  /// Waits up to `patience` for its exit status.
  std::optional<int> wait(std::chrono::milliseconds patience);
  /// The end of what it has printed to stderr.
  const std::string& errors() const { return errors_; }

  void close_input();
  void terminate();

 private:
  void read_errors();

  Pipe input_ = make_socket_pair(), output_ = make_pipe(), error_stream_ = make_pipe();
  Pipe lifeline_ = make_pipe();
  ChildProcess child_;
  std::string errors_;
  bool is_terminated_ = false;
};

}  // namespace hawk::inline exec
