#include "hawk/batch.hpp"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "hawk/ext.hpp"
#include "util/blocked_signals.hpp"

namespace hawk {
namespace {

// This is effectively forever, but does not overflow a clock's range.
constexpr std::chrono::duration<double> longest_wait(1e9);

}  // namespace

struct Batch::State {
  explicit State(std::size_t size) : artifacts(size) { errors.resize(size); }

  void build(const Context& context, const std::vector<Request>& requests, BuildOptions options) {
    try {
      options.cancelled = [this, own = std::move(options.cancelled)] {
        return is_cancelled || (own && own());
      };
      try {
        Result result = context.build(requests, options);
        artifacts = std::move(result.artifacts);
        warnings = std::move(result.warnings);
      } catch (const BuildError& error) {
        share_out(error);
      }
    } catch (...) {
      std::ranges::fill(errors, std::current_exception());
    }
  }

  void share_out(const BuildError& error) {
    for (std::size_t i = 0; i < error.places().size(); ++i) {
      artifacts.at(error.places()[i]) = error.partial().artifacts.at(i);
    }
    for (const auto& [place, failure] : error.failures()) {
      errors.at(place) = std::make_exception_ptr(failure);
    }
    warnings = error.partial().warnings;
  }

  void end() {
    const std::lock_guard lock(mutex);
    has_ended = true;
    ended.notify_all();
  }

  const pid_t owner = ::getpid();
  std::atomic<bool> is_cancelled = false, has_ended = false;
  std::mutex mutex;
  std::condition_variable ended;
  std::thread thread;
  // Only the batch's thread may access these until the batch has ended.
  std::vector<Artifact> artifacts;
  std::vector<std::exception_ptr> errors;
  std::vector<Warning> warnings;
};

Batch::Batch(Context context, std::vector<Request> requests, BuildOptions options)
    : state_(std::make_unique<State>(requests.size())) {
  auto work = [state = state_.get(), context = std::move(context), requests = std::move(requests),
               options = std::move(options), environment = Environment::current(),
               scopes = thread_scopes()]() mutable {
    Environment::pin(std::move(environment));
    thread_scopes() = std::move(scopes);
    state->build(context, requests, std::move(options));
    state->end();
  };
  const BlockedSignals blocked;
  try {
    state_->thread = std::thread(std::move(work));
  } catch (const std::system_error& error) {
    throw Error(ErrorKind::runtime, std::string("cannot start a batch's thread: ") + error.what());
  }
}

Batch::Batch(Batch&&) noexcept = default;

Batch& Batch::operator=(Batch&& other) noexcept {
  Batch replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

Batch::~Batch() {
  if (!state_) return;
  if (state_->owner == ::getpid()) {
    cancel();
    state_->thread.join();
  } else {
    // A forked child lacks the batch's thread, and the mutex may stay locked, so leak the state.
    [[maybe_unused]] const State* const abandoned = state_.release();
  }
}

bool Batch::wait_for(std::chrono::duration<double> time) const {
  if (state_->has_ended) return true;
  if (state_->owner != ::getpid()) {
    throw Error(ErrorKind::usage,
                "this batch runs in the process that started it; after a fork, start another");
  }
  if (!(time.count() > 0)) return false;
  std::unique_lock lock(state_->mutex);
  return state_->ended.wait_for(lock, std::min(time, longest_wait),
                                [&] { return state_->has_ended.load(); });
}

void Batch::cancel() const {
  state_->is_cancelled = true;
}

Result Batch::result(std::size_t place) const {
  if (place >= state_->errors.size()) {
    throw Error(ErrorKind::usage, "a batch of " + std::to_string(state_->errors.size()) +
                                      " has no request at place " + std::to_string(place) +
                                      "; the first is at 0");
  }
  while (!wait_for(longest_wait)) continue;
  if (state_->errors[place]) std::rethrow_exception(state_->errors[place]);
  return {{state_->artifacts[place]}, state_->warnings};
}

}  // namespace hawk
