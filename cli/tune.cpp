#include "cli/commands.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "hawk/bundle.hpp"
#include "modules/tune/tuner.hpp"

namespace hawk::cli {
namespace {

Json trial_json(const Trial& trial) {
  const bool is_timed = trial.dropped.empty();
  return {{"config", trial.config},
          {"seconds", is_timed ? Json(trial.seconds) : Json()},
          {"dropped", is_timed ? Json() : Json(trial.dropped)},
          {"reason", trial.reason}};
}

Request request_to_tune(const Invocation& invocation, Report& report) {
  const auto& [options, context_options, context] = invocation;
  auto requests = make_requests(options, context_options.project);
  apply_options(options, context, requests, report.warnings);
  if (requests.size() != 1) {
    throw Error(ErrorKind::usage, "several kernels have this name; choose one with --target");
  }
  Request& request = requests.front();
  request.settings["tunables"] = options.tunables;
  request.settings["constraints"] = options.constraints;
  if (context.settings(request, false).settings.at("tunables").value.items().empty()) {
    throw Error(ErrorKind::usage,
                "there is nothing to tune; add the like of --tunable BLOCK=64,128, or "
                "tunables = { BLOCK = [64, 128] } to the kernel in hawk.toml");
  }
  return request;
}

}  // namespace

void run_tune(const Invocation& invocation, Report& report) {
  const Options& options = invocation.options;
  if (options.program.empty()) {
    throw Error(ErrorKind::usage,
                "name the program to time after --, as in: hawk tune KERNEL -- ./bench {}");
  }
  const auto request = request_to_tune(invocation, report);
  auto hooks = terminal_hooks();
  Tuned tuned;
  try {
    tuned = tuning::tune(invocation.context, request, {.command = options.program}, hooks, {},
                         &report.text);
  } catch (const Error&) {
    finish_terminal();
    throw;
  }
  finish_terminal();
  report.warn(tuned.result.warnings);
  bundle::write(tuned.result, options.out);
  const Artifact& artifact = tuned.result.artifacts.front();
  const auto path = std::filesystem::path(options.out) /
                    bundle::file_name(artifact, artifact.entries.begin()->first);
  report.text += "Its binary is " + path.string() + ".";
  report.json = {{"config", tuned.config},
                 {"origin", tuned.origin},
                 {"path", path.string()},
                 {"trials", Json::array()}};
  for (const auto& trial : tuned.trials) report.json["trials"].push_back(trial_json(trial));
}

}  // namespace hawk::cli
