#include "exec/watch.hpp"

#include <unistd.h>

#include <cstring>

#include "exec/watcher/protocol.h"
#include "hawk/error.hpp"
#include "util/limits.hpp"

namespace hawk::inline exec {

namespace {

// A file that the tools wrote, such as a wrapper script's log or counter, is not an input.
void drop_written(FileAccesses& accesses, const std::set<std::string>& written) {
  for (const auto& path : written) {
    accesses.paths.erase(path);
    accesses.links.erase(path);
    accesses.unsteady.erase(path);
  }
}

void add_written(FileAccesses& accesses, const std::string& path, bool is_appended) {
  const bool is_first = accesses.written.insert(path).second;
  if (!is_appended) accesses.appended.erase(path);
  if (!is_first) return;
  if (is_appended) accesses.appended.insert(path);
  const auto earlier = accesses.paths.find(path);
  if (earlier != accesses.paths.end() && uses_content(earlier->second.kind)) {
    accesses.rewritten.insert(path);
  }
}

// The watcher is not loaded into a program that is statically linked, or run with another
// environment. Such a program shows as a run that is never settled.
class Runs {
 public:
  void begin(const Stamp& file, const std::string& name) {
    Run& run = runs_[{file.device, file.inode}];
    run = {run.unsettled + 1, name};
  }
  void settle(const Stamp& file) { --runs_[{file.device, file.inode}].unsettled; }

  std::string why_unseen() const {
    for (const auto& [file, run] : runs_) {
      if (run.unsettled <= 0) continue;
      return "hawk cannot see what " + quote(name_of(run.name)) +
             " reads; is it statically linked, or run with an empty environment?";
    }
    return {};
  }

 private:
  struct Run {
    int unsettled = 0;
    std::string name;
  };

  std::map<std::pair<std::uint64_t, std::uint64_t>, Run> runs_;
};

}  // namespace

void FileAccesses::add_all(FileAccesses later) {
  for (const auto& [path, access] : later.paths) add(path, access);
  for (const auto& [path, text] : later.links) add_link(path, text);
  unsteady.merge(later.unsteady);
  read_with_clock.merge(later.read_with_clock);
  drop_written(*this, later.written);
  written.merge(later.written);
  appended.merge(later.appended);
  rewritten.merge(later.rewritten);
  if (!later.uncacheable_reason.empty()) uncacheable_reason = later.uncacheable_reason;
}

void FileAccesses::add(const std::string& path, const FileAccess& access) {
  const auto [slot, is_new] = paths.emplace(path, access);
  FileAccess& known = slot->second;
  if (is_new) return;
  const bool is_named_absolutely = known.is_named_absolutely || access.is_named_absolutely;
  if ((known.kind == AccessKind::absent) != (access.kind == AccessKind::absent)) {
    unsteady.insert(path);
  } else if (!uses_content(known.kind)) {
    known = access;
  } else if (uses_content(access.kind)) {
    const bool sums_differ = known.checksum && access.checksum && known.checksum != access.checksum;
    if (access.kind != AccessKind::listed && (known.stamp != access.stamp || sums_differ)) {
      unsteady.insert(path);
    }
    if (access.kind == AccessKind::program) known.kind = AccessKind::program;
  }
  known.is_named_absolutely = is_named_absolutely;
}

void FileAccesses::add_link(const std::string& path, const std::string& text) {
  if (links.emplace(path, text).first->second != text) unsteady.insert(path);
}

void FileAccesses::add_as_it_is(const std::string& path, AccessKind kind_of_file) {
  const auto status = status_of(path);
  if (!status) return add(path, {AccessKind::absent});
  add(path, {S_ISDIR(status->st_mode) ? AccessKind::folder : kind_of_file, Stamp::of(*status)});
}

void FileAccesses::add_reported(const std::string& path,
                                std::chrono::system_clock::time_point since) {
  add_as_it_is(path, AccessKind::read);
  const auto& access = paths.at(path);
  const std::chrono::nanoseconds changed(access.stamp.changed_ns);
  if (access.kind == AccessKind::read && changed > since.time_since_epoch()) unsteady.insert(path);
}

void start_watch(const std::string& work_dir, const std::string& watcher, Strings& environment) {
  if (!status_of(watcher)) {
    throw Error(ErrorKind::toolchain, "hawk's file " + quote(watcher) + " is missing; reinstall");
  }
  // The watcher is loaded through a link, since LD_PRELOAD cannot name a path that holds a space or
  // a colon.
  const auto link = work_dir + "/" HAWK_WATCH_LINK_NAME;
  if (::symlink(watcher.c_str(), link.c_str()) != 0 && errno != EEXIST) {
    throw Error(ErrorKind::input, "cannot write in " + quote(work_dir) + ": " + last_error());
  }
  write_file(work_dir + "/" HAWK_WATCH_LOG, "");
  environment.insert(environment.begin(), HAWK_WATCH_VARIABLE "=" + work_dir);
  // The watcher calls the kernel itself, so any other library must come before it.
  for (auto& item : environment) {
    if (!item.starts_with("LD_PRELOAD=")) continue;
    item += ":" + link;
    return;
  }
  environment.insert(environment.begin(), "LD_PRELOAD=" + link);
}

void collect_watch(const std::string& work_dir, const std::string& program, FileAccesses& seen) {
  std::string log;
  try {
    log = read_file(work_dir + "/" HAWK_WATCH_LOG, limits::watch_log_bytes, "the watch log");
  } catch (const Error&) {
    seen.uncacheable_reason =
        "the list of what the compiler read could not be kept in " + parent_of(work_dir);
    return;
  }
  std::set<std::uint64_t> clock_readers;
  std::map<std::uint64_t, Strings> read_by;
  Runs runs;
  runs.begin(seen.paths.at(program).stamp, program);
  hawk_watch_event event{};
  for (std::string_view rest = log; rest.size() >= sizeof event;) {
    const auto take = [&](std::size_t size) {
      const auto part = rest.substr(0, size);
      rest.remove_prefix(part.size());
      return part;
    };
    std::memcpy(&event, take(sizeof event).data(), sizeof event);
    const auto path = absolute_path(take(event.path_length), "/");
    const std::string text(take(event.text_length));
    const Stamp stamp{event.device, event.inode, event.size, event.modified_ns, event.changed_ns};
    switch (event.kind) {
      case HAWK_WATCH_WRITTEN:
      case HAWK_WATCH_APPENDED:
        add_written(seen, path, event.kind == HAWK_WATCH_APPENDED);
        break;
      case HAWK_WATCH_CLOCK:
        clock_readers.insert(event.process);
        break;
      case HAWK_WATCH_LINK:
        seen.add_link(path, text);
        break;
      case HAWK_WATCH_RUN:
        runs.begin(stamp, text);
        break;
      case HAWK_WATCH_RUN_SETTLED:
        runs.settle(stamp);
        break;
      case HAWK_WATCH_UNSEEN:
        seen.uncacheable_reason = "a tool called " + text + ", which hawk cannot follow";
        break;
      case HAWK_WATCH_STREAM:
        seen.uncacheable_reason =
            "the compiler read " + quote(name_of(path)) + ", which is not a regular file";
        break;
      default:
        seen.add(path, {static_cast<AccessKind>(event.kind), stamp, event.checksum, text.empty()});
        if (event.kind == HAWK_WATCH_READ) read_by[event.process].push_back(path);
    }
  }
  if (seen.uncacheable_reason.empty()) seen.uncacheable_reason = runs.why_unseen();
  drop_written(seen, seen.written);
  for (const auto process : clock_readers) {
    seen.read_with_clock.insert(read_by[process].begin(), read_by[process].end());
  }
}

}  // namespace hawk::inline exec
