// LMDB does not detect a changed byte, so each value carries a checksum:
//
//   value := length:u64 payload{length} sha256(key, payload)
//
// That also lets a reader do without a lock. A value that passes was stored under its key, and any
// other answer counts only if no writer can have reused the pages meanwhile.
#include "database/store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "util/sha256.hpp"

namespace hawk::inline database {
namespace {

constexpr std::size_t length_bytes = 8, checksum_bytes = 32;
constexpr std::size_t keys_per_read = 512;
constexpr int most_attempts = 100;

Digest checksum(std::string_view key, std::string_view payload) {
  return Sha256().add_field(key).add(payload).finish();
}

}  // namespace

std::size_t sealed_size(std::string_view value) {
  return length_bytes + value.size() + checksum_bytes;
}

void seal(std::string_view key, std::string_view value, char* to) {
  const std::uint64_t length = value.size();
  std::memcpy(to, &length, length_bytes);
  value.copy(to + length_bytes, length);
  checksum(key, value).copy(to + length_bytes + length, checksum_bytes);
}

std::string_view payload_of(std::string_view sealed) {
  return sealed.substr(length_bytes, sealed.size() - sealed_size(""));
}

std::optional<std::string> read_sealed(const ReadAt& read, std::string_view key,
                                       const Page::Node& node) {
  if (node.size < sealed_size("")) return std::nullopt;
  // The two sizes must agree before any memory is taken.
  std::uint64_t length = 0;
  read(node.offset, &length, length_bytes);
  if (length != node.size - sealed_size("")) return std::nullopt;
  std::string value(length + checksum_bytes, '\0');
  read(node.offset + length_bytes, value.data(), value.size());
  if (!value.ends_with(checksum(key, {value.data(), length}))) return std::nullopt;
  value.resize(length);
  return value;
}

Store::Store(std::string dir)
    : dir_(std::move(dir)),
      file_(::open((dir_ + "/data.mdb").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (file_) return;
  if (errno == ENOENT || errno == ENOTDIR)
    throw StoreError("its file is gone", StoreError::damaged);
  throw StoreError::from_errno();
}

bool Store::is_writable() const {
  const auto can_write = [&](const char* name) {
    return ::faccessat(AT_FDCWD, (dir_ + name).c_str(), W_OK, AT_EACCESS) == 0 || errno == ENOENT;
  };
  return can_write("/lock.mdb") && can_write("/data.mdb") && can_write("");
}

std::uint64_t Store::disk_bytes() const {
  struct stat status{};
  ::fstat(fd(), &status);
  return status.st_size;
}

// `read` returns true if its answer needs no further proof.
void Reader::retry_if_overtaken(const std::function<bool()>& read) const {
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    try {
      if (read() || !tree_.is_overtaken()) return;
    } catch (const StoreError&) {
      if (Meta::read_newest(fd_) == tree_.meta()) throw;
    }
    tree_ = Tree(fd_);
  }
  throw StoreError("it changes faster than it can be read", StoreError::busy);
}

std::optional<std::string> Reader::get(std::string_view key, bool* damaged) const {
  std::optional<Page::Node> node;
  std::optional<std::string> value;
  retry_if_overtaken([&] {
    node = tree_.find(key);
    if (node) value = read_sealed(std::bind_front(&Tree::read, &tree_), key, *node);
    return value.has_value();
  });
  if (node && !value && damaged) *damaged = true;
  return value;
}

bool Reader::contains(std::string_view key) const {
  bool is_found = false;
  retry_if_overtaken([&] { return is_found = tree_.find(key).has_value(); });
  return is_found;
}

std::string Reader::peek(std::string_view key, std::uint64_t offset, std::uint64_t size) const {
  std::string part;
  retry_if_overtaken([&] {
    const auto node = tree_.find(key);
    if (!node || length_bytes + offset > node->size) return false;
    part.resize(std::min(size, node->size - length_bytes - offset));
    tree_.read(node->offset + length_bytes + offset, part.data(), part.size());
    return true;
  });
  return part;
}

// It reads a few pages at a time, so that busy writers cannot overtake it for ever.
Strings Reader::keys(std::string_view prefix) const {
  Strings found;
  for (std::string first(prefix);; first = found.back() + '\0') {
    const auto start = found.size();
    retry_if_overtaken([&] {
      found.resize(start);
      tree_.scan(first, [&](const Page::Node& node) {
        if (!node.key.starts_with(prefix)) return false;
        found.emplace_back(node.key);
        return found.size() - start < keys_per_read;
      });
      return false;
    });
    if (found.size() - start < keys_per_read) return found;
  }
}

}  // namespace hawk::inline database
