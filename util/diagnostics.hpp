#pragma once

#include <cstdio>

#include "hawk/context.hpp"
#include "util/warnings.hpp"

namespace hawk {

/// Carries one call's warnings and output to its caller, and the caller's request to cancel. It is
/// thread-safe.
struct Diagnostics {
  /// A wait that lasts longer than this is reported.
  static constexpr std::chrono::seconds silent_wait{3};

  const BuildOptions hooks{};
  Warnings warnings{};

  bool is_cancelled() const { return hooks.cancelled && hooks.cancelled(); }
  void print(std::string_view text) const {
    if (hooks.print) return hooks.print(text);
    std::fwrite(text.data(), 1, text.size(), stderr);
  }
  void report_wait(const std::string& who, const std::string& doing) const {
    print("hawk: waiting for " + who + ", which is " + printable(doing) + "\n");
  }
};

/// Reports its own lifetime as a trace event, if the caller asked for a trace.
class [[nodiscard]] Span {
 public:
  Span(const Diagnostics& diagnostics, std::string_view name) : hooks_(diagnostics.hooks) {
    if (hooks_.trace) event_ = {std::string(name), std::chrono::steady_clock::now()};
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (!hooks_.trace) return;
    event_.end = std::chrono::steady_clock::now();
    hooks_.trace(event_);
  }

 private:
  const BuildOptions& hooks_;
  TraceEvent event_;
};

}  // namespace hawk
