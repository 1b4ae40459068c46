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

void store(const std::vector<Step*>& steps) {
  const Setup& setup = steps.front()->plan.setup;
  const Span span(setup.session, "store");
  Cache& cache = setup.cache();
  std::vector<Cache::Put> small;
  for (Step* step : steps) {
    if (!step->record) continue;
    Record history;
    history.facts = step->facts;
    history.source = setup.session.project_dir;
    history.stored_at = step->record->stored_at =
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    const auto states = record_type::entry + step->key + step->place;
    const auto builds = history_prefix(*step);
    std::vector<Cache::Put> own;
    auto bytes = encode(*step->record);
    // Small ones share a commit, and so its wait for the disk.
    auto& records = bytes.size() < cache.max_bytes() / 256 ? small : own;
    records.push_back(
        {states + state_of(*step->record), std::move(bytes), states.size(), states_per_place});
    records.push_back({builds + step->key, encode(history), builds.size(), builds_per_history});
    if (!own.empty()) cache.put(own);
  }
  if (!small.empty()) cache.put(small);
}

std::optional<FileLock> try_lock(const Step& step) {
  return step.plan.setup.cache().try_lock(sha256(step.key + step.place));
}

}  // namespace hawk
