#include "build/entries.hpp"

#include <algorithm>

namespace hawk {
namespace {

constexpr std::size_t states_per_place = 16;
constexpr std::size_t builds_per_history = 64;

// Names a state by what it requires, so that storing it again replaces it.
Digest state_of(const Record& record) {
  Sha256 state;
  for (const auto& [root, path] : record.pins) state.add_field(root).add_field(path);
  for (const auto& input : record.inputs) {
    state.add({reinterpret_cast<const char*>(&input.use), 1});
    state.add_field(input.root).add_field(input.path).add_field(input.digest).add_field(input.twin);
  }
  return state.finish().substr(0, 16);
}

}  // namespace

Strings state_keys(Cache& cache, const Digest& key, const Digest& place) {
  return cache.keys(record_type::entry + key + place);
}

std::string history_prefix(const Step& step) {
  Sha256 kernel;
  kernel.add_field(step.plan.plugin.target).add_field(step.unit ? "compile" : "link");
  return record_type::history + kernel.add_field(step.label).finish().substr(0, 16);
}

std::optional<Record> look_up(const Step& step, FileView& files) {
  Cache& cache = step.plan.setup.cache();
  Strings tried;
  // What was built in other folders may fit too, but there can be much of it.
  for (const auto& place : {step.place, Digest()}) {
    auto keys = state_keys(cache, step.key, place);
    for (const auto& key : keys) {
      if (contains(tried, key)) continue;
      const auto bytes = cache.get(key);
      auto record = bytes ? decode(*bytes) : std::nullopt;
      if (!record || record->blobs.empty() || !is_current(*record, step.roots, files)) continue;
      cache.touch(key);
      return record;
    }
    tried = std::move(keys);
  }
  return std::nullopt;
}

void store(const Step& step, Record& record) {
  Record history;
  history.facts = step.facts;
  history.source = step.plan.setup.session.project_dir;
  history.stored_at = record.stored_at =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const auto states = record_type::entry + step.key + step.place, builds = history_prefix(step);
  std::vector<Cache::Put> records;
  records.push_back({states + state_of(record), encode(record), states.size(), states_per_place});
  records.push_back({builds + step.key, encode(history), builds.size(), builds_per_history});
  step.plan.setup.cache().put(records);
}

}  // namespace hawk
