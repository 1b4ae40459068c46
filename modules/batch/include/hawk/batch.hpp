// Builds that run in the background.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "hawk/context.hpp"

namespace hawk {

/// Requests that are built together on a background thread. The build uses the environment, working
/// directory and scoped defaults that were in force when the batch was created. A batch is
/// thread-safe. A forked child can read a batch that ended before the fork, and can destroy any
/// batch, but waiting for an unfinished one is a usage error.
class Batch {
 public:
  /// Returns at once. The hooks in `options` must neither wait for this batch nor destroy it.
  Batch(Context context, std::vector<Request> requests, BuildOptions options = {});
  Batch(Batch&&) noexcept;
  Batch& operator=(Batch&&) noexcept;
  /// Cancels the batch, and waits for its compilers to stop.
  ~Batch();

  /// Returns whether the whole batch ended within `time`. A time of zero polls without blocking.
  bool wait_for(std::chrono::duration<double> time) const;
  /// Returns at once. The requests that still need a compiler fail as `cancelled`.
  void cancel() const;
  /// Waits for the whole batch. Returns the artifact of the request at index `place`, with the
  /// warnings of the whole batch, or throws that request's Error.
  Result result(std::size_t place) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hawk
