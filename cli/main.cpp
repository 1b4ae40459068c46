#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "cli/requests.hpp"
#include "modules/frontend/frontend.hpp"
#include "util/files.hpp"

namespace hawk::cli {
namespace {

void dispatch(const Options& options, Report& report) {
  const auto settings = context_options(options, report.warnings);
  frontend::drop_ignored(report.warnings, settings);
  const Context context(settings);
  const Invocation invocation{options, settings, context};
  if (options.command == "config") return run_config(invocation, report);
  if (options.command == "plugins") return run_plugins(invocation, report);
  if (options.command == "doctor") return run_doctor(invocation, report);
  if (options.command == "inspect") return run_inspect(invocation, report);
  if (options.command == "tune") return run_tune(invocation, report);
  if (options.command == "run") return run_run(invocation, report);
  if (options.command == "env") return run_env(invocation, report);
  if (options.command == "init") return run_init(invocation, report);
  if (options.command == "worker") return run_worker(invocation);
  if (options.command.starts_with("cache")) return run_cache(invocation, report);
  if (options.command.starts_with("sim")) return run_sim(invocation, report);
  run_build(invocation, report);
}

int run(int argc, char** argv) {
  // An ignored SIGCHLD is inherited, and would lose the compilers' exit status.
  std::signal(SIGCHLD, SIG_DFL);
  Options options;
  Report report;
  try {
    if (const auto status = launch_compiler({argv, argv + argc})) return *status;
    if (!parse_options(argc, argv, options)) return 0;
    dispatch(options, report);
  } catch (const Error& error) {
    report.error = error;
  } catch (const std::exception& error) {
    report.error = Error(ErrorKind::input, error.what());
  }
  return report.print(options.json);
}

}  // namespace
}  // namespace hawk::cli

int main(int argc, char** argv) try {
  hawk::reserve_standard_streams();
  return hawk::cli::run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "hawk: error: %s\n", error.what());
  return 1;
}
