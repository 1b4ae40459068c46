#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "util/files.hpp"

namespace hawk {

/// What a tool learnt about a path. The values are stored.
enum class Use : char {
  read = 'r',
  program = 'p',  ///< Run, or loaded as a library.
  listed = 'l',
  file = 'f',    ///< Only that it is there.
  folder = 'd',  ///< Only that it is there.
  absent = 'a',
};

/// Whether the content counts, and not just the existence.
inline bool uses_content(Use use) {
  return use == Use::read || use == Use::program || use == Use::listed;
}

/// Everything that the tools of one operation read or looked for.
struct Observations {
  struct Sighting {
    Use use = Use::absent;
    Stamp stamp{};
    std::uint64_t checksum = 0;  ///< Of a young file's content, else 0.
  };

  std::map<std::string, Sighting> paths;  ///< By absolute path.
  std::set<std::string> unsteady;         ///< Paths that were seen in two states.
  std::set<std::string> read_with_clock;  ///< Read by a process that also asked the time.
  std::string doubt;                      ///< Why these do not explain the result, if they do not.

  void add(const std::string& path, const Sighting& sighting);
  /// Adds a path in the state that it has now.
  void add_as_it_is(const std::string& path, Use use_of_file);
  /// Adds a path that was read or looked for at some unknown moment after `since`.
  void add_reported(const std::string& path, std::chrono::system_clock::time_point since);
};

/// Prepares a work folder for a watched run, and returns the variables that turn the watch on.
Strings start_watch(const std::string& work_dir, const std::string& watcher);
/// Adds what the run did to `seen`.
void collect_watch(const std::string& work_dir, Observations& seen);

}  // namespace hawk
