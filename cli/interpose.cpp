// hawk run and hawk env.
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/commands.hpp"
#include "cli/events.hpp"
#include "modules/launcher/interposing.hpp"
#include "util/files.hpp"

namespace hawk::cli {
namespace {

std::atomic<pid_t> child = 0;

std::string for_shell(const std::string& text) {
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

// A terminal sends its signals to the command too. Any other is handed on.
void hand_on_signals() {
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    if (::sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = [](int caught, siginfo_t* info, void*) {
      if (child > 0 && info->si_code != SI_KERNEL) ::kill(child, caught);
    };
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
}

// Returns the status as waitpid gives it.
int run_to_end(const Strings& command) {
  hand_on_signals();
  const auto argv = c_strings(command);
  pid_t started = 0;
  errno =
      ::posix_spawnp(&started, argv[0], nullptr, nullptr, const_cast<char**>(argv.data()), environ);
  if (errno != 0)
    throw Error(ErrorKind::input, "cannot run " + quote(command.front()) + ": " + last_error());
  child = started;
  int status = 0;
  while (::waitpid(started, &status, 0) < 0 && errno == EINTR) {
  }
  child = 0;
  return status;
}

std::string first_warning(const std::vector<launcher::Event>& events) {
  for (const auto& event : events) {
    if (event.kind != launcher::Event::passed_through && !event.reason.empty())
      return fmt::format("; warning: {} [{}]", event.detail, event.reason);
  }
  return "";
}

}  // namespace

void run_env(const Invocation& invocation, Report& report) {
  report.json["variables"] = Json::object();
  for (const auto& [name, value] : launcher::interposing_variables(invocation.context)) {
    report.text += fmt::format("export {}={}\n", name, for_shell(value));
    report.json["variables"][name] = value;
  }
}

void run_run(const Invocation& invocation, Report& report) {
  const Strings& command = invocation.options.program;
  if (command.empty())
    throw Error(ErrorKind::usage, "name the command after --, as in: hawk run -- make");
  const launcher::RunLog log(invocation.context);
  auto variables = launcher::interposing_variables(invocation.context);
  variables[launcher::RunLog::variable] = log.path();
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  const int status = run_to_end(command);
  const auto events = launcher::read_events(log.path());
  report.log = "hawk: " + summary_text(launcher::count(events)) + first_warning(events);
  report.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace hawk::cli
