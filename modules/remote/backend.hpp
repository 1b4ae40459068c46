// Where sealed records are kept.
#pragma once

#include <optional>

#include "modules/remote/address.hpp"
#include "modules/remote/counters.hpp"
#include "modules/remote/deadline.hpp"
#include "util/text.hpp"

namespace hawk::remote {

/// A name has a value for each state of its headers. Beyond this many, the oldest go.
inline constexpr std::size_t values_per_name = 32;

/// What the `cache.remote` settings say.
struct Options {
  Address address;
  bool is_writable = true;
  std::string key_file;
  Clock::duration timeout{};
  std::uint64_t max_bytes = 0;  ///< Of a folder.
};

/// Safe from several threads. Everything throws Fault. A name is a type letter and hex digits.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// For each name, the value that has `skipped` newer ones, if there is one.
  virtual std::vector<std::optional<std::string>> get(const Strings& names,
                                                      std::size_t skipped) = 0;
  virtual void put(const std::string& name, std::string value) = 0;
  /// Tries what a build would do, and stores nothing.
  virtual void check() = 0;

  /// Who has the name's lease: empty if nobody. With a `claimant`, a free lease is taken first.
  virtual std::string holder(const std::string& /*name*/, const std::string& /*claimant*/) {
    return {};
  }
  /// Makes the leases that `owner` still has last until `time` from now. Zero ends them.
  virtual void extend(const Strings& /*names*/, const std::string& /*owner*/,
                      std::chrono::milliseconds /*time*/) {}
};

/// A lease that is not extended lasts this long.
inline constexpr std::chrono::milliseconds lease_time(4000);

/// Neither is touched before its first use. The counters must outlive it.
std::unique_ptr<Backend> redis_backend(const Options& options, LiveCounters& counters);
std::unique_ptr<Backend> folder_backend(const Options& options, LiveCounters& counters);

inline std::unique_ptr<Backend> make_backend(const Options& options, LiveCounters& counters) {
  return (options.address.kind == Address::folder ? folder_backend : redis_backend)(options,
                                                                                    counters);
}

}  // namespace hawk::remote
