// hiredis writes the commands and reads the replies. The socket is ours, because hiredis's own
// raises SIGPIPE, is inherited by children, and has no deadline for a name look-up or a reply that
// trickles in.
#pragma once

#include <mutex>

#include "modules/remote/backend.hpp"
#include "util/files.hpp"

struct redisReader;

namespace hawk::remote {

using Command = std::vector<std::string_view>;

/// Anything but an array, which no command of ours gives.
struct Reply {
  std::optional<std::string> text;  ///< Empty for nil and for a number.
  std::string error;                ///< With its leading minus sign.

  /// The key holds something that hawk did not put there.
  bool is_wrong_type() const { return error.starts_with("-WRONGTYPE"); }
};

/// A connection to Redis, which is made on first use. Safe from several threads.
class Connection {
 public:
  Connection(const Options& options, LiveCounters& counters)
      : options_(options), counters_(counters) {}

  /// The replies, in one round trip. Throws Refusal; or Fault, and from then on always does.
  std::vector<Reply> exchange(const std::vector<Command>& commands);

 private:
  std::vector<Command> greeting() const;
  std::vector<Reply> converse(const std::vector<Command>& commands, Deadline& deadline);
  void send_some(std::string_view& bytes, Deadline& deadline);
  std::size_t receive_some(redisReader& reader, Deadline& deadline);
  std::string censored(std::string text) const;

  const Options options_;
  LiveCounters& counters_;
  std::mutex mutex_;
  Fd socket_;
  Clock::time_point last_used_;
  std::string failure_;
};

}  // namespace hawk::remote
