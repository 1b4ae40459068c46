// Where sealed records are kept.
#pragma once

#include <optional>

#include "modules/remote/counters.hpp"
#include "modules/remote/options.hpp"

namespace hawk::remote {

/// A name has one value for each state of the headers that were read. Beyond this many values, the
/// oldest are removed.
inline constexpr std::size_t values_per_name = 32;

/// A note only explains misses. Its name keeps one value, and it is not counted as a result.
inline bool is_note(std::string_view name) {
  return name.front() == record_type::history;
}

/// Storage for sealed records. It is thread-safe, and any method may throw Fault. A name is a type
/// letter followed by hex digits.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Returns each name's newest value after skipping the `skipped` newest, or nullopt if none is
  /// left.
  virtual std::vector<std::optional<std::string>> get(const Strings& names,
                                                      std::size_t skipped) = 0;
  virtual void put(const std::string& name, std::string value) = 0;
  /// Tests the operations that a build would use, without storing a result.
  virtual void check() = 0;

  /// Whether it can keep two machines from compiling the same thing. This may ask the server.
  virtual bool has_leases() { return false; }
  /// A lease that is not extended lasts this long.
  virtual std::chrono::milliseconds lease_time() const { return std::chrono::seconds(4); }
  /// Returns the holder of the name's lease, or an empty string if it is free. If `claimant` is not
  /// empty, it first takes a free lease.
  virtual std::string holder(const std::string& /*name*/, const std::string& /*claimant*/) {
    return {};
  }
  /// Sets the leases that `owner` still holds to expire after `time`. A time of zero releases them.
  virtual void extend(const Strings& /*names*/, const std::string& /*owner*/,
                      std::chrono::milliseconds /*time*/) {}
};

/// No backend contacts the remote before its first use. `counters` must outlive the backend.
std::unique_ptr<Backend> redis_backend(const Options& options, LiveCounters& counters);
std::unique_ptr<Backend> folder_backend(const Options& options, LiveCounters& counters);
std::unique_ptr<Backend> http_backend(const Options& options, LiveCounters& counters);

inline std::unique_ptr<Backend> make_backend(const Options& options, LiveCounters& counters) {
  const auto kind = options.address.kind;
  if (kind == Address::http || kind == Address::s3) return http_backend(options, counters);
  return (kind == Address::folder ? folder_backend : redis_backend)(options, counters);
}

}  // namespace hawk::remote
