#include "modules/pch/prepared_files.hpp"

#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <map>

#include "util/ownership.hpp"

namespace hawk::pch {

std::optional<Stamp> PreparedFiles::keep(const std::string& file, const std::string& name) const {
  for (const auto& other : list_folder(dir_)) {
    if (other.starts_with(name.substr(0, name.find('-')))) ::unlink(path(other).c_str());
  }
  const auto status = status_of(file);
  if (!status || trim(status->st_size) + status->st_size > max_bytes_) return std::nullopt;
  make_shared_folder(dir_);
  std::error_code error;
  std::filesystem::rename(file, path(name), error);
  if (error) std::filesystem::copy_file(file, path(name), error);
  if (error) ::unlink(path(name).c_str());
  give_to_folder_owner(path(name));
  const auto kept = status_of(path(name));
  return kept ? std::optional(Stamp::of(*kept)) : std::nullopt;
}

std::uint64_t PreparedFiles::trim(std::uint64_t room) const {
  std::multimap<time_t, std::pair<std::string, std::uint64_t>> by_age;
  std::uint64_t total = 0;
  for (const auto& name : list_folder(dir_)) {
    const auto status = status_of(path(name));
    if (!status) continue;
    by_age.emplace(status->st_mtime, std::pair(path(name), status->st_size));
    total += status->st_size;
  }
  for (const auto& [made, file] : by_age) {
    // A new file never evicts a recent one. Otherwise, cycling through more files than fit would
    // keep remaking all of them.
    const auto age = std::time(nullptr) - made;
    if (age < 86400 && total <= max_bytes_ && (age < 600 || total + room <= max_bytes_)) break;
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
