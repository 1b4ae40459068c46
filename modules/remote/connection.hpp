// hiredis formats the commands and parses the replies, but hawk manages the socket. hiredis's own
// socket raises SIGPIPE, is inherited by child processes, and has no deadline for a name look-up or
// a reply that arrives slowly.
#pragma once

#include <mutex>

#include "modules/remote/socket.hpp"

struct redisReader;

namespace hawk::remote {

using Command = std::vector<std::string_view>;

/// A Redis reply. Arrays are not supported, because no command that hawk sends returns one.
struct Reply {
  std::optional<std::string> text;  ///< This is nullopt for a nil or integer reply.
  std::string error;                ///< The error text, with its leading minus sign.

  /// The key holds something that hawk did not put there.
  bool is_wrong_type() const { return error.starts_with("-WRONGTYPE"); }
  /// Another server of the cluster has the key.
  bool is_redirect() const { return error.starts_with("-MOVED ") || error.starts_with("-ASK "); }
};

/// A connection to Redis, which is made on first use. Safe from several threads.
class Connection {
 public:
  Connection(const Options& options, Server server, LiveCounters& counters)
      : options_(options), server_(std::move(server)), counters_(counters) {}

  /// Sends the commands and returns their replies, in one round trip. Throws Refusal or Fault.
  /// After a Fault that is not a Refusal, every later call throws too.
  std::vector<Reply> exchange(const std::vector<Command>& commands);

 private:
  std::vector<Command> greeting() const;
  std::vector<Reply> converse(const std::vector<Command>& commands, Deadline& deadline);
  std::size_t send_some(std::string_view& bytes, Deadline& deadline);
  std::size_t receive_some(redisReader& reader, Deadline& deadline);
  std::string censored(std::string text) const;

  const Options& options_;
  const Server server_;
  LiveCounters& counters_;
  std::mutex mutex_;
  std::unique_ptr<Socket> socket_;
  Clock::time_point last_used_;
  std::string failure_;
};

}  // namespace hawk::remote
