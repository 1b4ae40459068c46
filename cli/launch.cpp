#include "cli/launch.hpp"

#include <unistd.h>

#include <cstdio>

#include "cli/report.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "modules/launcher/launcher.hpp"
#include "util/files.hpp"

namespace hawk::cli {
namespace {

[[noreturn]] void become(const launcher::Replacement& program) {
  const auto argv = c_strings(program.argv), environment = c_strings(program.environment);
  ::execve(argv.front(), const_cast<char**>(argv.data()), const_cast<char**>(environment.data()));
  throw Error(ErrorKind::toolchain, "cannot run " + quote(argv.front()) + ": " + last_error());
}

// A mistake in hawk's settings must not stop a build that has no need of them.
std::optional<launcher::Launched> launch_as_set(const Strings& words, bool takes_any_program,
                                                std::vector<Warning>& warnings) {
  const auto hooks = terminal_hooks();
  try {
    return launcher::launch(Context(context_options({}, warnings)), words, hooks,
                            takes_any_program);
  } catch (const launcher::Stopped&) {
    throw;
  } catch (const Error& error) {
    const Context bare({.settings = {{"cache.mode", "off"}}, .use_environment = false});
    auto launched = launcher::launch(bare, words, hooks, takes_any_program);
    if (launched) {
      print_above_progress(
          printable("hawk: warning: the cache is not used: " + std::string(error.what()) + "\n"));
    }
    return launched;
  }
}

std::optional<int> launch_words(const Strings& words, bool takes_any_program) {
  if (const auto nested = launcher::nested_command(words)) become(*nested);
  Report report;
  std::optional<launcher::Launched> launched;
  try {
    launched = launch_as_set(words, takes_any_program, report.warnings);
  } catch (const Error&) {
    finish_terminal();
    throw;
  }
  finish_terminal();
  if (!launched) return std::nullopt;
  // A configure script takes anything on stderr for the compiler's objection.
  if (::isatty(STDERR_FILENO)) {
    report.warn(launched->warnings);
    report.print(false);
  }
  if (launched->replacement) become(*launched->replacement);
  std::fwrite(launched->err.data(), 1, launched->err.size(), stderr);
  std::fwrite(launched->out.data(), 1, launched->out.size(), stdout);
  return launched->status;
}

}  // namespace

std::optional<int> launch_compiler(const Strings& argv) {
  if (argv.empty()) return std::nullopt;
  if (const auto name = name_of(argv.front()); name != "hawk") {
    Strings words = argv;
    words.front() = name;
    if (const auto status = launch_words(words, false)) return status;
  }
  if (argv.size() < 2 || argv[1].starts_with('-') || is_command(argv[1])) return std::nullopt;
  return launch_words({argv.begin() + 1, argv.end()}, true);
}

}  // namespace hawk::cli
