#include "cli/events.hpp"

#include <fmt/format.h>

#include <array>

namespace hawk::cli {
namespace {

using launcher::Event;

std::string outcome_name(Event::Kind kind) {
  if (kind == Event::hit) return "hit";
  if (kind == Event::partial_hit) return "partial_hit";
  return kind == Event::miss ? "miss" : "passed_through";
}

double seconds_of(std::chrono::microseconds time) {
  return std::chrono::duration<double>(time).count();
}

std::string counted(std::uint64_t count, const char* one, const char* several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

}  // namespace

std::string change_text(const Change& change) {
  if (change.what == "new") return change.name + " has not been built before";
  if (change.what == "evicted") return change.name + " was built like this before, and evicted";
  if (change.what == "flag") {
    if (change.name == "order") return "the flags are in another order";
    if (change.name == "all") return "the same source was built with other flags";
    return "flag " + change.name +
           (change.new_value.size() > change.old_value.size() ? " is new" : " is gone");
  }
  if (change.what == "source" && change.name == "folder") {
    if (change.new_value.empty()) return "the earlier result is tied to " + change.old_value;
    if (change.old_value.empty()) return "this command is tied to " + change.new_value;
  }
  const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
  return change.what + " " + change.name + ": " + shown(change.old_value) + " -> " +
         shown(change.new_value);
}

Json changes_json(const std::vector<Change>& changes) {
  auto json = Json::array();
  for (const auto& [what, name, before, now] : changes) {
    json.push_back({{"what", what}, {"name", name}, {"old", before}, {"new", now}});
  }
  return json;
}

std::string utc_text(std::chrono::system_clock::time_point when) {
  const auto seconds = std::chrono::system_clock::to_time_t(when);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&seconds, &parts));
  return text.data();
}

std::string summary_text(const launcher::Counters& counters) {
  std::uint64_t passed = 0;
  Strings reasons;
  for (const auto& [reason, count] : counters.passed_through) {
    passed += count;
    reasons.push_back(fmt::format("{} {}", count, reason));
  }
  return fmt::format(
      "{}, {}, {}, {} passed through{}; {:.1f} s saved", counted(counters.hits, "hit", "hits"),
      counted(counters.partial_hits, "partial hit", "partial hits"),
      counted(counters.misses, "miss", "misses"), passed,
      reasons.empty() ? "" : " (" + join(reasons, ", ") + ")", seconds_of(counters.saved));
}

Json counters_json(const launcher::Counters& counters) {
  return {{"hits", counters.hits},
          {"partial_hits", counters.partial_hits},
          {"misses", counters.misses},
          {"passed_through", counters.passed_through},
          {"seconds_saved", seconds_of(counters.saved)}};
}

void add_event_rows(const Event& event, Strings first, std::vector<Strings>& rows) {
  first.push_back(event.label);
  first.push_back(replace_all(outcome_name(event.kind), "_", " ") +
                  (event.reason.empty() ? "" : ": " + event.reason));
  rows.push_back(std::move(first));
  for (const auto& change : event.changed) rows.push_back({"    " + change_text(change)});
  // This comes last, or a note on a precompiled header would be read as the cause of the miss.
  if (!event.detail.empty()) rows.push_back({"    " + event.detail});
}

Json event_json(const Event& event) {
  return {{"source", event.label},
          {"outcome", outcome_name(event.kind)},
          {"reason", event.reason},
          {"detail", event.detail},
          {"changed", changes_json(event.changed)}};
}

}  // namespace hawk::cli
