#include "cache/location.hpp"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cache/store_folder.hpp"
#include "process/work_dir.hpp"
#include "util/sha256.hpp"

namespace hawk {
namespace {

enum class Reach { local, remote, either };

struct FileSystem {
  std::uint32_t magic;
  const char* name;
  Reach reach;
};

// LMDB needs every process to see one shared map and one set of locks.
constexpr auto file_systems = std::to_array<FileSystem>({
    {0xEF53, "ext4", Reach::local},        {0x58465342, "XFS", Reach::local},
    {0x9123683E, "Btrfs", Reach::local},   {0x2FC12FC1, "ZFS", Reach::local},
    {0x01021994, "tmpfs", Reach::local},   {0x794C7630, "overlayfs", Reach::local},
    {0x6969, "NFS", Reach::remote},        {0x0BD00BD0, "Lustre", Reach::remote},
    {0x47504653, "GPFS", Reach::remote},   {0x19830326, "BeeGFS", Reach::remote},
    {0x00C36400, "CephFS", Reach::remote}, {0xAAD7AAEA, "PanFS", Reach::remote},
    {0xFF534D42, "CIFS", Reach::remote},   {0xFE534D42, "SMB", Reach::remote},
    {0x5346414F, "AFS", Reach::remote},    {0x6B414653, "AFS", Reach::remote},
    {0x18031977, "WekaFS", Reach::remote}, {0x65735546, "FUSE", Reach::either},
    {0x01021997, "9P", Reach::either},
});

std::string nearest_existing(std::string path) {
  while (path != "/" && !status_of(path)) path = parent_of(path);
  return path;
}

FileSystem file_system_of(const std::string& existing) {
  struct statfs info{};
  ::statfs(existing.c_str(), &info);
  const auto* known =
      std::ranges::find(file_systems, static_cast<std::uint32_t>(info.f_type), &FileSystem::magic);
  if (known == file_systems.end()) return {0, "other", Reach::local};
  if (known->reach != Reach::either) return *known;
  // These carry both cloud buckets and the root folders of rootless containers.
  const auto here = status_of(existing), root = status_of("/");
  const bool is_root = here && root && here->st_dev == root->st_dev;
  return {known->magic, known->name, is_root ? Reach::local : Reach::remote};
}

bool can_write_in(const std::string& folder) {
  return ::faccessat(AT_FDCWD, (folder + "/.").c_str(), W_OK | X_OK, AT_EACCESS) == 0;
}

}  // namespace

std::string default_cache_dir(const Environment& environment) {
  const auto &xdg = environment.get("XDG_CACHE_HOME"), &home = environment.get("HOME");
  if (xdg.starts_with('/')) return absolute_path("hawk", xdg);
  return home.starts_with('/') ? absolute_path(home + "/.cache/hawk", "/") : "";
}

CacheLocation locate_cache(std::string wanted, const Environment& environment) {
  if (wanted.empty()) wanted = default_cache_dir(environment);
  CacheLocation location;
  if (wanted.empty()) {
    location.problem = "neither HOME nor XDG_CACHE_HOME is set";
  } else {
    const auto existing = nearest_existing(wanted);
    const auto system = file_system_of(existing);
    location.is_remote = system.reach == Reach::remote;
    if (location.is_remote) {
      location.problem = quote(wanted) + " is on " + system.name + ", where LMDB is not safe";
    } else if (StoreFolder(wanted).has_store() || can_write_in(existing)) {
      return {wanted, system.name};
    } else {
      const auto why = last_error();
      location.problem = quote(wanted) + " cannot be written (" + why + ")";
    }
  }
  for (const auto& temp : Strings{environment.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"}) {
    const auto system = file_system_of(temp);
    const auto own =
        temp.starts_with('/') && system.reach == Reach::local ? private_folder(temp) : "";
    if (own.empty()) continue;
    location.dir = own + "/cache-" + short_hex(sha256(wanted));
    location.file_system = system.name;
    break;
  }
  location.problem += location.dir.empty() ? ", so there is no cache"
                                           : ", so the cache is in " + quote(location.dir);
  location.problem += "; set cache.dir to a writable folder on a local disk";
  return location;
}

}  // namespace hawk
