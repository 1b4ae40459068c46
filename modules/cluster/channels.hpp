// The ways to a worker. Starting it on another machine is the engine's business.
#pragma once

#include "modules/cluster/engine.hpp"
#include "modules/cluster/protocol.hpp"

namespace hawk::cluster {

/// How long a reply is waited for.
struct Patience {
  Clock::duration silence;  ///< For a sign of life, where the worker can give one.
  Clock::time_point deadline;
  std::function<bool()> cancelled;
};

/// A worker that has not answered in time.
struct Timeout : Fault {
  using Fault::Fault;
};

/// The way to one worker, for one thread at a time. Its methods throw Fault, after which it is of
/// no more use.
class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// Whether the worker can take a job. It does not wait.
  virtual bool is_ready() { return true; }
  /// Returns the reply's message, or nullopt if the wait was cancelled.
  virtual std::optional<std::string> exchange(std::string_view message,
                                              const Patience& patience) = 0;
  /// Tells the worker to end, and does not wait for that.
  virtual void dismiss() {}
  /// Whether the next job will reach the same worker.
  virtual bool is_lasting() const { return false; }

  std::string host;  ///< The name of the machine that answered last, if any has.
};

/// Starts `command` with "hawk worker" appended, and talks to it over its streams.
std::unique_ptr<Channel> stream_channel(Command command);
/// Hands each job to an engine. An empty message gets an empty reply, once a worker has greeted.
std::unique_ptr<Channel> engine_channel(Engine engine);
/// An engine that runs `command` in a folder that has the job as a file.
Engine file_engine(Command command, std::string temp_dir);

}  // namespace hawk::cluster
