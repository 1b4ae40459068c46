#include "modules/launcher/command_action.hpp"

#include "modules/launcher/movable.hpp"
#include "modules/launcher/run_outputs.hpp"
#include "modules/launcher/steps.hpp"
#include "util/format.hpp"

namespace hawk::launcher {

CommandAction::CommandAction(const WrappedCommand& its_command, Digest digest,
                             std::vector<Fact> facts)
    : StoredRun(its_command, record_type::entry, std::move(digest)),
      causes_(its_command, std::move(facts)) {}

std::vector<Put> CommandAction::records() {
  auto all = StoredRun::records();
  std::ranges::move(causes_.history(key.digest), std::back_inserter(all));
  return all;
}

Event CommandAction::explain_miss() const {
  return causes_.event(key, unfit, unmet);
}

// A source must have been read and an output written, which shows that the watch worked.
std::optional<Refusal> CommandAction::check_subject(const Run& run) const {
  const FileAccesses& seen = run.accesses;
  bool was_read = false;
  for (const auto& name : command.reading.sources) {
    const auto path = absolute_path(name, command.cwd);
    if (seen.read_with_clock.contains(path)) {
      return Refusal{"time-macro", "it uses __DATE__, __TIME__ or __TIMESTAMP__"};
    }
    was_read |= seen.paths.contains(path) && seen.paths.at(path).kind == AccessKind::read;
  }
  const auto& output = command.reading.output;
  const bool was_written =
      output.empty() || seen.written.contains(absolute_path(output, command.cwd));
  if (was_read && was_written) return std::nullopt;
  return Refusal{"not-watched", "hawk did not see it read its source and write its output"};
}

std::optional<Refusal> CommandAction::keep(const Run& run, Record inputs,
                                           const std::string& work_dir, bool is_text_free) {
  if (run.status != 0) return Refusal{"compile-failed"};
  if (auto refusal = check_subject(run)) return refusal;
  bool names_cwd = false;
  auto outputs = collect_outputs(run, {command.cwd, work_dir, "", named_roots(command)}, names_cwd);
  if (!outputs)
    return Refusal{"special-output", "an output is not a regular file, or is too large"};
  inputs.source = command.label;
  inputs.plugin = command.plugin.name;
  set_result(std::move(inputs), std::move(*outputs), run.duration);
  pin_by_content(command, is_text_free, result());
  return std::nullopt;
}

InputSet CommandAction::headers() {
  InputSet headers;
  for (Input input : result().inputs) {
    input.path = locate(input, roots);
    input.root.clear();
    const auto is_it = [&](const auto& given) {
      return absolute_path(given, command.cwd) == input.path;
    };
    if (input.kind != AccessKind::read || std::ranges::any_of(command.reading.sources, is_it))
      continue;
    input.twin.clear();
    headers.inputs.push_back(std::move(input));
  }
  return headers;
}

bool CommandAction::compute() {
  const RequestContext& context = command.context;
  Event& event = computed.event;
  event = explain_miss();
  if (!context.settings().is_on("compile")) {
    throw Error(ErrorKind::setting,
                format_text("{} would have to be built, and {} is false", command.label,
                            context.settings().describe("compile")));
  }
  Runner runner(command);
  Steps steps(command, runner);
  const auto start = std::chrono::steady_clock::now();
  auto in_steps = steps.run_all();
  const bool has_steps = in_steps.has_value();
  Run run = in_steps ? std::move(*in_steps) : runner.run(command.reading.argv);
  run.duration = std::max(run.duration,
                          std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start));
  computed.status = run.status;
  computed.out = run.output;
  computed.err = run.errors;
  if (has_steps && steps.restored_count() > 0) {
    event.kind = Event::partial_hit;
    event.saved = steps.saved();
  }

  if (Offload* offload = runner.offload()) event.add_detail(offload->outcome());

  InputChecker checker = command.make_checker();
  Record inputs = has_steps ? steps.known_inputs() : Record();
  // In one run of several tools, it does not show which files one of them only asked about.
  if (!has_steps)
    add_file_times(command, run.accesses, AccessKind::read, runner.work_dir(), inputs);
  auto refusal = record_run(command, run.accesses, runner.work_dir(), checker, inputs);
  const auto record_step = [&](FileAccesses seen, Record& its_inputs) {
    return !record_run(command, std::move(seen), runner.work_dir(), checker, its_inputs);
  };
  auto entries = has_steps && !refusal ? steps.new_entries(record_step) : std::vector<Action*>();
  if (!refusal || run.status != 0) {
    refusal =
        keep(run, std::move(inputs), runner.work_dir(), has_steps && steps.has_free_folders());
  }
  if (refusal) {
    event = {Event::passed_through, command.title(), refusal->reason, refusal->detail};
  } else {
    entries.push_back(this);
    causes_.share();
    pch::PchCache& header = steps.precompiled_header();
    if (const auto outcome = header.outcome(); !outcome.empty()) {
      if (!header.is_needless()) {
        result().facts.push_back({"detail", "", "precompiled header: " + outcome});
        event.add_detail(result().facts.back().value);
      }
      header.conclude(headers(), !run.output.empty() || !run.errors.empty());
    }
  }
  if (!entries.empty()) context.actions().publish(entries);
  // It has been stored with its steps, so that they all share one wait for the disk.
  return false;
}

}  // namespace hawk::launcher
