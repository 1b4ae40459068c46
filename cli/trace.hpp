#pragma once

#include <mutex>

#include "hawk/context.hpp"
#include "modules/bundle/entry_json.hpp"

namespace hawk::cli {

/// A timeline in Chrome's trace format. Its times count from the object's construction.
class Trace {
 public:
  /// This method is thread-safe.
  void add(const TraceEvent& event);
  /// Throws an input error if the file cannot be written.
  void write(const std::string& file) const;

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  Json events_ = Json::array();
};

}  // namespace hawk::cli
