#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "util/files.hpp"

namespace hawk::inline exec {

/// What a tool learnt about a path. These values are stored in the cache, so they must not change.
enum class AccessKind : char {
  read = 'r',
  program = 'p',  ///< The tool ran the file, or loaded it as a library.
  listed = 'l',
  file = 'f',    ///< The tool learnt only that the file exists.
  folder = 'd',  ///< The tool learnt only that the folder exists.
  absent = 'a',
};

/// Whether the content counts, and not just the existence.
inline bool uses_content(AccessKind kind) {
  return kind == AccessKind::read || kind == AccessKind::program || kind == AccessKind::listed;
}

/// The state in which a tool found a path.
struct FileAccess {
  AccessKind kind = AccessKind::absent;
  Stamp stamp{};
  /// The content's checksum if the file is too new for its stamp to be trusted, and otherwise 0.
  std::uint64_t checksum = 0;
  bool is_named_absolutely = false;  ///< Else tools reached it only from their working directory.
};

/// Everything that some tools read, looked for or wrote.
struct FileAccesses {
  /// The keys are absolute paths. Files that the tools wrote are left out.
  std::map<std::string, FileAccess> paths;
  /// The texts of the links whose targets the tools learnt. A path that was no link has an empty
  /// one.
  std::map<std::string, std::string> links;
  std::set<std::string> written;
  std::set<std::string> appended;         ///< Those of `written` that were only ever appended to.
  std::set<std::string> rewritten;        ///< Those of `written` whose earlier content was read.
  std::set<std::string> unsteady;         ///< Paths that were seen in two states.
  std::set<std::string> read_with_clock;  ///< Paths read by a process that also asked the time.
  /// If not empty, this says why the accesses do not fully determine the result.
  std::string uncacheable_reason;

  /// Adds the accesses of a tool that ran later.
  void add_all(FileAccesses later);
  void add(const std::string& path, const FileAccess& access);
  void add_link(const std::string& path, const std::string& text);
  /// Adds a path in the state that it has now.
  void add_as_it_is(const std::string& path, AccessKind kind_of_file);
  /// Adds a path that was read or looked for at some unknown moment after `since`.
  void add_reported(const std::string& path, std::chrono::system_clock::time_point since);
};

/// Prepares a work folder for a watched run, and adds the variables that turn the watch on.
void start_watch(const std::string& work_dir, const std::string& watcher, Strings& environment);
/// Adds what the run of `program` did to `seen`, which must have that program already.
void collect_watch(const std::string& work_dir, const std::string& program, FileAccesses& seen);

}  // namespace hawk::inline exec
