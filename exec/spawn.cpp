// posix_spawn can change the folder only since glibc 2.29, and close all descriptors only since
// 2.34. So this does what posix_spawn does inside, with vfork. A plain fork would copy the page
// tables of a caller that may be very large.
//
// Until it calls execve, the child shares the caller's memory. It must not allocate, take a lock
// or run one of the caller's signal handlers.
#include "exec/spawn.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>

#include "hawk/error.hpp"
#include "util/files.hpp"

namespace hawk::inline exec {
namespace {

// Older kernel headers lack these system call numbers. They are the same on x86-64 and aarch64.
constexpr long pidfd_open_call = 434, close_range_call = 436;

struct Child {
  const char* const* argv;
  const char* const* environment;
  const char* cwd;
  int output, lifeline;
  volatile int failure = 0;  // The child leaves its errno here.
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

bool set_descriptors(const Child& child) {
  // LMDB's data file is among the descriptors that would survive exec.
  for (int fd = 0; fd < lifeline_fd; ++fd) ::close(fd);
  return ::open("/dev/null", O_RDONLY) == STDIN_FILENO &&
         ::dup2(child.output, STDOUT_FILENO) >= 0 && ::dup2(child.output, STDERR_FILENO) >= 0 &&
         ::dup2(child.lifeline, lifeline_fd) >= 0 &&
         (::syscall(close_range_call, lifeline_fd + 1, ~0U, 0) == 0 ||
          close_listed_from(lifeline_fd + 1));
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

}  // namespace

pid_t spawn(const Command& command, int output, int lifeline) {
  const auto argv = c_strings(command.argv), environment = c_strings(command.environment);
  Child child{argv.data(), environment.data(), command.cwd.c_str(), output, lifeline};

  sigset_t all, before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t id = start(child);
  if (id > 0 && child.failure) ::waitpid(id, nullptr, 0);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);

  if (!child.failure) return id;
  errno = child.failure;
  const auto why = last_error();
  throw Error(ErrorKind::toolchain, "cannot run " + quote(argv[0]) + ": " + why);
}

int open_exit_event(pid_t process) {
  return static_cast<int>(::syscall(pidfd_open_call, process, 0));
}

}  // namespace hawk::inline exec
