#include "hawk/cache.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/events.hpp"
#include "modules/remote/admin.hpp"
#include "modules/remote/archive.hpp"

namespace hawk::cli {
namespace {

void show_stats(const cache::Stats& stats, Report& report) {
  report.json = {{"dir", stats.dir.string()},      {"file_system", stats.file_system},
                 {"entries", stats.entries},       {"bytes", stats.bytes},
                 {"disk_bytes", stats.disk_bytes}, {"max_bytes", stats.max_bytes},
                 {"problem", stats.problem}};
  report.text =
      table({{"folder", fmt::format("{} ({})", stats.dir.string(), stats.file_system)},
             {"entries", std::to_string(stats.entries)},
             {"records", size_text(stats.bytes)},
             {"on disk", size_text(stats.disk_bytes) + " of " + size_text(stats.max_bytes)}});
  report.text += stats.problem;
}

void show_remote(const std::optional<remote::Stats>& stats, Report& report) {
  if (!stats) return;
  const auto* mode = stats->is_writable ? "on" : "read-only";
  Json& json = report.json["remote"] = {{"address", stats->address},
                                        {"mode", mode},
                                        {"signed", stats->is_signed},
                                        {"paused_seconds", stats->pause_left.count()},
                                        {"problem", stats->problem}};
  std::vector<Strings> rows;
  for (std::size_t i = 0; i < stats->counters.size(); ++i) {
    const std::string name = remote::counter_names.at(i);
    const auto count = stats->counters.at(i);
    json[name] = count;
    rows.push_back({replace_all(name, "_", " "),
                    name.starts_with("bytes") ? size_text(count) : std::to_string(count)});
  }
  if (!stats->problem.empty()) rows.push_back({"last problem", stats->problem});
  if (const auto left = stats->pause_left.count())
    rows.push_back({"paused for", fmt::format("{} s more", left)});
  if (!report.text.ends_with('\n')) report.text += '\n';
  report.text += fmt::format("remote {} ({}, {})\n{}", stats->address, mode,
                             stats->is_signed ? "signed" : "not signed", table(rows, "    "));
}

void show_archive(const Options& options, const remote::Archived& done, Report& report) {
  report.warn(done.warnings);
  report.json = {{"path", options.inputs.front()},
                 {"entries", done.entries},
                 {"tuning_results", done.tuning_results},
                 {"bytes", done.bytes}};
  report.text = fmt::format("{}ed entries: {}; tuning results: {}; {}: {}",
                            options.command.substr(options.command.find(' ') + 1), done.entries,
                            done.tuning_results, options.inputs.front(), size_text(done.bytes));
}

void show_counters(const launcher::Counters& counters, Report& report) {
  report.json["counters"] = counters_json(counters);
  if (!report.text.ends_with('\n')) report.text += '\n';
  report.text += "compilers' commands: " + summary_text(counters);
}

void show_misses(std::vector<launcher::Event> events, Report& report) {
  constexpr std::size_t most_shown = 50;
  // Merged events have no label.
  std::erase_if(events, [](const auto& event) { return event.label.empty(); });
  std::vector<Strings> rows;
  auto& misses = report.json["misses"] = Json::array();
  for (auto i = events.size() - std::min(events.size(), most_shown); i < events.size(); ++i) {
    const auto time = utc_text(events[i].time);
    add_event_rows(events[i], {time}, rows);
    misses.emplace_back(event_json(events[i]))["time"] = time;
  }
  report.text = rows.empty() ? "no compiler's command has missed" : table(rows);
}

void show_list(const std::vector<cache::Item>& items, Report& report) {
  std::vector<Strings> rows = {{"KEY", "LAST USED", "SIZE", "PLUGIN", "SOURCE", "ARCHS"}};
  auto& entries = report.json["entries"] = Json::array();
  for (const auto& item : items) {
    const auto used = utc_text(item.last_used);
    rows.push_back({item.key.substr(0, 12), used, size_text(item.bytes), item.plugin, item.source,
                    join(item.archs, " ")});
    entries.push_back({{"key", item.key},
                       {"source", item.source},
                       {"plugin", item.plugin},
                       {"archs", item.archs},
                       {"bytes", item.bytes},
                       {"last_used", used}});
  }
  report.text = items.empty() ? "the cache is empty" : table(rows);
}

void show_verdict(const cache::Report& done, Report& report) {
  report.json = {{"damaged", done.damaged}, {"kept", done.kept}};
  report.text =
      fmt::format("the cache {}; whole entries: {}",
                  done.damaged ? "was damaged and has been repaired" : "is sound", done.kept);
}

void show_removal(const cache::Report& done, Report& report) {
  report.json = {{"removed", done.removed}, {"kept", done.kept}, {"freed_bytes", done.freed_bytes}};
  report.text = fmt::format("entries removed: {}; kept: {}; freed: {}", done.removed, done.kept,
                            size_text(done.freed_bytes));
}

}  // namespace

void run_cache(const Invocation& invocation, Report& report) {
  const auto& [options, context_options, context] = invocation;
  if (options.command == "cache stats") {
    show_stats(cache::stats(context), report);
    const launcher::EventLog log(context);
    show_counters(launcher::count(log.all()), report);
    if (options.zero) log.clear();
    return show_remote(remote::stats(context), report);
  }
  if (options.command == "cache misses")
    return show_misses(launcher::EventLog(context).all(), report);
  if (!options.inputs.empty()) {
    const auto action =
        options.command == "cache export" ? remote::export_archive : remote::import_archive;
    return show_archive(options, action(context, options.inputs.front()), report);
  }
  if (options.command == "cache list") return show_list(cache::list(context), report);
  if (options.command == "cache verify") return show_verdict(cache::verify(context), report);
  if (options.command == "cache clear") return show_removal(cache::clear(context), report);
  std::optional<std::chrono::seconds> unused_for;
  if (options.unused_seconds) unused_for.emplace(*options.unused_seconds);
  show_removal((options.remote ? remote::prune : cache::prune)(context, unused_for), report);
}

}  // namespace hawk::cli
