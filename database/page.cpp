#include "database/page.hpp"

#include <unistd.h>

#include <bit>

namespace hawk::inline database {
namespace {

static_assert(sizeof(void*) == 8 && std::endian::native == std::endian::little);

constexpr std::uint16_t branch_flag = 1, leaf_flag = 2, overflow_flag = 4, meta_flag = 8;
constexpr std::uint16_t large_value_flag = 1, integer_keys_flag = 8;
constexpr std::size_t longest_key = 511;

// In a run of overflow pages, `lower` and `upper` together are its length.
struct PageHeader {
  std::uint64_t number;
  std::uint16_t unused, flags, lower, upper;
};

// A leaf has its value's size in `low`. A branch has its child's number in `low` and `flags`.
struct NodeHeader {
  std::uint32_t low;
  std::uint16_t flags, key_bytes;
};

template <class T>
T load(std::string_view bytes, std::size_t at) {
  T value;
  std::memcpy(&value, &bytes[at], sizeof value);
  return value;
}

Meta read_meta(int fd, std::uint64_t offset) {
  struct {
    PageHeader header;
    Meta meta;
  } page;
  read_exactly(fd, offset, &page, sizeof page);
  const Meta& meta = page.meta;
  const auto size = meta.page_bytes();
  const bool is_sound = page.header.flags == meta_flag && meta.magic == 0xBEEFC0DE &&
                        meta.version == 1 && std::has_single_bit(size) && size >= 4096 &&
                        size <= 32768 && (offset == 0 || offset == size) &&
                        meta.free_list.flags == integer_keys_flag && meta.records.flags == 0 &&
                        meta.last_page >> 40 == 0 && meta.commit >> 62 == 0 &&
                        (meta.commit == 0 || meta.commit % 2 == offset / size);
  if (!is_sound) throw StoreError("its first pages are not a database's", StoreError::damaged);
  return meta;
}

}  // namespace

void read_exactly(int fd, std::uint64_t offset, void* to, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const auto got =
        ::pread(fd, static_cast<char*>(to) + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0) throw StoreError("its file is cut short", StoreError::damaged);
    if (got > 0) done += got;
    if (got < 0 && (errno == EISDIR || errno == ESPIPE)) {
      throw StoreError("its file is not a regular one", StoreError::damaged);
    }
    if (got < 0 && errno != EINTR) throw StoreError::from_errno();
  }
}

Meta Meta::read_newest(int fd) {
  const Meta first = read_meta(fd, 0), second = read_meta(fd, first.page_bytes());
  return second.commit > first.commit ? second : first;
}

Page::Page(int fd, std::uint64_t number, std::uint64_t page_bytes) : bytes_(page_bytes, '\0') {
  read_exactly(fd, number * page_bytes, bytes_.data(), bytes_.size());
  if (!parse(number)) nodes_.clear();
}

bool Page::parse(std::uint64_t number) {
  const std::string_view bytes = bytes_;
  const auto header = load<PageHeader>(bytes, 0);
  is_leaf_ = header.flags == leaf_flag;
  if (header.number != number || (!is_leaf_ && header.flags != branch_flag) ||
      header.lower > header.upper || header.upper > bytes.size() ||
      (header.lower | header.upper) % 2 != 0) {
    return false;
  }
  nodes_.reserve(header.lower / 2);
  std::size_t used = 0;
  for (std::size_t slot = header_bytes; slot < header.lower; slot += 2) {
    const std::size_t start = load<std::uint16_t>(bytes, slot), key = start + sizeof(NodeHeader);
    if (start < header.upper || start % 2 != 0 || key > bytes.size()) return false;
    const auto [low, flags, key_bytes] = load<NodeHeader>(bytes, start);
    if (key_bytes > longest_key || (is_leaf_ && flags > large_value_flag)) return false;
    const bool is_large = is_leaf_ && flags == large_value_flag;
    const std::size_t value = key + key_bytes;
    const std::size_t end = value + (is_large ? sizeof(std::uint64_t) : is_leaf_ ? low : 0);
    if (end > bytes.size()) return false;
    used += end - start + (end % 2);

    Node& node = nodes_.emplace_back(Node{bytes.substr(key, key_bytes), 0, 0, low});
    if (!is_leaf_) {
      node.page = low | (std::uint64_t{flags} << 32);
    } else if (is_large) {
      node.page = load<std::uint64_t>(bytes, value);
      node.offset = (node.page * bytes.size()) + header_bytes;
      if (node.page < 2 || node.page >> 40 != 0) return false;
    } else {
      node.offset = (number * bytes.size()) + value;
    }
  }
  // LMDB keeps the nodes packed, so any other sum means that one is lost or that two overlap.
  return used == bytes.size() - header.upper;
}

std::uint64_t Page::run_length(int fd, const Node& node, std::uint64_t page_bytes) {
  PageHeader header;
  read_exactly(fd, node.page * page_bytes, &header, sizeof header);
  const std::uint64_t pages = header.lower | (std::uint64_t{header.upper} << 16);
  const bool is_sound = header.number == node.page && header.flags == overflow_flag &&
                        header_bytes + node.size <= pages * page_bytes;
  return is_sound ? pages : 0;
}

}  // namespace hawk::inline database
