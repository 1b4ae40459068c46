#include "modules/jit_libraries/nvrtc_watch.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "exec/watcher/protocol.h"
#include "modules/jit_libraries/import_table.hpp"
#include "util/limits.hpp"

namespace hawk::jit_libraries {
namespace {

constexpr std::string_view pch_extension = ".pch";

// What one compile has done so far.
struct Watch {
  const std::string& cwd;
  const bool may_use_pch;
  FileAccesses seen{};
  std::string last_pch{};  // NVRTC tries each of them, and opens the one that it uses again.
};

thread_local Watch* current = nullptr;
// The accesses on threads that no compile is watched on. They could be any compile's.
std::atomic<std::uint64_t> stray_accesses = 0;

void note_read(Watch& watch, const std::string& path) {
  const auto status = status_of(path);
  if (!status || !S_ISREG(status->st_mode)) return watch.seen.add_as_it_is(path, AccessKind::read);
  const auto stamp = Stamp::of(*status);
  const auto text = read_file(path, limits::source_bytes, "the header");
  if (names_time_macro(text)) watch.seen.read_with_clock.insert(path);
  const auto checksum =
      stamp.is_settled() ? 0
                         : hawk_watch_checksum(HAWK_WATCH_CHECKSUM_START, text.data(), text.size());
  watch.seen.add(path, {AccessKind::read, stamp, checksum});
}

// It is called before NVRTC's own call, so a file that changes afterwards shows as changed.
void note(const char* name, AccessKind kind, bool writes = false) noexcept {
  const int error = errno;
  Watch* const watch = current;
  if (!watch) ++stray_accesses;
  if (!watch || !name) return;
  try {
    const auto path = absolute_path(name, watch->cwd);
    if (writes) {
      watch->seen.written.insert(path);
    } else if (kind == AccessKind::listed) {
      if (!watch->may_use_pch) watch->seen.add_as_it_is(path, kind);
    } else if (watch->may_use_pch && path.ends_with(pch_extension)) {
      if (kind == AccessKind::read && status_of(path)) watch->last_pch = path;
    } else if (path_below(path, "/proc") || path_below(path, "/sys") || path_below(path, "/dev")) {
      // These tell of the machine, and hold no source.
    } else if (kind == AccessKind::read) {
      note_read(*watch, path);
    } else {
      watch->seen.add_as_it_is(path, kind);
    }
  } catch (const std::exception& fault) {
    watch->seen.uncacheable_reason = fault.what();
  }
  errno = error;
}

std::FILE* on_fopen(const char* path, const char* mode) {
  note(path, AccessKind::read,
       std::string_view(mode).find_first_of("wa+") != std::string_view::npos);
  return std::fopen(path, mode);
}

int on_open(const char* path, int flags, mode_t mode) {
  note(path, AccessKind::read, (flags & O_ACCMODE) != O_RDONLY);
  return ::open(path, flags, mode);
}

int on_stat(const char* path, struct stat* status) {
  note(path, AccessKind::file);
  return ::stat(path, status);
}

int on_lstat(const char* path, struct stat* status) {
  note(path, AccessKind::file);
  return ::lstat(path, status);
}

// A library that was built for an old C library passes the struct's version first.
template <auto function>
int with_version(int /*version*/, const char* path, struct stat* status) {
  return function(path, status);
}

int on_access(const char* path, int mode) {
  note(path, AccessKind::file);
  return ::access(path, mode);
}

DIR* on_opendir(const char* path) {
  note(path, AccessKind::listed);
  return ::opendir(path);
}

void* hook_for(std::string_view name) {
  if (name.ends_with("64")) name.remove_suffix(2);
  const auto address = [](auto function) { return reinterpret_cast<void*>(function); };
  const std::map<std::string_view, void*> hooks = {{"fopen", address(on_fopen)},
                                                   {"open", address(on_open)},
                                                   {"stat", address(on_stat)},
                                                   {"lstat", address(on_lstat)},
                                                   {"__xstat", address(with_version<on_stat>)},
                                                   {"__lxstat", address(with_version<on_lstat>)},
                                                   {"access", address(on_access)},
                                                   {"opendir", address(on_opendir)}};
  const auto found = hooks.find(name);
  return found == hooks.end() ? nullptr : found->second;
}

// The inputs of each precompiled header that this process has made.
class PchInputs {
 public:
  void keep(const std::string& path, FileAccesses seen) {
    const std::lock_guard lock(mutex_);
    seen.written.clear();
    inputs_[path] = std::move(seen);
  }

  void add_to(FileAccesses& seen, const std::string& path) {
    const std::lock_guard lock(mutex_);
    const auto found = inputs_.find(path);
    if (found != inputs_.end()) return seen.add_all(found->second);
    seen.uncacheable_reason = "another process made the precompiled header " + quote(path);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, FileAccesses> inputs_;
};

}  // namespace

bool names_time_macro(std::string_view text) {
  return holds(text, "__DATE__") || holds(text, "__TIME__") || holds(text, "__TIMESTAMP__");
}

std::string start_watching(const link_map& library) {
  const Strings unwatched = split(
      "openat openat2 __open_2 __open64_2 __openat_2 freopen fstatat __fxstatat statx faccessat "
      "scandir glob",
      " ");
  std::string why_not;
  redirect_imports(library, [&](std::string_view name) {
    if (contains(unwatched, name.substr(0, name.ends_with("64") ? name.size() - 2 : name.npos))) {
      why_not = "this NVRTC calls " + std::string(name) + ", which hawk cannot follow";
    }
    return hook_for(name);
  });
  return why_not;
}

FileAccesses watch_compile(const std::string& cwd, bool may_use_pch,
                           const std::function<void()>& compile) {
  static auto& pch_inputs = *new PchInputs;
  Watch watch{cwd, may_use_pch};
  const auto strays_before = stray_accesses.load();
  current = &watch;
  compile();
  current = nullptr;

  FileAccesses& seen = watch.seen;
  if (stray_accesses != strays_before)
    seen.uncacheable_reason = "NVRTC used files on another thread";
  if (!watch.last_pch.empty()) pch_inputs.add_to(seen, watch.last_pch);
  for (const auto& path : seen.written) {
    seen.paths.erase(path);
    if (!path.ends_with(pch_extension) && status_of(path)) {
      seen.uncacheable_reason = "it wrote " + quote(path);
    }
  }
  for (const auto& path : seen.written) {
    if (path.ends_with(pch_extension)) pch_inputs.keep(path, seen);
  }
  return std::move(seen);
}

}  // namespace hawk::jit_libraries
