#include "modules/cluster/health.hpp"

#include <unistd.h>

#include <chrono>

#include "modules/cluster/slots.hpp"
#include "util/machine.hpp"

namespace hawk::cluster {
namespace {

constexpr std::uint64_t faults_before_pause = 3;
constexpr std::chrono::nanoseconds pause_time = std::chrono::minutes(2);
constexpr std::chrono::nanoseconds row_time = std::chrono::hours(1);

}  // namespace

Health::Health(const std::string& file) : file_(open_shared_file(file)) {}

std::string Health::problem() {
  const std::lock_guard lock(mutex_);
  load();
  // A clock that was set back ends the pause too, since the difference then wraps around.
  const auto paused_for = nanoseconds_since_1970() - state_.paused_since_ns;
  return std::cmp_less(paused_for, pause_time.count()) ? state_.problem.data() : "";
}

bool Health::note_fault(std::string_view problem, bool is_grave) {
  const std::lock_guard lock(mutex_);
  load();
  const auto now = nanoseconds_since_1970();
  const auto quiet_for = now - std::exchange(state_.last_fault_ns, now);
  if (std::cmp_greater(quiet_for, row_time.count())) state_.faults_in_a_row = 0;
  if (++state_.faults_in_a_row >= faults_before_pause || is_grave) state_.paused_since_ns = now;
  state_.problem = {};
  problem.copy(state_.problem.data(), state_.problem.size() - 1);
  save();
  return state_.faults_in_a_row == 1;
}

void Health::note_success() {
  const std::lock_guard lock(mutex_);
  load();
  if (std::exchange(state_, {}).faults_in_a_row > 0) save();
}

void Health::load() {
  State stored;
  if (::pread(file_.get(), &stored, sizeof stored, 0) != sizeof stored) return;
  stored.problem.back() = '\0';
  state_ = stored;
}

void Health::save() const {
  [[maybe_unused]] const auto written = ::pwrite(file_.get(), &state_, sizeof state_, 0);
}

}  // namespace hawk::cluster
