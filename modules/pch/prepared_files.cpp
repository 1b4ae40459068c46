#include "modules/pch/prepared_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <map>

#include "util/ownership.hpp"

namespace hawk::pch {
namespace {

// A new file never evicts one that was used so lately. Otherwise, cycling through more files than
// fit would keep remaking all of them.
constexpr time_t in_use_seconds = 600;
constexpr time_t unused_seconds = time_t{7} * 86400;

time_t seconds_unused(const struct stat& status) {
  return std::time(nullptr) - std::max(status.st_atime, status.st_mtime);
}

// A use is noted in the access time, which moves the change time too.
std::string version_of(const struct stat& status) {
  Stamp stamp = Stamp::of(status);
  stamp.changed_ns = 0;
  return std::string(stamp.bytes());
}

}  // namespace

std::optional<std::string> PreparedFiles::keep(const std::string& file,
                                               const std::string& name) const {
  for (const auto& other : list_folder(dir_)) {
    if (other.starts_with(name.substr(0, name.find('-')))) ::unlink(path(other).c_str());
  }
  const auto status = status_of(file);
  if (!status || !has_room(status->st_size)) return std::nullopt;
  trim(status->st_size);
  make_shared_folder(dir_);
  std::error_code error;
  std::filesystem::rename(file, path(name), error);
  if (error) std::filesystem::copy_file(file, path(name), error);
  if (error) ::unlink(path(name).c_str());
  give_to_folder_owner(path(name));
  const auto kept = status_of(path(name));
  return kept ? std::optional(version_of(*kept)) : std::nullopt;
}

std::string PreparedFiles::find(const std::string& name, const std::string& version) const {
  const auto status = status_of(path(name));
  return status && version_of(*status) == version ? path(name) : "";
}

void PreparedFiles::note_use(const std::string& file) {
  // The watcher reads the whole of a file that has just changed, so this is done only now and then.
  const auto status = status_of(file);
  if (!status || seconds_unused(*status) < 60) return;
  const std::array<timespec, 2> times = {{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  ::utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

bool PreparedFiles::has_room(std::uint64_t size) const {
  for (const auto& name : list_folder(dir_)) {
    const auto status = status_of(path(name));
    if (status && seconds_unused(*status) < in_use_seconds) size += status->st_size;
  }
  return size <= max_bytes_;
}

std::uint64_t PreparedFiles::trim(std::uint64_t room) const {
  std::multimap<time_t, std::pair<std::string, std::uint64_t>, std::greater<>> by_age;
  std::uint64_t total = 0;
  for (const auto& name : list_folder(dir_)) {
    const auto status = status_of(path(name));
    if (!status) continue;
    by_age.emplace(seconds_unused(*status), std::pair(path(name), status->st_size));
    total += status->st_size;
  }
  for (const auto& [age, file] : by_age) {
    if (age < unused_seconds && total + room <= max_bytes_) break;
    ::unlink(file.first.c_str());
    total -= file.second;
  }
  return total;
}

std::uint64_t PreparedFiles::bytes() const {
  std::uint64_t total = 0;
  for (const auto& name : list_folder(dir_)) {
    if (const auto status = status_of(path(name))) total += status->st_size;
  }
  return total;
}

}  // namespace hawk::pch
