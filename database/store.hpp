#pragma once

#include <functional>
#include <optional>
#include <string>

#include "database/tree.hpp"
#include "util/files.hpp"

namespace hawk::inline database {

/// One LMDB database of checksummed values. It holds one descriptor, and no lock or map. Everything
/// here throws StoreError.
class Store {
 public:
  explicit Store(std::string dir);

  const std::string& dir() const { return dir_; }
  int fd() const { return file_.get(); }
  bool is_writable() const;
  std::uint64_t disk_bytes() const;

 private:
  std::string dir_;
  Fd file_;
};

/// Reads a store's records, and never waits for a writer. Each call sees one commit, but two calls
/// may see different ones. It is for one thread.
class Reader {
 public:
  /// A reader that only looks for hits may keep pages between calls. See Tree::keep_pages.
  enum Pages { fresh_pages, keeping_pages };

  explicit Reader(const Store& store, Pages pages = fresh_pages) : fd_(store.fd()), tree_(fd_) {
    if (pages == keeping_pages) tree_.keep_pages(store.dir());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  /// Returns nullopt if the value is missing or damaged. In the second case it also sets `damaged`.
  virtual std::optional<std::string> get(std::string_view key, bool* damaged = nullptr) const;
  /// The keys that start with `prefix`, in order.
  virtual Strings keys(std::string_view prefix) const;
  virtual bool contains(std::string_view key) const;
  /// Returns up to `size` bytes of a value, which the caller must verify. It is empty if the key is
  /// missing.
  std::string peek(std::string_view key, std::uint64_t offset, std::uint64_t size) const;

 protected:
  Tree& tree() const { return tree_; }

 private:
  void retry_if_overtaken(const std::function<bool()>& read) const;

  int fd_;
  mutable Tree tree_;
};

/// The size of a value as it is stored, with its length and checksum.
std::size_t sealed_size(std::string_view value);
void seal(std::string_view key, std::string_view value, char* to);
std::string_view payload_of(std::string_view sealed);
using ReadAt = std::function<void(std::uint64_t offset, void* to, std::size_t size)>;
/// Reads the value that a node points to. Returns nullopt if it fails its checksum.
std::optional<std::string> read_sealed(const ReadAt& read, std::string_view key,
                                       const Page::Node& node);

}  // namespace hawk::inline database
