#include "database/store_folder.hpp"

#include <unistd.h>

#include <array>
#include <cstring>

namespace hawk::inline database {

using namespace std::chrono_literals;

std::string StoreFolder::current_name() const {
  std::array<char, 64> name{};
  return ::readlink((dir_ + "/current").c_str(), name.data(), name.size() - 1) > 0 ? name.data()
                                                                                   : "";
}

std::shared_ptr<Store> StoreFolder::open() const {
  for (auto name = current_name(); !name.empty();) {
    try {
      return Store::open(dir_ + "/" + name, dir_ + "/locks");
    } catch (const StoreError&) {
      // If the store was replaced meanwhile, try the new one instead of failing.
      if (const auto tried = std::exchange(name, current_name()); tried == name) throw;
    }
  }
  return nullptr;
}

FileLock StoreFolder::lock_writer() const {
  make_folders(dir_);
  auto lock = FileLock::acquire(dir_ + "/locks", 0, FileLock::Mode::exclusive, 30s);
  if (!lock) throw StoreError("another process has been writing to it for 30 seconds");
  return std::move(*lock);
}

std::optional<FileLock> StoreFolder::try_lock_writer() const {
  return FileLock::acquire(dir_ + "/locks", 0, FileLock::Mode::exclusive, 0s);
}

std::optional<FileLock> StoreFolder::try_lock_key(std::string_view digest) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, digest.data(), sizeof bits);
  return FileLock::acquire(dir_ + "/locks", static_cast<std::int64_t>(bits >> 2) + 1,
                           FileLock::Mode::exclusive, 0s);
}

void StoreFolder::replace(const std::function<void(const std::string& dir)>& make) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const auto name = "store-" + std::to_string(now), link = dir_ + "/store-link";
  remove_all_but(current_name());
  try {
    make(dir_ + "/" + name);
    // If the cache was copied by a tool that follows links, `current` is a folder and not a link.
    if (!has_store()) remove_tree(dir_ + "/current");
    if (::symlink(name.c_str(), link.c_str()) != 0 ||
        ::rename(link.c_str(), (dir_ + "/current").c_str()) != 0) {
      throw StoreError(last_error());
    }
  } catch (const StoreError&) {
    remove_all_but(current_name());
    throw;
  }
  remove_all_but(name);
}

void StoreFolder::discard() const {
  if (::unlink((dir_ + "/current").c_str()) != 0 && errno != ENOENT) throw StoreError(last_error());
  remove_all_but("");
}

void StoreFolder::remove_all_but(const std::string& name) const {
  for (const auto& other : list_folder(dir_)) {
    if (other.starts_with("store-") && other != name) remove_tree(dir_ + "/" + other);
  }
}

std::uint64_t StoreFolder::disk_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto* name : {"/current/data.mdb", "/current/lock.mdb"}) {
    if (const auto status = status_of(dir_ + name)) bytes += status->st_blocks * 512;
  }
  return bytes;
}

}  // namespace hawk::inline database
