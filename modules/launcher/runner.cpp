#include "modules/launcher/runner.hpp"

#include <unistd.h>

namespace hawk::launcher {
namespace {

using Clock = std::chrono::steady_clock;

void remove_partial_outputs(const Command& stopped) {
  FileAccesses seen;
  seen.add_as_it_is(stopped.argv.front(), AccessKind::program);
  collect_watch(stopped.work_dir, stopped.argv.front(), seen);
  for (const auto& path : seen.written) {
    if (!seen.appended.contains(path) && !seen.rewritten.contains(path)) ::unlink(path.c_str());
  }
}

// The bare compiler has no limits, so hawk's defaults do not apply.
RunLimits limits_as_set(const ResolvedSettings& settings) {
  const bool has_timeout = settings.at("timeout").from != Origin::built_in;
  const auto memory = settings.bytes("max_memory");
  return {has_timeout ? Clock::now() + settings.duration("timeout") : Clock::time_point::max(),
          memory ? memory : std::numeric_limits<std::uint64_t>::max(),
          {}};
}

// For a trace, such as "cicc" or "g++ -E".
std::string name_of_step(const Strings& argv) {
  const bool is_in_shell = argv.size() == 3 && argv[1] == "-c";
  const auto words = is_in_shell ? split_words(argv[2]).value_or(argv) : argv;
  const Strings phases = {"-E", "-S", "--dryrun", "-###"};
  const auto phase = std::ranges::find_first_of(words, phases);
  return name_of(words.at(0)) + (phase == words.end() ? "" : " " + *phase);
}

Command::Streams streams_of(const WrappedCommand& command) {
  if (command.unit) return Command::Streams::merged;
  return command.has_terminal ? Command::Streams::terminal : Command::Streams::apart;
}

}  // namespace

Runner::Runner(const WrappedCommand& command)
    : command_(command),
      limits_(limits_as_set(command.context.settings())),
      jobserver_(command.context.system.variable("MAKEFLAGS")),
      work_dir_(own_dir_.emplace(command.context.request.temp_dir(command.context.system)).path()),
      offload_(Offload::of(command)) {}

Runner::Runner(const WrappedCommand& command, RunLimits limits)
    : command_(command),
      limits_(std::move(limits)),
      jobserver_(""),
      work_dir_(command.cwd + "/hawk-steps") {}

Run Runner::run(const Strings& argv, const Strings& environment,
                const std::function<bool()>& is_unwanted, std::uint32_t flags) {
  const RequestContext& context = command_.context;
  const auto own_dir = work_dir() + "/" + std::to_string(++runs_);
  make_folders(own_dir);
  auto variables = command_.variables;
  variables["TMPDIR"] = own_dir;
  // A cache that poses as the compiler would hide the inputs, and could answer with a stale result.
  variables["CCACHE_DISABLE"] = "1";
  for (auto& [name, value] : from_items(environment)) variables[name] = std::move(value);
  const Command command{argv,    to_items(variables), command_.cwd, true,
                        own_dir, streams_of(command_)};

  const std::function<bool()> cancelled = [&] {
    return context.diagnostics.is_cancelled() || (is_unwanted && is_unwanted());
  };
  const RunLimits limits{limits_.deadline, limits_.memory_bytes, cancelled};
  auto start = Clock::now();
  const auto run_here = [&] {
    const JobSlots::Slot slot(context.services.job_slots, context.request.jobs(), cancelled);
    const Jobserver::Token token(jobserver_, cancelled);
    if (cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
    const Span span(context.diagnostics, "step " + name_of_step(argv));
    start = Clock::now();
    return context.services.executor.run(command, limits);
  };
  // After a question, all of the steps may turn out to be in the cache.
  const bool is_for_worker = offload_ && (flags & HAWK_RUN_QUESTION) == 0;
  try {
    auto outcome =
        is_for_worker ? offload_->run(command, limits, steps_folder(), run_here) : run_here();
    // Compilers print their messages and their dry runs to stderr.
    if (command_.unit) outcome.errors.swap(outcome.output);
    return {std::move(outcome), std::chrono::floor<Duration>(Clock::now() - start)};
  } catch (const Error&) {
    remove_partial_outputs(command);
    throw;
  }
}

bool is_asked_for(const Error& error, const ResolvedSettings& settings) {
  return error.kind() == ErrorKind::cancelled || error.kind() == ErrorKind::timeout ||
         error.kind() == ErrorKind::setting ||
         (error.kind() == ErrorKind::compile && settings.bytes("max_memory") != 0);
}

}  // namespace hawk::launcher
