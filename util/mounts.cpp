#include "util/mounts.hpp"

#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "util/files.hpp"

namespace hawk {
namespace {

enum class Reach { local, remote, either };

struct KnownType {
  std::uint32_t magic;
  const char* name;
  Reach reach;
};

constexpr auto file_systems = std::to_array<KnownType>({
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

}  // namespace

FileSystemType file_system_of(const std::string& existing) {
  struct statfs info{};
  ::statfs(existing.c_str(), &info);
  const auto* known =
      std::ranges::find(file_systems, static_cast<std::uint32_t>(info.f_type), &KnownType::magic);
  if (known == file_systems.end()) return {"other", false};
  if (known->reach != Reach::either) return {known->name, known->reach == Reach::remote};
  // FUSE and 9P serve both cloud buckets and the root folders of rootless containers. They count as
  // local only when they hold the root folder.
  const auto here = status_of(existing), root = status_of("/");
  const bool is_root = here && root && here->st_dev == root->st_dev;
  return {known->name, !is_root};
}

}  // namespace hawk
