// posix_spawn can change the folder only since glibc 2.29, and close all descriptors only since
// 2.34. So this does what posix_spawn does inside, with vfork. A plain fork would copy the page
// tables of a caller that may be very large.
//
// Until it calls execve, the child shares the caller's memory. It must not allocate, take a lock
// or run one of the caller's signal handlers.
//
// A program that ignores SIGCHLD or handles it may lose a child's exit status. There, a supervisor
// stands between the two. It is a child that never calls execve, and leaves the status in memory.
#include "exec/spawn.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>

#include "hawk/error.hpp"
#include "util/blocked_signals.hpp"
#include "util/files.hpp"

namespace hawk::inline exec {
namespace {

// Older kernel headers lack these system call numbers. They are the same on x86-64 and aarch64.
constexpr long pidfd_open_call = 434, close_range_call = 436;

struct Child {
  const char* const* argv;
  const char* const* environment;
  const char* cwd;
  int input, output, errors, lifeline;
  bool inherits;
  std::atomic<int> failure = 0;  // The child leaves its errno here.
};

void reset_signals() {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  for (int number = 1; number < NSIG; ++number) ::sigaction(number, &action, nullptr);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

// Before Linux 5.9 the open descriptors must be listed. Trying each number is no alternative,
// since containers often set the limit to a billion.
bool close_listed_from(int first) {
  const int folder = ::open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return false;
  alignas(dirent64) std::array<char, 2048> block;
  for (;;) {
    const long size = ::syscall(SYS_getdents64, folder, block.data(), block.size());
    if (size <= 0) return size == 0;
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&block[at]);
      int fd = -1;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), fd);
      if (fd >= first && fd != folder) ::close(fd);
      at += entry->d_reclen;
    }
  }
}

bool close_from(int first) {
  return ::syscall(close_range_call, first, ~0U, 0) == 0 || close_listed_from(first);
}

bool set_descriptors(const Child& child) {
  if (::dup2(child.output, STDOUT_FILENO) < 0 || ::dup2(child.errors, STDERR_FILENO) < 0) {
    return false;
  }
  if (child.inherits) return ::fcntl(child.lifeline, F_SETFD, 0) == 0;
  ::close(STDIN_FILENO);
  for (int fd = STDERR_FILENO + 1; fd < lifeline_fd; ++fd) ::close(fd);
  const int input = child.input < 0 ? ::open("/dev/null", O_RDONLY) : ::dup(child.input);
  return input == STDIN_FILENO && ::dup2(child.lifeline, lifeline_fd) >= 0 &&
         close_from(lifeline_fd + 1);
}

// This function needs its own stack frame, so that the child overwrites none of the suspended
// parent's variables.
[[noreturn, gnu::noinline]] void become(Child& child) {
  if (::setpgid(0, 0) == 0 && set_descriptors(child) && ::chdir(child.cwd) == 0) {
    reset_signals();
    ::execve(child.argv[0], const_cast<char**>(child.argv), const_cast<char**>(child.environment));
  }
  child.failure = errno;
  ::_exit(127);
}

[[gnu::noinline]] pid_t start(Child& child) {
  const pid_t id = ::vfork();  // NOLINT(bugprone-unsafe-functions): the top of the file says why.
  if (id == 0) become(child);
  if (id < 0) child.failure = errno;
  return id;
}

int status_from(const siginfo_t& info) {
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

// The leader is reaped after the kill, so that no other process can have reused its id.
void end_group(pid_t leader) {
  ::kill(-leader, SIGKILL);
  while (::waitpid(leader, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// It keeps no descriptor, or the lifeline would stay open when the caller dies.
[[noreturn, gnu::noinline]] void supervise(Child& child, std::atomic<pid_t>& id,
                                           std::atomic<int>& status) {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  ::sigaction(SIGCHLD, &action, nullptr);
  const pid_t leader = start(child);
  close_from(0);
  id = leader;
  siginfo_t info{};
  if (leader > 0 && ::waitid(P_PID, leader, &info, WEXITED | WNOWAIT) == 0) {
    status = status_from(info);
    end_group(leader);
  }
  ::_exit(0);
}

// This thread is suspended for as long as the supervisor lives.
[[gnu::noinline]] void run_supervisor(Child& child, std::atomic<pid_t>& id,
                                      std::atomic<int>& status) {
  const pid_t supervisor = ::vfork();  // NOLINT(bugprone-unsafe-functions): as above.
  if (supervisor == 0) supervise(child, id, status);
  if (id == 0) {
    child.failure = supervisor < 0 ? errno : ECHILD;
    id = -1;
  }
  if (supervisor > 0) ::waitpid(supervisor, nullptr, 0);
  if (status < 0) status = 128 + SIGKILL;
}

bool may_lose_children() {
  struct sigaction action{};
  ::sigaction(SIGCHLD, nullptr, &action);
  return action.sa_handler != SIG_DFL || (action.sa_flags & SA_NOCLDWAIT);
}

}  // namespace

ChildProcess::ChildProcess(const Command& command, int output, int errors, int lifeline,
                           int input) {
  const auto argv = c_strings(command.argv), environment = c_strings(command.environment);
  Child child{argv.data(),
              environment.data(),
              command.cwd.c_str(),
              input,
              output,
              errors,
              lifeline,
              command.streams != Command::Streams::merged};
  {
    const BlockedSignals blocked;
    if (may_lose_children()) {
      supervisor_ =
          std::thread(run_supervisor, std::ref(child), std::ref(id_), std::ref(supervised_status_));
      while (id_ == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
      if (child.failure) supervisor_.join();
    } else {
      id_ = start(child);
      if (id_ > 0 && child.failure) ::waitpid(id_, nullptr, 0);
    }
  }
  if (child.failure) {
    errno = child.failure;
    const auto why = last_error();
    throw Error(ErrorKind::toolchain, "cannot run " + quote(argv[0]) + ": " + why);
  }
  exit_event_ = Fd(static_cast<int>(::syscall(pidfd_open_call, id(), 0)));
}

ChildProcess::~ChildProcess() {
  if (supervisor_.joinable()) {
    if (supervised_status_ < 0) ::kill(-id(), SIGKILL);
    supervisor_.join();
  } else if (!is_lost_) {
    end_group(id());
  }
}

std::optional<int> ChildProcess::exit_status() {
  if (supervisor_.joinable()) {
    return supervised_status_ < 0 ? std::nullopt : std::optional<int>(supervised_status_);
  }
  siginfo_t info{};
  is_lost_ = ::waitid(P_PID, id(), &info, WEXITED | WNOHANG | WNOWAIT) != 0;
  if (is_lost_) {
    throw Error(ErrorKind::toolchain,
                "cannot learn how the compiler ended, as another thread of this program waits for "
                "every child; leave hawk's children to hawk");
  }
  return info.si_pid == 0 ? std::nullopt : std::optional(status_from(info));
}

}  // namespace hawk::inline exec
