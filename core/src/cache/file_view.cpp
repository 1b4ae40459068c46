#include "cache/file_view.hpp"

#include <fcntl.h>

#include "watch/protocol.h"

namespace hawk {
namespace {

// Smaller files are hashed about as fast as their digest is looked up.
constexpr std::uint64_t worth_remembering = 32 << 10;

// Empty unless the file had this stamp to the end, and this checksum if one is given.
Digest hash_file(const std::string& path, const Stamp& stamp, std::uint64_t checksum) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  Sha256 hash;
  std::uint64_t sum = HAWK_WATCH_CHECKSUM_START;
  const bool is_read = file && read_blocks(file.get(), [&](std::string_view block) {
                         hash.add(block);
                         if (checksum) sum = hawk_watch_checksum(sum, block.data(), block.size());
                       });
  struct stat after;
  const bool held_still = is_read && ::fstat(file.get(), &after) == 0 && Stamp::of(after) == stamp;
  return held_still && (!checksum || sum == checksum) ? hash.finish() : "";
}

}  // namespace

FileView::File& FileView::look(const std::string& path) {
  const auto [slot, is_new] = files_.try_emplace(path);
  File& file = slot->second;
  if (struct stat status; is_new && ::stat(path.c_str(), &status) == 0) {
    file.exists = true;
    file.is_folder = S_ISDIR(status.st_mode);
    file.is_regular = S_ISREG(status.st_mode);
    file.stamp = Stamp::of(status);
    file.is_settled = file.stamp.is_settled();
  }
  if (file.exists && !file.is_folder && !file.is_settled) Ledger::spoil();
  Ledger::add_status(path, file.exists ? &file.stamp : nullptr, file.is_folder);
  return file;
}

Digest FileView::compute_digest(const std::string& path, const File& file) {
  if (file.is_folder) return sha256(join(list_folder(path), "/"));
  if (!file.is_regular) return {};
  if (!file.is_settled || file.stamp.size < worth_remembering)
    return hash_file(path, file.stamp, 0);

  const auto key = record_type::digest + Sha256().add(file.stamp.bytes()).add(path).finish();
  if (auto known = cache_.recall(key)) return std::move(*known);
  auto digest = hash_file(path, file.stamp, 0);
  if (!digest.empty()) cache_.remember(key, digest);
  return digest;
}

const Digest& FileView::digest(const std::string& path) {
  File& file = look(path);
  if (!file.digest) file.digest = compute_digest(path, file);
  return *file.digest;
}

bool FileView::matches(const Input& input, const std::string& path) {
  if (input.use == Use::absent) {
    // One look at a folder stands for all the names that were missing from it.
    auto witness =
        input.stamp && look(parent_of(path)).stamp == input.stamp ? input.stamp : std::nullopt;
    if (!witness && Ledger::is_open()) witness = witness_of_absence(path);
    if (witness && Ledger::is_open())
      Ledger::add({path, Condition::vouched, std::string(witness->bytes())});
    if (witness) return true;
  }
  const File& file = look(path);
  if (input.use == Use::listed && file.is_folder) {
    file.is_settled ? Ledger::add_status(path, &file.stamp, false) : Ledger::spoil();
  }
  switch (input.use) {
    case Use::absent:
      return !file.exists;
    case Use::file:
    case Use::folder:
      return file.exists && file.is_folder == (input.use == Use::folder);
    case Use::read:
    case Use::program:
    case Use::listed:
      return file.exists && file.is_folder == (input.use == Use::listed) &&
             (input.stamp == file.stamp || digest(path) == input.digest);
  }
  return false;
}

// Only on the root file system: others, such as cloud buckets, may not stamp their folders. And not
// for a dangling link, whose target can appear without the folder changing.
std::optional<Stamp> FileView::witness_of_absence(const std::string& path) {
  const File& folder = look(parent_of(path));
  struct stat link;
  const bool can_vouch = folder.is_folder && folder.is_settled &&
                         folder.stamp.device == look("/").stamp.device &&
                         ::lstat(path.c_str(), &link) != 0 && errno == ENOENT;
  return can_vouch ? std::optional(folder.stamp) : std::nullopt;
}

std::optional<Input> FileView::confirm(const std::string& path,
                                       const Observations::Sighting& sighting) {
  Input input{sighting.use};
  if (!uses_content(sighting.use)) return input;
  const File& file = look(path);
  if (file.stamp != sighting.stamp) return std::nullopt;
  input.digest = sighting.checksum ? hash_file(path, file.stamp, sighting.checksum) : digest(path);
  if (input.digest.empty()) return std::nullopt;
  input.stamp = settled_stamp(path);
  return input;
}

std::optional<Stamp> FileView::settled_stamp(const std::string& path) {
  const File& file = look(path);
  return file.is_settled ? std::optional(file.stamp) : std::nullopt;
}

}  // namespace hawk
