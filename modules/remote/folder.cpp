// A call on a dead file server never returns, so each operation runs on a thread of its own.
#include <fcntl.h>
#include <unistd.h>

#include "modules/remote/shards.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"
#include "util/sha256.hpp"

namespace hawk::remote {
namespace {

constexpr std::size_t write_block = 1 << 18;
// A file's last use is updated at most this often, so that hits from many machines cause few
// writes.
constexpr std::time_t touch_seconds = 3600;
// Writers prune this often for each `max_bytes` written: four times for each shard.
constexpr std::uint64_t prunings_per_turn = std::uint64_t{4} * shard_count;

// Returns nullopt if the file has just been pruned. A file that cannot be an entry reads as a
// damaged entry.
std::optional<std::string> read_entry_file(const std::string& path, bool notes_use,
                                           Deadline& deadline) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  std::string bytes;
  if (file && ::fstat(file.get(), &status) == 0) {
    if (!S_ISREG(status.st_mode) || std::cmp_greater(status.st_size, limits::remote_entry_bytes)) {
      return bytes;
    }
    if (notes_use && status.st_mtime + touch_seconds < std::time(nullptr))
      ::futimens(file.get(), nullptr);
    const auto keep = [&](std::string_view block) {
      bytes += block;
      deadline.note_progress(block.size());
    };
    if (read_blocks(file.get(), keep)) return bytes;
  }
  if (errno == ENOENT || errno == ESTALE) return std::nullopt;
  throw Fault("cannot read " + quote(path) + ": " + last_error());
}

// Only the root folder is ever created, never its parents. Otherwise a share that is not mounted
// would go unnoticed.
void require_root(const Options& options) {
  const auto& root = options.address.place;
  const auto& needed = options.is_writable && !status_of(root) ? parent_of(root) : root;
  if (::access((needed + "/.").c_str(), X_OK) != 0)
    throw Fault(quote(needed) + ": " + last_error());
}

void write_partial(const std::string& path, std::string_view bytes, Deadline& deadline) {
  make_folders(parent_of(path));
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  int error = file < 0 ? errno : 0;
  for (off_t at = 0; error == 0 && !bytes.empty();) {
    const auto put = ::pwrite(file, bytes.data(), std::min(bytes.size(), write_block), at);
    if (put < 0 && errno != EINTR) error = errno;
    if (put <= 0) continue;
    at += put;
    bytes.remove_prefix(put);
    // Flush periodically. NFS otherwise sends the data on close, which could look like a stall.
    if (!bytes.empty() && at % (16 * write_block) == 0) ::fdatasync(file);
    deadline.note_progress(put);
  }
  // NFS also reports a full disk only on close.
  if (file >= 0 && ::close(file) != 0 && error == 0) error = errno;
  if (error == 0) return;
  ::unlink(path.c_str());
  throw Refusal("cannot write in it: " + std::generic_category().message(error));
}

void publish(const Options& options, const std::string& name, std::string_view value,
             Deadline& deadline) {
  const auto& root = options.address.place;
  const auto path = fresh_file(root, name), partial = path + std::string(partial_suffix);
  require_root(options);
  write_partial(partial, value, deadline);
  // NFS may repeat a rename that has succeeded, and then report the file as missing.
  if (::rename(partial.c_str(), path.c_str()) != 0 && errno != ENOENT) {
    const auto why = last_error();
    ::unlink(partial.c_str());
    throw Refusal("cannot rename in it: " + why);
  }
  const auto files = files_of(root, name);
  for (auto i = is_note(name) ? 1 : values_per_name; i < files.size(); ++i)
    ::unlink(files[i].c_str());

  // The writers share no counter, so each prunes at random. The name's hash is the random number.
  const auto lot = std::stoull(name.substr(3, 16), nullptr, 16);
  if (lot % (options.max_bytes / prunings_per_turn) >= std::max<std::size_t>(value.size(), 4096))
    return;
  prune_folder(root,
               {.max_bytes = options.max_bytes,
                .stop = Clock::now() + (options.timeout / 2),
                .first_shard = static_cast<unsigned>(std::stoul(name.substr(1, 2), nullptr, 16))},
               deadline);
}

class FolderBackend : public Backend {
 public:
  FolderBackend(Options options, LiveCounters& counters)
      : options_(std::move(options)), counters_(counters) {}

  std::vector<std::optional<std::string>> get(const Strings& names, std::size_t skipped) override {
    std::vector<std::optional<std::string>> values;
    for (const auto& name : names) {
      ++counters_[Counter::round_trips];
      values.push_back(
          run_within(options_.timeout, [options = options_, name, skipped](Deadline& deadline) {
            const auto files = files_of(options.address.place, name);
            if (files.empty()) require_root(options);
            return skipped < files.size()
                       ? read_entry_file(files[skipped], options.is_writable, deadline)
                       : std::nullopt;
          }));
      if (const auto& value = values.back()) counters_[Counter::bytes_received] += value->size();
    }
    return values;
  }

  void put(const std::string& name, std::string value) override {
    ++counters_[Counter::round_trips];
    counters_[Counter::bytes_sent] += value.size();
    run_within(options_.timeout,
               [options = options_, name, value = std::move(value)](Deadline& deadline) {
                 publish(options, name, value, deadline);
               });
  }

  void check() override {
    run_within(options_.timeout, [options = options_](Deadline& deadline) {
      const auto& root = options.address.place;
      const auto partial = fresh_file(root, "e" + hex(sha256(""))) + std::string(partial_suffix);
      require_root(options);
      if (!options.is_writable) return;
      write_partial(partial, "check", deadline);
      ::unlink(partial.c_str());
    });
  }

 private:
  const Options options_;
  LiveCounters& counters_;
};

}  // namespace

std::unique_ptr<Backend> folder_backend(const Options& options, LiveCounters& counters) {
  return std::make_unique<FolderBackend>(options, counters);
}

}  // namespace hawk::remote
