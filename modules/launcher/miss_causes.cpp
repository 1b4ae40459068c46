#include "modules/launcher/miss_causes.hpp"

#include "modules/explain/explain.hpp"

namespace hawk::launcher {
namespace {

constexpr std::size_t commands_per_history = 16, places_per_source = 4;

template <class FactOrChange>
bool is_place(const FactOrChange& each) {
  return each.what == "source" && (each.name == "folder" || each.name == "path");
}

std::string places_prefix(const explain::Note& note) {
  return explain::history_prefix({"places", note.name});
}

// Removes the changes that only repeat others.
void remove_repeats(std::vector<Change>& changes) {
  const auto all = changes;
  const bool has_other_flags = std::ranges::count(all, "flag", &Change::what) > 1;
  const bool has_moved = std::ranges::any_of(all, is_place<Change>);
  std::erase_if(changes, [&](const Change& each) {
    if (each.what == "flag")
      return (each.name == "order" && has_other_flags) || (each.name == "all" && has_moved);
    const auto is_it = [&](const Change& other) {
      return other.what == "source" && other.name == each.name;
    };
    return each.what == "header" && std::ranges::any_of(all, is_it);
  });
}

}  // namespace

std::string MissCauses::history_prefix() const {
  const auto& reading = command_.reading;
  return explain::history_prefix({"command", command_.stable_name(reading.sources.front()),
                                  command_.stable_name(reading.output)});
}

// It has one name for the same source in any checkout. A flag may hold a secret, so the flags are
// compared only by their hash.
explain::Note MissCauses::note() const {
  const auto source = command_.stable_name(command_.reading.sources.front());
  std::vector<Fact> subject, compared = {{"source", "path", command_.reading.sources.front()}};
  if (source == name_of(source)) compared.front().value = source;
  for (const Fact& fact : facts_) {
    if (explain::is_of_machine(fact) || is_place(fact)) {
      compared.push_back(fact);
    } else if (fact.what == "flag" && fact.name == "order") {
      compared.push_back({"flag", "all", fact.value});
    } else if (fact.what == "source" && fact.name == source) {
      subject.push_back({"command", std::string(name_of(source)), fact.value});
    }
  }
  return {subject, std::move(compared)};
}

std::vector<Put> MissCauses::history(const Digest& key) const {
  const auto its = note();
  return {
      explain::history_record(history_prefix(), key, facts_, command_.cwd, commands_per_history),
      explain::history_record(places_prefix(its), key, its.facts, command_.cwd, places_per_source)};
}

void MissCauses::share() const {
  ActionCache& actions = command_.context.actions();
  if (!actions.tiers().empty()) explain::share_note(actions, note());
}

std::vector<Change> MissCauses::compare_with_commands(const ActionKey& key,
                                                      const std::optional<InputSet>& unfit) const {
  const RequestContext& context = command_.context;
  InputChecker checker = command_.make_checker();
  auto changes =
      explain::explain({context.cache(), key, command_.label, command_.cwd, command_.roots, facts_,
                        history_prefix(), command_.is_users(), unfit, /*key_names_source=*/true},
                       checker);
  if (!explain::is_new(changes)) return changes;
  const auto its = note();
  auto elsewhere = explain::compare_with_history(context.cache(), places_prefix(its), its.facts);
  if (!elsewhere.empty()) return elsewhere;
  changes.front().name = command_.title();
  explain::compare_with_other_machines(context.actions(), {{its, changes}});
  return changes;
}

std::string MissCauses::advice_on_folders() const {
  if (command_.is_in_base_dir) {
    return "under launcher.base_dir, folders share a result if it does not hold their path, as "
           "debug information does, and if the relative path of the source is the same";
  }
  return command_.context.settings().text("launcher.base_dir").empty()
             ? "to share results between folders, set launcher.base_dir"
             : "launcher.base_dir has no effect, because the compiler's working directory is "
               "outside it";
}

Event MissCauses::event(const ActionKey& key, const std::optional<InputSet>& unfit,
                        std::vector<Change> unmet_conditions) const {
  Event event{.label = command_.title(), .changed = std::move(unmet_conditions)};
  if (event.changed.empty()) event.changed = compare_with_commands(key, unfit);
  remove_repeats(event.changed);
  if (std::ranges::any_of(event.changed, is_place<Change>)) event.detail = advice_on_folders();
  return event;
}

}  // namespace hawk::launcher
