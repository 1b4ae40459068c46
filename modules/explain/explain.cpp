#include "modules/explain/explain.hpp"

#include <algorithm>
#include <array>

#include "modules/explain/other_machines.hpp"
#include "util/machine.hpp"

namespace hawk::explain {
namespace {

// A new toolkit changes hundreds of headers, and naming the first few is enough.
constexpr std::size_t most_files_named = 20;

// The earlier build that differs least. The one with the latest times wins a tie.
struct Nearest {
  using Times = std::array<std::uint64_t, 2>;

  std::vector<Change> changes;
  Times times{};
  Digest key;

  bool is_found() const { return !key.empty(); }
  void offer(std::vector<Change> other, Times its_times, Digest its_key) {
    if (is_found() && std::pair(other.size(), times) >= std::pair(changes.size(), its_times))
      return;
    *this = {std::move(other), its_times, std::move(its_key)};
  }
};

std::optional<Record> fetch(LocalCache& cache, const std::string& key) {
  auto bytes = cache.get(key);
  return bytes ? decode(std::move(*bytes)) : std::nullopt;
}

std::string value_before(const Input& input) {
  if (uses_content(input.kind)) return short_hex(input.digest);
  return input.kind == AccessKind::absent ? "" : "present";
}

std::string value_now(const Input& input, const std::string& path, InputChecker& files) {
  if (!files.exists(path)) return "";
  const bool is_mere_folder = files.is_folder(path) && input.kind != AccessKind::listed;
  return is_mere_folder ? "present" : short_hex(files.digest(path));
}

std::vector<Change> compare_inputs(const Miss& miss, const InputSet& record, InputChecker& files) {
  const auto& project = miss.project_dir;
  std::vector<Change> changes;
  for (const auto& [name, path] : record.pins) {
    const Root* root = find_root(miss.roots, name);
    if (!root || root->path == path) continue;
    changes.push_back(
        {name.starts_with("toolchain") ? "toolchain" : "source", "folder", path, root->path});
  }
  for (const Link& link : record.links) {
    const auto path = locate(link, miss.roots);
    const auto text = path.empty() ? link.text : files.system.link_text(path);
    if (text == link.text || changes.size() >= most_files_named) continue;
    const auto describe = [](const std::string& to) {
      return to.empty() ? "no link" : "link to " + to;
    };
    changes.push_back({miss.is_users(path) ? "header" : "toolchain", display_path(path, project),
                       describe(link.text), describe(text)});
  }
  for (const auto& [wanted, digest] : record.searches) {
    const auto& [variable, name] = wanted;
    const auto now = files.search(variable, name);
    if (now == digest) continue;
    changes.push_back({"toolchain", name + " on " + variable, short_hex(digest), short_hex(now)});
  }
  const auto twins = files.twins_now(record, miss.roots);
  for (const auto& input : record.inputs) {
    const auto path = locate(input, miss.roots);
    if (path.empty()) continue;
    const auto shown = display_path(path, project);
    if (files.matches(input, path)) {
      const auto twin = input.twin.empty() ? "" : twins.at(&input);
      if (twin != input.twin) changes.push_back({"header", shown, input.twin, twin});
      continue;
    }
    // A change to the source itself is already reported from the facts.
    if (shown == miss.label || changes.size() >= most_files_named) continue;
    const Change change{input.kind == AccessKind::program ? "toolchain" : "header", shown,
                        value_before(input), value_now(input, path, files)};
    if (std::ranges::count(changes, shown, &Change::name) == 0) changes.push_back(change);
  }
  return changes;
}

// Of two sets of headers that would each explain a miss, the user has edited the newer one.
std::uint64_t oldest_edit(const Miss& miss, const std::vector<Change>& changes,
                          InputChecker& files) {
  std::uint64_t oldest = 0;
  for (const Change& change : changes) {
    if (change.what != "header") continue;
    const auto time = files.stamp(absolute_path(change.name, miss.project_dir)).changed_ns;
    if (oldest == 0 || time < oldest) oldest = time;
  }
  return oldest;
}

Nearest nearest_state(const Miss& miss, const Digest& key, InputChecker& files) {
  Nearest nearest;
  auto states = miss.cache.keys(record_type::entry + key + miss.key.layout);
  if (states.empty()) {
    // A library that compiles in a new temporary folder each time never has the same layout twice.
    constexpr std::size_t most_compared = 4;
    states = miss.cache.keys(record_type::entry + key);
    states.resize(std::min(states.size(), most_compared));
  }
  for (const auto& state : states) {
    const auto record = fetch(miss.cache, state);
    if (!record || (record->source != miss.label && !miss.key_names_source)) continue;
    auto changes = compare_inputs(miss, *record, files);
    const auto edited = oldest_edit(miss, changes, files);
    nearest.offer(std::move(changes), {edited, record->stored_at}, key);
  }
  return nearest;
}

std::string history_of(const Step& step) {
  return history_prefix({step.plan.plugin.target, step.unit ? "compile" : "link", step.label});
}

Put step_history(const StepAction& action) {
  constexpr std::size_t builds_per_history = 64;
  const Step& step = action.step;
  return history_record(history_of(step), step.key, step.facts,
                        step.plan.context.request.project_dir, builds_per_history);
}

// A link's facts list each object under its source's name, though the source may be the same.
void blame_objects(const Step& link, std::vector<Change>& changes) {
  const auto is_object = [&](const Change& change) {
    const auto is_its_source = [&](std::size_t i) {
      return link.plan.sources[i].shown == change.name;
    };
    return change.what == "source" && std::ranges::any_of(link.plan.compiled, is_its_source);
  };
  if (!std::ranges::all_of(changes, is_object)) std::erase_if(changes, is_object);
  for (Change& change : changes) {
    if (is_object(change)) change.name = "the object of " + change.name;
  }
}

std::vector<Change> explain_step(const StepAction& action, InputChecker& files) {
  const Step& step = action.step;
  const RequestContext& context = step.plan.context;
  Miss miss{context.cache(), action.key, step.label,       context.request.project_dir,
            step.roots,      step.facts, history_of(step), step.is_users(),
            action.unfit};
  for (const auto& [name, setting] : context.settings().all) {
    if (step.unit && setting.spec->is_macro)
      miss.assumed.push_back({"setting", setting.spec->name, setting.spec->default_value});
  }
  auto changes = explain(miss, files);
  if (!step.unit) blame_objects(step, changes);
  return changes;
}

void explain_steps(std::span<StepAction* const> missed, InputChecker& files) {
  std::map<ActionCache*, std::vector<Unexplained>> by_cache;
  for (StepAction* action : missed) {
    action->changed = explain_step(*action, files);
    if (action->step.unit && is_new(action->changed) && !action->cache.tiers().empty()) {
      by_cache[&action->cache].push_back({note_of_machine(action->step.facts), action->changed});
    }
  }
  for (const auto& [cache, misses] : by_cache) compare_with_other_machines(*cache, misses);
}

class ToolchainNote : public CompileHelper {
 public:
  explicit ToolchainNote(const Compile& compile) : action_(compile.action) {}

  void conclude(const Record& /*unit*/) override {
    if (action_.cache.tiers().empty()) return;
    share_note(action_.cache, note_of_machine(action_.step.facts));
  }

 private:
  const StepAction& action_;
};

std::unique_ptr<CompileHelper> help_compile(const Compile& compile) {
  return std::make_unique<ToolchainNote>(compile);
}

}  // namespace

bool is_new(const std::vector<Change>& changes) {
  return changes.size() == 1 && changes.front().what == "new";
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
  // A different plugin or version implies that every tool differs, so omit those changes.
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

std::string history_prefix(const Strings& subject) {
  Sha256 hash;
  for (const auto& word : subject) hash.add_field(word);
  return record_type::history + hash.finish().substr(0, 16);
}

Put history_record(const std::string& prefix, const Digest& key, std::vector<Fact> facts,
                   const std::string& project_dir, std::size_t most) {
  Record history;
  history.facts = std::move(facts);
  history.source = project_dir;
  history.stored_at = nanoseconds_since_1970();
  return {prefix + key, encode(history), prefix.size(), most};
}

std::vector<Change> compare_with_history(LocalCache& cache, const std::string& prefix,
                                         const std::vector<Fact>& facts) {
  Nearest nearest;
  for (const auto& key : cache.keys(prefix)) {
    if (const auto earlier = fetch(cache, key))
      nearest.offer(compare_facts(earlier->facts, facts), {earlier->stored_at, 0}, key);
  }
  return std::move(nearest.changes);
}

std::vector<Change> explain(const Miss& miss, InputChecker& files) {
  if (auto same_key = nearest_state(miss, miss.key.digest, files); !same_key.changes.empty()) {
    return std::move(same_key.changes);
  }
  const auto& prefix = miss.history_prefix;
  Nearest build;
  for (const auto& key : miss.cache.keys(prefix)) {
    auto earlier = fetch(miss.cache, key);
    if (!earlier) continue;
    for (const Fact& fact : miss.assumed) {
      if (std::ranges::count(earlier->facts, fact.name, &Fact::name) == 0)
        earlier->facts.push_back(fact);
    }
    auto changes = compare_facts(earlier->facts, miss.facts);
    const auto its_key = key.substr(prefix.size());
    // A file of the same name in another project is a different kernel, unless it has the same
    // bytes. A build that differs only in its key is another unit of this same request.
    const bool is_stranger = earlier->source != miss.project_dir &&
                             std::ranges::count(changes, "source", &Change::what) > 0;
    if (is_stranger || (changes.empty() && its_key != miss.key.digest)) continue;
    build.offer(std::move(changes), {earlier->stored_at, 0}, its_key);
  }
  if (!build.is_found()) {
    auto changes = miss.unfit ? compare_inputs(miss, *miss.unfit, files) : std::vector<Change>();
    if (changes.empty()) changes.push_back({"new", miss.label});
    return changes;
  }

  // Headers may have changed as well, but those of another toolchain are not worth comparing.
  if (std::ranges::count(build.changes, "toolchain", &Change::what) == 0) {
    for (auto& change : nearest_state(miss, build.key, files).changes) {
      build.changes.push_back(std::move(change));
    }
  }
  if (build.changes.empty()) return {{"evicted", miss.label}};
  return std::move(build.changes);
}

extern constexpr Module module{
    .help_compile = help_compile, .explain_misses = explain_steps, .history_record = step_history};

}  // namespace hawk::explain
