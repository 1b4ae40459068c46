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

}  // namespace

Runner::Runner(const WrappedCommand& command)
    : command_(command),
      jobserver_(command.context.system.variable("MAKEFLAGS")),
      work_dir_(command.context.request.temp_dir(command.context.system)) {}

// The bare compiler has no limits, so hawk's defaults do not apply.
RunLimits Runner::limits(std::function<bool()> cancelled) const {
  const auto& settings = command_.context.settings();
  const bool has_timeout = settings.at("timeout").from != Origin::built_in;
  const auto memory = settings.bytes("max_memory");
  return {has_timeout ? started_ + settings.duration("timeout") : Clock::time_point::max(),
          memory ? memory : std::numeric_limits<std::uint64_t>::max(), std::move(cancelled)};
}

Run Runner::run(const Strings& argv, const Strings& environment,
                const std::function<bool()>& is_unwanted) {
  const RequestContext& context = command_.context;
  const auto own_dir = work_dir() + "/" + std::to_string(++runs_);
  make_folders(own_dir);
  auto variables = command_.variables;
  variables["TMPDIR"] = own_dir;
  // A cache that poses as the compiler would hide the inputs, and could answer with a stale result.
  variables["CCACHE_DISABLE"] = "1";
  for (const auto& item : environment) {
    const auto equals = item.find('=');
    variables[item.substr(0, equals)] = item.substr(equals + 1);
  }
  const Command command{
      argv,         to_items(variables),
      command_.cwd, true,
      own_dir,      command_.has_terminal ? Command::Streams::terminal : Command::Streams::apart};

  const std::function<bool()> cancelled = [&] {
    return context.diagnostics.is_cancelled() || (is_unwanted && is_unwanted());
  };
  const JobSlots::Slot slot(context.services.job_slots, context.request.jobs(), cancelled);
  const Jobserver::Token token(jobserver_, cancelled);
  if (cancelled()) throw Error(ErrorKind::cancelled, "cancelled");
  const auto start = Clock::now();
  try {
    auto outcome = context.services.executor.run(command, limits(cancelled));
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
