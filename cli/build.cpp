#include "cli/build_step.hpp"
#include "cli/commands.hpp"
#include "cli/events.hpp"
#include "cli/kernels.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "cli/trace.hpp"
#include "hawk/bundle.hpp"
#include "modules/launcher/launcher.hpp"
#include "util/file_kinds.hpp"
#include "util/system_view.hpp"

namespace hawk::cli {
namespace {

std::string outcome_text(const Entry& entry, bool is_build) {
  if (entry.hit) return entry.origin == "cache" ? "hit" : "hit (" + entry.origin + ")";
  if (!is_build) return "miss";
  if (entry.origin == "worker") return "compiled (worker)";
  return entry.compiled_sources.empty() ? "linked" : "compiled";
}

Json entry_json(const Entry& entry, const std::string& path) {
  Json json = {{"hit", entry.hit}, {"origin", entry.origin}};
  if (!path.empty()) json["path"] = path;
  json.update(describe_entry(entry));
  json["compiled"] = entry.compiled;
  json["compiled_sources"] = entry.compiled_sources;
  json["changed"] = changes_json(entry.changed);
  json["log"] = entry.log;
  return json;
}

void add_resources(const Entry& entry, std::vector<Strings>& rows) {
  auto kernels = entry.kernels;
  std::erase_if(kernels, [](const Kernel& kernel) { return !kernel.registers; });
  for (const auto& line : kernel_lines(kernels)) rows.push_back({"    " + line});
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
      const auto header = entry.details.find("precompiled_header");
      if (!is_build && header != entry.details.end()) {
        rows.push_back({"    precompiled header: " + header->second});
      }
      if (!options.json && is_build) add_resources(entry, rows);
      if (is_build) report.log += entry.log;
    }
    artifacts.push_back({{"name", artifact.name}, {"entries", std::move(entries)}});
  }
  report.text = table(rows);
}

// Returns false if the words are sources, which may follow "--" too.
bool explain_command(const Invocation& invocation, Report& report) {
  const Strings& words = invocation.options.program;
  const auto event = launcher::explain(invocation.context, words);
  if (!event) {
    const auto& project = invocation.context_options.project;
    const bool may_be_built = is_named_as_code(words.front()) ||
                              !invocation.options.targets.empty() ||
                              (project && !project->kernels.empty());
    if (may_be_built || SystemView(*Environment::current()).find_program(words.front()).empty())
      return false;
    throw Error(ErrorKind::usage, quote(words.front()) +
                                      " is not a compiler; put it after 'hawk run --', and then "
                                      "run 'hawk cache misses'");
  }
  std::vector<Strings> rows;
  add_event_rows(*event, {}, rows);
  report.text = table(rows);
  report.json = event_json(*event);
  return true;
}

}  // namespace

void run_build(const Invocation& invocation, Report& report) {
  const auto& [options, context_options, context] = invocation;
  if (!options.program.empty() && explain_command(invocation, report)) return;
  using Clock = std::chrono::steady_clock;
  const auto trace = options.trace.empty() ? nullptr : std::make_unique<Trace>();
  auto start = Clock::now();
  auto requests = make_requests(options, context_options.project);
  apply_options(options, context, requests, report.warnings);
  if (trace) trace->add({"choose the targets", start, Clock::now()});

  const bool is_build = options.command == "build";
  auto hooks = terminal_hooks();
  if (trace) hooks.trace = [&](const TraceEvent& event) { trace->add(event); };
  BuildStep step(invocation, requests);
  Result result;
  try {
    result = is_build ? step.build(hooks) : context.explain(requests);
  } catch (const BuildError& error) {
    result = error.partial();
    report.error = error;
    const auto is_python = [](const std::string& input) { return input.ends_with(".py"); };
    if (std::ranges::any_of(options.inputs, is_python)) {
      report.error = Error(ErrorKind::usage,
                           "the command does not build Python; call hawk.build(kernel) in Python");
    }
  }
  finish_terminal();
  report.warn(result.warnings);
  start = Clock::now();
  if (is_build && !result.artifacts.empty() && !options.out.empty())
    bundle::write(result, options.out);
  if (is_build && !report.error) step.write(result);
  if (trace) trace->add({"write the bundle", start, Clock::now()});
  describe(result, options, report);
  if (trace) trace->write(options.trace);
}

}  // namespace hawk::cli
