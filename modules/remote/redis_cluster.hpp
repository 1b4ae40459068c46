#pragma once

#include "modules/remote/connection.hpp"

namespace hawk::remote {

/// One Redis server, or all of a Redis Cluster. A command goes to the server in the URL, which says
/// so if another has its key. That costs a round trip, where a map of the cluster would have to be
/// fetched by every process. It is safe from several threads.
class RedisCluster {
 public:
  RedisCluster(Options options, LiveCounters& counters)
      : options_(std::move(options)), counters_(counters) {}

  /// As in a Connection. Each command has one key, and those for the same key keep their order.
  std::vector<Reply> exchange(const std::vector<Command>& commands);

 private:
  struct Route {
    Server server;
    bool is_asking = false;  ///< The key is on its way there, and the server needs ASKING first.

    auto operator<=>(const Route&) const = default;
  };

  Route first_route(const Command& command);
  Route follow(const Command& command, const Reply& redirect, const Server& from);
  Connection& connection_to(const Server& server);

  const Options options_;
  LiveCounters& counters_;
  std::mutex mutex_;
  std::map<Server, Connection> connections_;
  std::map<std::string, Server, std::less<>> moved_keys_;
};

}  // namespace hawk::remote
