// The layout of LMDB 0.9's data file on a 64-bit machine. LMDB trusts these bytes, and hawk does
// not.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "database/store_error.hpp"

namespace hawk::inline database {

/// Fills `to` from a file. Throws StoreError, which is damage if the file is too short.
void read_exactly(int fd, std::uint64_t offset, void* to, std::size_t size);

/// The state of the file after one commit. Its first two pages each hold one.
struct Meta {
  struct Root {
    std::uint32_t page_bytes;  ///< Only the free list's is used.
    std::uint16_t flags, depth;
    std::uint64_t branch_pages, leaf_pages, overflow_pages, entries, page;

    bool operator==(const Root&) const = default;
  };

  std::uint32_t magic, version;
  std::uint64_t address, map_bytes;
  Root free_list, records;
  std::uint64_t last_page, commit;

  /// Returns the later of the two. Throws StoreError.
  static Meta read_newest(int fd);
  std::uint64_t page_bytes() const { return free_list.page_bytes; }
  bool operator==(const Meta&) const = default;
};

/// A branch or a leaf of a tree, whose nodes all lie within it.
class Page {
 public:
  static constexpr std::size_t header_bytes = 16;

  struct Node {
    std::string_view key;
    std::uint64_t page;    ///< A branch's child, or the first of a large value's own pages.
    std::uint64_t offset;  ///< Where a leaf's value is in the file.
    std::uint64_t size;
  };

  /// Reads a page, which is empty unless it is a well-formed branch or leaf.
  Page(int fd, std::uint64_t number, std::uint64_t page_bytes);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  /// Returns the length of the run of pages that holds a large value, or 0 if it is malformed.
  static std::uint64_t run_length(int fd, const Node& node, std::uint64_t page_bytes);

  bool is_leaf() const { return is_leaf_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  std::string_view bytes() const { return bytes_; }

 private:
  bool parse(std::uint64_t number);

  std::string bytes_;
  std::vector<Node> nodes_;
  bool is_leaf_ = false;
};

}  // namespace hawk::inline database
