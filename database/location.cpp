#include "database/location.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>

#include "database/store_folder.hpp"
#include "exec/work_dir.hpp"
#include "util/format.hpp"
#include "util/mounts.hpp"
#include "util/per_thread.hpp"
#include "util/sha256.hpp"

namespace hawk::inline database {
namespace {

std::string nearest_existing(std::string path) {
  while (path != "/" && !status_of(path)) path = parent_of(path);
  return path;
}

bool can_write_in(const std::string& folder) {
  return ::faccessat(AT_FDCWD, (folder + "/.").c_str(), W_OK | X_OK, AT_EACCESS) == 0;
}

// A program that starts up asks for one kernel after another, and finding the place again would be
// a tenth of each hit.
struct LastFound {
  static constexpr std::chrono::milliseconds lifetime{20};

  CacheLocation location;
  std::chrono::steady_clock::time_point time;
};

}  // namespace

std::string default_cache_dir(const SystemView& system) {
  const auto &xdg = system.variable("XDG_CACHE_HOME"), &home = system.variable("HOME");
  if (xdg.starts_with('/')) return absolute_path("hawk", xdg);
  return home.starts_with('/') ? absolute_path(home + "/.cache/hawk", "/") : "";
}

CacheLocation locate_cache(std::string wanted, const SystemView& system) {
  if (wanted.empty()) wanted = default_cache_dir(system);
  LastFound& last = per_thread<LastFound>();
  const auto now = std::chrono::steady_clock::now();
  if (!wanted.empty() && last.location.dir == wanted && now < last.time + LastFound::lifetime) {
    return last.location;
  }
  CacheLocation location;
  if (wanted.empty()) {
    location.problem = "neither HOME nor XDG_CACHE_HOME is set";
  } else {
    const auto existing = nearest_existing(wanted);
    const auto type = file_system_of(existing);
    // LMDB needs every process to see one shared map and one set of locks.
    location.is_remote = type.is_remote;
    if (location.is_remote) {
      location.problem =
          format_text("{} is on {}, where LMDB is not safe", quote(wanted), type.name);
    } else if (StoreFolder(wanted).has_store()) {
      last = {{wanted, type.name}, now};
      return last.location;
    } else if (can_write_in(existing)) {
      return {wanted, type.name};
    } else {
      const auto why = last_error();
      location.problem = format_text("{} cannot be written ({})", quote(wanted), why);
    }
  }
  for (const auto& temp : Strings{system.variable("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"}) {
    const auto type = file_system_of(temp);
    const auto own = temp.starts_with('/') && !type.is_remote ? private_folder(temp) : "";
    if (own.empty()) continue;
    location.dir = own + "/cache-" + short_hex(sha256(wanted));
    location.file_system = type.name;
    break;
  }
  location.problem += location.dir.empty() ? ", so there is no cache"
                                           : ", so the cache is in " + quote(location.dir);
  location.problem += "; set cache.dir to a writable folder on a local disk";
  return location;
}

}  // namespace hawk::inline database
