#include "modules/fastpath/recent.hpp"

#include <unordered_map>

#include "modules/fastpath/conditions.hpp"
#include "util/per_thread.hpp"

namespace hawk::fastpath {
namespace {

constexpr std::size_t most_bytes = 32 << 20, most_keys = 10'000;

struct Table {
  std::unordered_map<std::string, Recent> answers;
  std::unordered_set<std::size_t> asked;
  std::size_t bytes = 0;
};

}  // namespace

const Recent* find_recent(const std::string& key, const Environment& environment) {
  Table& recents = per_thread<Table>();
  const auto found = recents.answers.find(key);
  if (found == recents.answers.end()) return nullptr;
  const Recent& recent = found->second;
  if (recent.environment.get() == &environment &&
      std::chrono::steady_clock::now() < recent.trusted_until &&
      conditions_hold(recent.conditions, environment)) {
    return &recent;
  }
  recents.answers.erase(found);
  return nullptr;
}

bool is_repeated(const std::string& key) {
  Table& recents = per_thread<Table>();
  if (recents.asked.size() > most_keys) recents.asked.clear();
  return !recents.asked.insert(std::hash<std::string>()(key)).second;
}

void keep_recent(const std::string& key, Recent recent) {
  Table& recents = per_thread<Table>();
  auto bytes = key.size() + recent.conditions.size() + 1024;
  for (const auto& [target, entry] : recent.result.artifacts.front().entries)
    bytes += entry.binary.size() + entry.provenance.size();
  recents.bytes += bytes;
  if (recents.bytes > most_bytes) {
    recents.answers.clear();
    recents.bytes = bytes;
  }
  if (bytes <= most_bytes) recents.answers.insert_or_assign(key, std::move(recent));
}

}  // namespace hawk::fastpath
