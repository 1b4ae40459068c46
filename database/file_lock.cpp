// The kernel tells a waiter which range is in its way, but not whose it is. So the range's length
// carries that, with a heartbeat:
//
//   length := 1 + pid + (tick << 22)
//
// This needs no room on the disk, cannot outlive the lock, and works between containers.
#include "database/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "util/blocked_signals.hpp"

namespace hawk::inline database {
namespace {

using std::chrono::milliseconds;

constexpr int pid_bits = 22;
constexpr std::int64_t ticks_per_turn = 1024;
constexpr milliseconds tick(250);

// Containers may have monotonic clocks of their own, but they all share this one.
std::int64_t tick_now() {
  return std::chrono::system_clock::now().time_since_epoch() / tick % ticks_per_turn;
}

bool lock_with_heartbeat(int fd, std::int64_t byte) {
  const std::int64_t length = 1 + ::getpid() + (tick_now() << pid_bits);
  return set_lock(fd, F_WRLCK, byte, length) && set_lock(fd, F_UNLCK, byte + length, 0);
}

// Returns nullopt if the lock has been released meanwhile.
std::optional<LockHolder> find_holder(int fd, std::int64_t byte) {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_start = byte;
  range.l_len = std::int64_t{1} << 32;
  if (::fcntl(fd, F_OFD_GETLK, &range) != 0) return LockHolder{};
  if (range.l_type == F_UNLCK) return std::nullopt;
  if (range.l_start != byte || range.l_len <= 1) return LockHolder{};
  const std::int64_t said = range.l_len - 1;
  const auto ticks = (tick_now() - (said >> pid_bits)) & (ticks_per_turn - 1);
  return LockHolder{static_cast<pid_t>(said & ((1 << pid_bits) - 1)), ticks * tick};
}

void beat(const std::stop_token& stop, int fd, std::int64_t byte) try {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
    lock_with_heartbeat(fd, byte);
  }
} catch (const std::bad_alloc&) {
  return;  // It is as if the thread could not be started.
}

std::jthread start_heartbeat(int fd, std::int64_t byte) try {
  const BlockedSignals blocked;
  return std::jthread(beat, fd, byte);
} catch (const std::system_error&) {
  return {};  // The lock still excludes others. They only stop waiting for it sooner.
}

}  // namespace

bool set_lock(int fd, short type, std::int64_t start, std::int64_t length) {
  struct flock range{};
  range.l_type = type;
  range.l_start = start;
  range.l_len = length;
  return ::fcntl(fd, F_OFD_SETLK, &range) == 0;
}

std::string LockHolder::name() const {
  return pid ? "process " + std::to_string(pid) : "another process";
}

FileLock& FileLock::operator=(FileLock other) noexcept {
  std::swap(file_, other.file_);
  std::swap(heartbeat_, other.heartbeat_);
  return *this;
}

FileLock::~FileLock() {
  heartbeat_ = {};
  // Closing is not enough: a forked child may share the descriptor.
  if (file_) set_lock(file_.get(), F_UNLCK, 0, 0);
}

std::optional<FileLock> FileLock::acquire(const std::string& path, std::int64_t byte,
                                          const KeepWaiting& keep_waiting) {
  FileLock lock;
  lock.file_ = Fd(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock.file_) throw StoreError::from_errno();
  const auto start = std::chrono::steady_clock::now();
  while (!lock_with_heartbeat(lock.fd(), byte)) {
    if (errno != EAGAIN && errno != EACCES) throw StoreError("locking failed: " + last_error());
    const auto holder = find_holder(lock.fd(), byte);
    if (!holder) continue;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (!keep_waiting(*holder, std::chrono::floor<milliseconds>(waited))) return std::nullopt;
    std::this_thread::sleep_for(milliseconds(1));
  }
  lock.heartbeat_ = start_heartbeat(lock.fd(), byte);
  return lock;
}

}  // namespace hawk::inline database
