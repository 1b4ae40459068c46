#pragma once

#include <mutex>

#include "hawk/context.hpp"
#include "modules/bundle/entry_json.hpp"

namespace hawk::cli {

/// A timeline in Chrome's trace format, from when it is made.
class Trace {
 public:
  /// Safe from several threads.
  void add(const TraceEvent& event);
  /// Throws an input error.
  void write(const std::string& file) const;

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  Json events_ = Json::array();
};

}  // namespace hawk::cli
