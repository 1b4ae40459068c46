#include "modules/remote/status.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "hawk/ext.hpp"
#include "util/ownership.hpp"
#include "util/per_process.hpp"
#include "util/sha256.hpp"

namespace hawk::remote {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds longest_pause = std::chrono::minutes(5);

struct InMemory {
  std::mutex mutex;
  std::map<std::string, Status> by_name;
};

InMemory& in_memory() {
  static auto* const all = new PerProcess<InMemory>;
  return all->get();
}

milliseconds time_since_1970() {
  return std::chrono::duration_cast<milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
}

// A new or short file reads as zeros.
Status status_in(const Fd& file) {
  Status status;
  if (::pread(file.get(), &status, sizeof status, 0) < 0) return {};
  status.problem.back() = '\0';
  return status;
}

}  // namespace

StatusFile::StatusFile(const std::string& folder, const Options& options)
    : name_(short_hex(sha256(options.address.shown))),
      path_(folder.empty() ? "" : folder + "/" + name_),
      credentials_(std::stoul(hex(sha256(options.address.password).substr(0, 2)), nullptr, 16)) {}

Status StatusFile::read() const {
  if (!path_.empty()) return status_in(Fd(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)));
  const std::lock_guard lock(in_memory().mutex);
  return in_memory().by_name[name_];
}

void StatusFile::update(const std::function<void(Status&)>& change) const try {
  if (path_.empty()) {
    const std::lock_guard lock(in_memory().mutex);
    return change(in_memory().by_name[name_]);
  }
  make_shared_folder(parent_of(path_));
  const auto keep_waiting = [](const LockHolder& holder, milliseconds waited) {
    return !holder.is_stalled() && waited < milliseconds(200);
  };
  const auto lock = FileLock::acquire(path_, 0, keep_waiting);
  give_to_folder_owner(path_);
  const Fd file(::open(path_.c_str(), O_RDWR | O_CLOEXEC));
  Status status = status_in(file);
  change(status);
  if (lock && ::pwrite(file.get(), &status, sizeof status, 0) < 0) throw StoreError(last_error());
} catch (const StoreError&) {
  return;  // The local cache has its own warning for what is wrong with its folder.
}

milliseconds StatusFile::pause_left() const {
  const Status status = read();
  const auto left = milliseconds(status.paused_until_ms) - time_since_1970();
  // A pause longer than `longest_pause` means that the clock was set back.
  const bool holds =
      status.credentials == credentials_ && left.count() > 0 && left <= longest_pause;
  return holds ? left : milliseconds(0);
}

void StatusFile::pause(milliseconds time, Access access, std::string_view problem) const {
  update([&](Status& status) {
    status.paused_until_ms = (time_since_1970() + time).count();
    status.credentials = credentials_;
    status.access = access;
    status.problem = {};
    problem.copy(status.problem.data(), status.problem.size() - 1);
  });
}

void StatusFile::add(const LiveCounters& counters) const {
  update([&](Status& status) {
    for (std::size_t i = 0; i < counters.size(); ++i) status.counters.at(i) += counters.at(i);
  });
}

milliseconds pause_after_fault(const Options& options) {
  return std::min(60 * std::chrono::duration_cast<milliseconds>(options.timeout), longest_pause);
}

}  // namespace hawk::remote
