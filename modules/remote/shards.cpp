#include "modules/remote/shards.hpp"

#include <dirent.h>
#include <unistd.h>

#include "database/usage.hpp"
#include "hawk/ext.hpp"
#include "util/files.hpp"
#include "util/random.hpp"
#include "util/sha256.hpp"

namespace hawk::remote {
namespace {

constexpr std::size_t name_length = 65, file_name_length = name_length + 1 + 24;
// A partial file that is this old is assumed to belong to a writer that has died.
constexpr std::time_t partial_seconds = 3600;

struct EntryFile {
  std::string path;
  timespec used;
  std::uint64_t bytes;
  bool is_result;
};

bool is_entry_name(std::string_view file) {
  return file.size() == file_name_length && file[name_length] == '-' &&
         file.find_first_not_of("0123456789abcdef-", 1) == std::string_view::npos;
}

// Unlike list_folder, this distinguishes an unreadable folder from a missing one.
Strings names_in(const std::string& shard) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(shard.c_str()), ::closedir);
  if (!folder && errno != ENOENT) throw Fault(last_error());
  Strings names;
  while (const dirent* item = folder ? ::readdir(folder.get()) : nullptr) {
    names.emplace_back(item->d_name);
  }
  return names;
}

void survey(const std::string& shard, std::vector<EntryFile>& files, Deadline& deadline) {
  for (const auto& name : names_in(shard)) {
    const bool is_partial = name.ends_with(partial_suffix);
    if (!is_entry_name(is_partial ? name.substr(0, name.rfind('.')) : name)) continue;
    auto path = absolute_path(name, shard);
    const auto status = status_of(path);
    deadline.note_progress(1 << 20);
    if (!status || !S_ISREG(status->st_mode)) continue;
    if (is_partial) {
      if (status->st_mtime + partial_seconds < std::time(nullptr)) ::unlink(path.c_str());
    } else if (is_evictable(name)) {
      // Sizes count in whole blocks, so that the size limit also bounds the number of files.
      const auto blocks = (static_cast<std::uint64_t>(status->st_size) / 4096) + 1;
      files.push_back({std::move(path), status->st_mtim, blocks * 4096, !is_note(name)});
    }
  }
}

}  // namespace

std::string shard_of(const std::string& root, const std::string& name) {
  return root + "/v1/" + name.substr(1, 2);
}

Strings files_of(const std::string& root, const std::string& name) {
  const auto shard = shard_of(root, name);
  auto files = names_in(shard);
  std::erase_if(files,
                [&](const auto& file) { return !file.starts_with(name) || !is_entry_name(file); });
  std::ranges::sort(files, std::greater());
  for (auto& file : files) file = absolute_path(file, shard);
  return files;
}

std::string fresh_file(const std::string& root, const std::string& name) {
  const std::uint64_t now = std::chrono::system_clock::now().time_since_epoch().count();
  std::string time;
  for (int shift = 56; shift >= 0; shift -= 8) time += static_cast<char>(now >> shift);
  return shard_of(root, name) + "/" + name + "-" + hex(time + random_bytes(4));
}

cache::Report prune_folder(const std::string& root, const Pruning& pruning, Deadline& deadline) {
  std::vector<EntryFile> files;
  unsigned seen = 0;
  do {
    const auto shard = static_cast<char>((pruning.first_shard + seen) % shard_count);
    survey(root + "/v1/" + hex({&shard, 1}), files, deadline);
    deadline.note_progress(1 << 20);
  } while (++seen < shard_count && Clock::now() < pruning.stop);

  std::ranges::sort(files, std::greater(), [](const EntryFile& file) {
    return std::pair(file.used.tv_sec, file.used.tv_nsec);
  });
  const auto room = pruning.max_bytes / shard_count * seen;
  const auto cutoff = pruning.unused_for ? std::time(nullptr) - pruning.unused_for->count() : -1;
  cache::Report report;
  std::uint64_t bytes = 0;
  for (const EntryFile& file : files) {
    // The newest file fits even if it alone exceeds the scanned shards' share of the limit.
    const bool fits = (bytes += file.bytes) <= room || bytes == file.bytes;
    const bool stays = fits && file.used.tv_sec > cutoff;
    if (!stays && ::unlink(file.path.c_str()) == 0) {
      if (file.is_result) ++report.removed;
      report.freed_bytes += file.bytes;
    } else if (file.is_result && (stays || (errno != ENOENT && errno != ESTALE))) {
      ++report.kept;
    }
    deadline.note_progress(1 << 20);
  }
  return report;
}

}  // namespace hawk::remote
