#include "modules/remote/redis_cluster.hpp"

namespace hawk::remote {
namespace {

constexpr int most_redirects = 5;

std::string_view key_of(const Command& command) {
  return command.at(command.front() == "EVAL" ? 3 : 1);
}

}  // namespace

std::vector<Reply> RedisCluster::exchange(const std::vector<Command>& commands) {
  std::vector<Reply> replies(commands.size());
  std::map<Route, std::vector<std::size_t>> open;
  for (std::size_t i = 0; i < commands.size(); ++i) open[first_route(commands[i])].push_back(i);
  for (int redirects = 0; !open.empty(); ++redirects) {
    if (redirects > most_redirects) throw Fault("its servers keep redirecting to each other");
    for (const auto& [route, indices] : std::exchange(open, {})) {
      std::vector<Command> batch;
      for (const auto index : indices) {
        if (route.is_asking) batch.push_back({"ASKING"});
        batch.push_back(commands[index]);
      }
      auto answers = connection_to(route.server).exchange(batch);
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const auto index = indices[i];
        replies[index] = std::move(answers[route.is_asking ? (2 * i) + 1 : i]);
        if (replies[index].is_redirect())
          open[follow(commands[index], replies[index], route.server)].push_back(index);
      }
    }
  }
  return replies;
}

RedisCluster::Route RedisCluster::first_route(const Command& command) {
  const std::lock_guard lock(mutex_);
  const auto moved = moved_keys_.find(key_of(command));
  return {moved == moved_keys_.end() ? Server{options_.address.place, options_.address.port}
                                     : moved->second};
}

// A redirect is "-MOVED SLOT HOST:PORT", or the same with ASK. With no host, it means the same one.
RedisCluster::Route RedisCluster::follow(const Command& command, const Reply& redirect,
                                         const Server& from) {
  const auto target = redirect.error.substr(redirect.error.rfind(' ') + 1);
  const auto colon = target.rfind(':');
  if (colon == std::string::npos) throw Fault("it does not answer as Redis does");
  const Route route{{colon == 0 ? from.host : target.substr(0, colon), target.substr(colon + 1)},
                    redirect.error.starts_with("-ASK")};
  const std::lock_guard lock(mutex_);
  if (!route.is_asking) moved_keys_.insert_or_assign(std::string(key_of(command)), route.server);
  return route;
}

Connection& RedisCluster::connection_to(const Server& server) {
  const std::lock_guard lock(mutex_);
  return connections_.try_emplace(server, options_, server, counters_).first->second;
}

}  // namespace hawk::remote
