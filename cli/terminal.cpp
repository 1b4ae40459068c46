#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "util/text.hpp"

namespace hawk::cli {
namespace {

constexpr std::array stop_signals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> caught_signal = 0;
std::atomic<bool> is_line_shown = false;

void catch_signal(int number) {
  struct sigaction action{};
  // nohup and a shell's background jobs ignore signals on purpose.
  if (::sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int caught) { caught_signal = caught; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  ::sigaction(number, &action, nullptr);
}

void show(const Progress& progress) {
  winsize window{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const auto line = "[" + std::to_string(progress.done) + "/" + std::to_string(progress.total) +
                    "] " + printable(progress.current);
  std::fprintf(stderr, "\r%.*s\033[K", window.ws_col > 1 ? window.ws_col - 1 : 79, line.c_str());
  is_line_shown = true;
}

}  // namespace

BuildOptions terminal_hooks() {
  for (const int number : stop_signals) catch_signal(number);
  BuildOptions hooks{.cancelled = [] { return caught_signal != 0; }};
  hooks.print = print_above_progress;
  const char* terminal = std::getenv("TERM");
  if (::isatty(STDERR_FILENO) && !(terminal && terminal == std::string_view("dumb")))
    hooks.progress = show;
  return hooks;
}

void print_above_progress(std::string_view text) {
  if (is_line_shown.exchange(false)) std::fputs("\r\033[K", stderr);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void finish_terminal() {
  print_above_progress("");
  for (const int number : stop_signals) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  if (caught_signal) std::raise(caught_signal);
}

}  // namespace hawk::cli
