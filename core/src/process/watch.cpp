#include "process/watch.hpp"

#include <unistd.h>

#include <cstring>

#include "hawk/error.hpp"
#include "util/limits.hpp"
#include "watch/protocol.h"

namespace hawk {

void Observations::add(const std::string& path, const Sighting& sighting) {
  const auto [slot, is_new] = paths.emplace(path, sighting);
  Sighting& known = slot->second;
  if (is_new) return;
  if ((known.use == Use::absent) != (sighting.use == Use::absent)) {
    unsteady.insert(path);
  } else if (!uses_content(known.use)) {
    known = sighting;
  } else if (uses_content(sighting.use)) {
    const bool sums_differ =
        known.checksum && sighting.checksum && known.checksum != sighting.checksum;
    if (sighting.use != Use::listed && (known.stamp != sighting.stamp || sums_differ)) {
      unsteady.insert(path);
    }
    if (sighting.use == Use::program) known.use = Use::program;
  }
}

void Observations::add_as_it_is(const std::string& path, Use use_of_file) {
  const auto status = status_of(path);
  if (!status) return add(path, {Use::absent});
  add(path, {S_ISDIR(status->st_mode) ? Use::folder : use_of_file, Stamp::of(*status)});
}

void Observations::add_reported(const std::string& path,
                                std::chrono::system_clock::time_point since) {
  add_as_it_is(path, Use::read);
  const auto& sighting = paths.at(path);
  const std::chrono::nanoseconds changed(sighting.stamp.changed_ns);
  if (sighting.use == Use::read && changed > since.time_since_epoch()) unsteady.insert(path);
}

Strings start_watch(const std::string& work_dir, const std::string& watcher) {
  if (!status_of(watcher)) {
    throw Error(ErrorKind::toolchain, "hawk's file " + quote(watcher) + " is missing; reinstall");
  }
  // Through a link, since LD_PRELOAD cannot name a path that holds a space or a colon.
  const auto link = work_dir + "/watch.so";
  if (::symlink(watcher.c_str(), link.c_str()) != 0 && errno != EEXIST) {
    throw Error(ErrorKind::input, "cannot write in " + quote(work_dir) + ": " + last_error());
  }
  write_file(work_dir + "/" HAWK_WATCH_LOG, "");
  return {"LD_PRELOAD=" + link, HAWK_WATCH_VARIABLE "=" + work_dir};
}

void collect_watch(const std::string& work_dir, Observations& seen) {
  std::string log;
  try {
    log = read_file(work_dir + "/" HAWK_WATCH_LOG, limits::watch_log_bytes, "the watch log");
  } catch (const Error&) {
    seen.doubt = "the list of what the compiler read could not be kept in " + parent_of(work_dir);
    return;
  }
  std::set<std::string> written;
  std::set<std::uint64_t> clock_readers;
  std::map<std::uint64_t, Strings> read_by;
  hawk_watch_event event{};
  for (std::size_t at = 0; at + sizeof event <= log.size(); at += event.path_length) {
    std::memcpy(&event, &log[at], sizeof event);
    at += sizeof event;
    const auto path = absolute_path(std::string_view(log).substr(at, event.path_length), "/");
    if (event.kind == HAWK_WATCH_WRITTEN) {
      written.insert(path);
    } else if (event.kind == HAWK_WATCH_CLOCK) {
      clock_readers.insert(event.process);
    } else if (event.kind == HAWK_WATCH_STREAM) {
      seen.doubt = "the compiler read " + quote(name_of(path)) + ", which is not a regular file";
    } else {
      const Stamp stamp{event.device, event.inode, event.size, event.modified_ns, event.changed_ns};
      seen.add(path, {static_cast<Use>(event.kind), stamp, event.checksum});
      if (event.kind == HAWK_WATCH_READ) read_by[event.process].push_back(path);
    }
  }
  // A wrapper script's own log or counter is no input.
  for (const auto& path : written) {
    seen.paths.erase(path);
    seen.unsteady.erase(path);
  }
  for (const auto process : clock_readers) {
    seen.read_with_clock.insert(read_by[process].begin(), read_by[process].end());
  }
}

}  // namespace hawk
