// What became of each wrapped command: the counters, and the latest misses.
#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "hawk/context.hpp"
#include "util/text.hpp"

namespace hawk {
class Session;
}

namespace hawk::launcher {

/// What became of one wrapped command.
struct Event {
  /// These values are stored, so they must not change.
  enum Kind : char { hit = 'h', partial_hit = 'p', miss = 'm', passed_through = 't' };

  Kind kind = miss;
  std::string label{};  ///< Its first source, the output of a link, or else the compiler.
  /// Why it was passed through, or the name of a warning that a miss got.
  std::string reason{};
  std::string detail{};
  std::vector<Change> changed{};  ///< Why it was not a hit.
  std::chrono::microseconds saved{};
  std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
  std::uint64_t count = 1;  ///< Old events are merged.

  void add_detail(const std::string& more);
  /// A build tool hides a wrapped command's warnings, and so a miss keeps the first one.
  void note_warnings(const std::vector<Warning>& warnings);
};

struct Counters {
  std::uint64_t hits = 0, partial_hits = 0, misses = 0;
  std::map<std::string, std::uint64_t> passed_through;  ///< By the reason.
  std::chrono::microseconds saved{};
};

Counters count(const std::vector<Event>& events);

/// Adds a line to a file that exists. It takes no lock, and a fault only loses the event. Returns
/// the file's new size, or nothing if it cannot be opened.
std::optional<std::uint64_t> append_event(const std::string& file, const Event& event);
/// Skips any line that is damaged.
std::vector<Event> read_events(const std::string& file);

/// Adds the event to the cache's log, and to that of any `hawk run` around this process.
void count_event(Session& session, Event event);

/// The events of one cache.
class EventLog {
 public:
  explicit EventLog(const Context& context);
  explicit EventLog(const std::string& cache_folder);

  void add(const Event& event) const;
  /// The oldest come first.
  std::vector<Event> all() const;
  /// Throws an input error if the files cannot be removed.
  void clear() const;

 private:
  void rotate() const;

  std::string folder_;  // This is empty if there is no cache.
};

}  // namespace hawk::launcher
