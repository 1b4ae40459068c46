#include "build/pipeline.hpp"
#include "cli/commands.hpp"
#include "cli/depfile.hpp"
#include "cli/embed.hpp"
#include "cli/kernels.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "cli/trace.hpp"
#include "hawk/bundle.hpp"

namespace hawk::cli {
namespace {

std::string change_text(const Change& change) {
  if (change.what == "new") return change.name + " has not been built before";
  if (change.what == "evicted") return change.name + " was built like this before, and evicted";
  const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
  return change.what + " " + change.name + ": " + shown(change.old_value) + " -> " +
         shown(change.new_value);
}

std::string outcome_text(const Entry& entry, bool is_build) {
  if (entry.hit) return entry.origin == "cache" ? "hit" : "hit (" + entry.origin + ")";
  if (!is_build) return "miss";
  return entry.compiled_sources.empty() ? "linked" : "compiled";
}

Json entry_json(const Entry& entry, const std::string& path) {
  Json json = {{"hit", entry.hit}, {"origin", entry.origin}};
  if (!path.empty()) json["path"] = path;
  json.update(describe_entry(entry));
  json["compiled"] = entry.compiled;
  json["compiled_sources"] = entry.compiled_sources;
  json["changed"] = Json::array();
  for (const auto& [what, name, before, now] : entry.changed) {
    json["changed"].push_back({{"what", what}, {"name", name}, {"old", before}, {"new", now}});
  }
  json["log"] = entry.log;
  return json;
}

void add_resources(const Entry& entry, std::vector<Strings>& rows) {
  auto kernels = entry.kernels;
  std::erase_if(kernels, [](const Kernel& kernel) { return !kernel.registers; });
  for (const auto& line : kernel_lines(kernels)) rows.push_back({"    " + line});
}

std::string path_of(const Artifact& artifact, const std::string& target, const Options& options) {
  if (options.out.empty()) return options.embed;
  return std::filesystem::path(options.out) / bundle::file_name(artifact, target);
}

// Adds what the results were made from, if `dependencies` holds something.
Result build(const Invocation& invocation, const std::vector<Request>& requests,
             const BuildOptions& hooks, std::optional<Dependencies>& dependencies) {
  Session session(invocation.context, hooks);
  session.dependencies = dependencies;
  auto result = run_pipeline(session, requests, Goal::build);
  dependencies = std::move(session.dependencies);
  return result;
}

Dependencies files_named(const Invocation& invocation, const std::vector<Request>& requests) {
  Dependencies named;
  if (const auto& project = invocation.context_options.project) named.files.insert(project->file);
  for (const Request& request : requests) {
    for (const Source& source : request.sources) {
      named.files.insert(absolute_path(source.name.native(), real_path(".")));
    }
  }
  return named;
}

// After a failure these stay as they were, and so out of date.
void write_for_build_system(const Result& result, const Options& options,
                            const std::optional<Dependencies>& dependencies) {
  Strings outputs;
  if (!options.embed.empty()) write_embedded(result, outputs.emplace_back(options.embed));
  if (!dependencies) return;
  for (const auto& artifact : result.artifacts) {
    for (const auto& [target, entry] : artifact.entries) {
      if (options.embed.empty()) outputs.push_back(path_of(artifact, target, options));
    }
  }
  write_depfile(options.depfile, outputs, *dependencies);
}

void describe(const Result& result, const Options& options, Report& report) {
  const bool is_build = options.command == "build";
  std::vector<Strings> rows;
  auto& artifacts = report.json["artifacts"] = Json::array();
  for (const auto& artifact : result.artifacts) {
    auto entries = Json::object();
    for (const auto& [target, entry] : artifact.entries) {
      const auto path = is_build ? path_of(artifact, target, options) : "";
      if (options.json) entries[target] = entry_json(entry, path);
      rows.push_back({artifact.name, outcome_text(entry, is_build), entry.plugin,
                      join(entry.images, " "), path});
      for (const auto& change : entry.changed) {
        if (!is_build || change.what != "new") rows.push_back({"    " + change_text(change)});
      }
      if (!options.json && is_build) add_resources(entry, rows);
      if (is_build) report.log += entry.log;
    }
    artifacts.push_back({{"name", artifact.name}, {"entries", std::move(entries)}});
  }
  report.text = table(rows);
}

}  // namespace

void run_build(const Invocation& invocation, Report& report) {
  const auto& [options, context_options, context] = invocation;
  using Clock = std::chrono::steady_clock;
  const auto trace = options.trace.empty() ? nullptr : std::make_unique<Trace>();
  auto start = Clock::now();
  auto requests = make_requests(options, context_options.project);
  apply_options(options, context, requests, report.warnings);
  if (trace) trace->add({"choose the targets", start, Clock::now()});

  const bool is_build = options.command == "build";
  auto hooks = terminal_hooks();
  if (trace) hooks.trace = [&](const TraceEvent& event) { trace->add(event); };
  std::optional<Dependencies> dependencies;
  if (!options.depfile.empty()) dependencies = files_named(invocation, requests);
  Result result;
  try {
    result =
        is_build ? build(invocation, requests, hooks, dependencies) : context.explain(requests);
  } catch (const BuildError& error) {
    result = error.partial();
    report.error = error;
  }
  finish_terminal();
  report.warn(result.warnings);
  start = Clock::now();
  if (is_build && !result.artifacts.empty() && !options.out.empty())
    bundle::write(result, options.out);
  if (is_build && !report.error) write_for_build_system(result, options, dependencies);
  if (trace) trace->add({"write the bundle", start, Clock::now()});
  describe(result, options, report);
  if (trace) trace->write(options.trace);
}

}  // namespace hawk::cli
