#include "build/explain.hpp"

#include <algorithm>

#include "build/entries.hpp"

namespace hawk {
namespace {

// A new toolkit changes hundreds of headers, and the first few say it all.
constexpr std::size_t most_files_named = 20;

// The earlier build that differs least; of equals, the latest.
struct Nearest {
  std::vector<Change> changes;
  std::uint64_t stored_at = 0;
  Digest key;

  bool is_found() const { return !key.empty(); }
  void offer(std::vector<Change> other, std::uint64_t when, Digest its_key) {
    if (is_found() && std::pair(other.size(), stored_at) >= std::pair(changes.size(), when)) return;
    *this = {std::move(other), when, std::move(its_key)};
  }
};

std::optional<Record> fetch(Cache& cache, const std::string& key) {
  const auto bytes = cache.get(key);
  return bytes ? decode(*bytes) : std::nullopt;
}

std::vector<Change> compare_facts(const std::vector<Fact>& before, const std::vector<Fact>& now) {
  std::map<std::pair<std::string, std::string>, Change> by_name;
  const auto add = [&](const Fact& fact, std::string Change::* side) {
    auto& change = by_name.try_emplace({fact.what, fact.name}, fact.what, fact.name).first->second;
    change.*side += ((change.*side).empty() ? "" : " ") + fact.value;
  };
  for (const auto& fact : before) add(fact, &Change::old_value);
  for (const auto& fact : now) add(fact, &Change::new_value);
  std::vector<Change> changes;
  for (auto& [name, change] : by_name) {
    if (change.old_value != change.new_value) changes.push_back(std::move(change));
  }
  // With another plugin or version every tool differs, and that goes without saying.
  const auto headline = std::ranges::find_if(changes, [](const Change& change) {
    return change.what == "toolchain" && (change.name == "plugin" || change.name == "version");
  });
  if (headline == changes.end()) return changes;
  std::erase_if(changes, [&, kept = *headline](const Change& change) {
    return change != kept &&
           (change.what == "toolchain" || (kept.name == "plugin" && change.what != "source"));
  });
  return changes;
}

std::string value_before(const Input& input) {
  if (uses_content(input.use)) return short_hex(input.digest);
  return input.use == Use::absent ? "" : "present";
}

std::string value_now(const Input& input, const std::string& path, FileView& files) {
  if (!files.exists(path)) return "";
  const bool is_mere_folder = files.is_folder(path) && input.use != Use::listed;
  return is_mere_folder ? "present" : short_hex(files.digest(path));
}

std::vector<Change> compare_inputs(const Step& step, const Record& record, FileView& files) {
  const auto& project = step.plan.setup.session.project_dir;
  std::vector<Change> changes;
  for (const auto& [name, path] : record.pins) {
    const Root* root = find_root(step.roots, name);
    if (!root || root->path == path) continue;
    changes.push_back({root->is_toolchain ? "toolchain" : "source", "folder", path, root->path});
  }
  for (const auto& input : record.inputs) {
    const auto path = locate(input, step.roots);
    if (path.empty()) continue;
    const auto shown = display_path(path, project);
    if (files.matches(input, path)) {
      const auto twin = input.twin.empty() ? "" : twin_now(input, record, step.roots, files);
      if (twin != input.twin) changes.push_back({"header", shown, input.twin, twin});
      continue;
    }
    // The source's own change is among the facts.
    if (shown == step.label || changes.size() >= most_files_named) continue;
    const Change change{input.use == Use::program ? "toolchain" : "header", shown,
                        value_before(input), value_now(input, path, files)};
    if (std::ranges::count(changes, shown, &Change::name) == 0) changes.push_back(change);
  }
  return changes;
}

Nearest nearest_state(const Step& step, const Digest& key, const Digest& place, FileView& files) {
  Cache& cache = step.plan.setup.cache();
  Nearest nearest;
  for (const auto& state : state_keys(cache, key, place)) {
    if (const auto record = fetch(cache, state); record && (record->source == step.label)) {
      nearest.offer(compare_inputs(step, *record, files), record->stored_at, key);
    }
  }
  return nearest;
}

}  // namespace

std::vector<Change> explain_miss(const Step& step, FileView& files) {
  if (auto same_key = nearest_state(step, step.key, step.place, files); !same_key.changes.empty()) {
    return std::move(same_key.changes);
  }
  Cache& cache = step.plan.setup.cache();
  const auto prefix = history_prefix(step);
  Nearest build;
  for (const auto& key : cache.keys(prefix)) {
    const auto earlier = fetch(cache, key);
    if (!earlier) continue;
    auto changes = compare_facts(earlier->facts, step.facts);
    const auto its_key = key.substr(prefix.size());
    // Another project's file of this name is another kernel, unless it has the same bytes. And a
    // build that differs only in its key is another unit of this very request.
    const bool is_stranger = earlier->source != step.plan.setup.session.project_dir &&
                             std::ranges::count(changes, "source", &Change::what) > 0;
    if (is_stranger || (changes.empty() && its_key != step.key)) continue;
    build.offer(std::move(changes), earlier->stored_at, its_key);
  }
  if (!build.is_found()) {
    auto changes = step.unfit ? compare_inputs(step, *step.unfit, files) : std::vector<Change>();
    if (changes.empty()) changes.push_back({"new", step.label});
    return changes;
  }

  // Headers may have changed as well, but those of another toolchain are not worth comparing.
  if (std::ranges::count(build.changes, "toolchain", &Change::what) == 0) {
    for (auto& change : nearest_state(step, build.key, step.place, files).changes) {
      build.changes.push_back(std::move(change));
    }
  }
  if (build.changes.empty()) return {{"evicted", step.label}};
  return std::move(build.changes);
}

}  // namespace hawk
