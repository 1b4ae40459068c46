//   hawk:v1:NAME         a list of sealed records, the newest first
//   hawk:v1:NAME:lease   its holder's random token
#include "database/usage.hpp"
#include "hawk/ext.hpp"
#include "modules/remote/redis_cluster.hpp"

namespace hawk::remote {
namespace {

// Entries need an expiry time, because some Redis policies evict only keys that have one.
constexpr const char* entry_seconds = "2592000";
constexpr const char* extend_script =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end";

std::string list_key(const std::string& name) {
  return "hawk:v1:" + name;
}

std::string lease_key(const std::string& name) {
  return list_key(name) + ":lease";
}

class RedisBackend : public Backend {
 public:
  RedisBackend(const Options& options, LiveCounters& counters)
      : is_writable_(options.is_writable), main_(options, counters), renewals_(options, counters) {}

  std::vector<std::optional<std::string>> get(const Strings& names, std::size_t skipped) override {
    const auto index = std::to_string(skipped);
    Strings keys;
    for (const auto& name : names) keys.push_back(list_key(name));
    std::vector<Command> commands;
    for (const auto& key : keys) commands.push_back({"LINDEX", key, index});
    std::vector<std::optional<std::string>> values;
    for (Reply& reply : main_.exchange(commands)) {
      // A key that holds something other than a list is treated as one damaged value.
      values.push_back(reply.is_wrong_type() && skipped == 0 ? "" : std::move(reply.text));
    }
    return values;
  }

  void put(const std::string& name, std::string value) override {
    const auto key = list_key(name), last = std::to_string(is_note(name) ? 0 : values_per_name - 1);
    std::vector<Command> commands = {{"LPUSH", key, value}, {"LTRIM", key, "0", last}};
    if (is_evictable(name)) commands.push_back({"EXPIRE", key, entry_seconds});
    if (!main_.exchange(commands).front().is_wrong_type()) return;
    commands.insert(commands.begin(), {"DEL", key});
    main_.exchange(commands);
  }

  void check() override {
    get({"check"}, 0);
    holder("check", is_writable_ ? "check" : "");
    if (!is_writable_) return;
    extend({"check"}, "check", {});
    put("check", "");
    main_.exchange({{"DEL", list_key("check")}});
  }

  bool has_leases() override { return true; }

  std::string holder(const std::string& name, const std::string& claimant) override {
    const auto key = lease_key(name), time = std::to_string(lease_time().count());
    std::vector<Command> commands = {{"GET", key}};
    if (!claimant.empty())
      commands.insert(commands.begin(), {"SET", key, claimant, "NX", "PX", time});
    return main_.exchange(commands).back().text.value_or("");
  }

  void extend(const Strings& names, const std::string& owner,
              std::chrono::milliseconds time) override {
    const auto milliseconds = std::to_string(time.count());
    Strings keys;
    for (const auto& name : names) keys.push_back(lease_key(name));
    std::vector<Command> commands;
    for (const auto& key : keys)
      commands.push_back({"EVAL", extend_script, "1", key, owner, milliseconds});
    // A renewal must not queue behind a large entry.
    (time.count() == 0 ? main_ : renewals_).exchange(commands);
  }

 private:
  const bool is_writable_;
  RedisCluster main_, renewals_;
};

}  // namespace

std::unique_ptr<Backend> redis_backend(const Options& options, LiveCounters& counters) {
  return std::make_unique<RedisBackend>(options, counters);
}

}  // namespace hawk::remote
