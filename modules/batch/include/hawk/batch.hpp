// Builds that run in the background.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "hawk/context.hpp"

namespace hawk {

/// Requests that are built together on a thread of their own, with the environment, the working
/// directory and the scoped defaults of the moment that it was made. Safe from several threads. A
/// forked child can read one that had ended, and destroy any; waiting there is a usage error.
class Batch {
 public:
  /// Returns at once. The hooks in `options` must neither wait for this batch nor destroy it.
  Batch(Context context, std::vector<Request> requests, BuildOptions options = {});
  Batch(Batch&&) noexcept;
  Batch& operator=(Batch&&) noexcept;
  /// Cancels it, and waits for its compilers to be stopped.
  ~Batch();

  /// Whether all of it has ended within the time. With no time, it only asks.
  bool wait_for(std::chrono::duration<double> time) const;
  /// Returns at once. The requests that still need a compiler fail as `cancelled`.
  void cancel() const;
  /// Waits for all of it. Gives the artifact of the request at this place, with the warnings of the
  /// whole batch, or throws that request's Error.
  Result result(std::size_t place) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hawk
