// A further cache, which machines share and which is asked only after a local miss.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "util/text.hpp"

namespace hawk::inline core::inline action {

/// One call's use of it, safe from its threads. A name is a record's type and a digest, and keeps
/// several values. No fault of the tier throws: it turns into misses and a warning.
class Tier {
 public:
  /// The answer to somebody who wants to make a name's value.
  struct Lease {
    enum State : std::uint8_t {
      granted,  ///< Make it, unless it has arrived meanwhile.
      busy,     ///< Somebody else is making it. Ask again.
      ended,    ///< They have stopped. Look for the value, then ask again.
    };
    State state = granted;
    std::shared_ptr<void> hold{};  ///< Others wait while this lives.
  };
  /// Whether a value will do for the name with this index.
  using Accept = std::function<bool(std::size_t index, std::string_view value)>;

  Tier() = default;
  Tier(const Tier&) = delete;
  Tier& operator=(const Tier&) = delete;
  virtual ~Tier() = default;

  /// Offers each name's values, the newest first, until one is accepted.
  virtual void get(const Strings& names, const Accept& accept) = 0;
  virtual void put(const std::string& name, std::string_view value) = 0;
  /// It never waits for a holder, and is cheap to call in a loop.
  virtual Lease lease(const std::string& name) = 0;
};

}  // namespace hawk::inline core::inline action
