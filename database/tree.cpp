#include "database/tree.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "util/per_thread.hpp"

namespace hawk::inline database {
namespace {

constexpr std::size_t most_pages_kept = 512;
constexpr int most_levels = 32;
constexpr std::uint64_t no_page = -1;

void require(bool is_sound) {
  if (!is_sound) throw StoreError("one of its pages is malformed", StoreError::damaged);
}

}  // namespace

struct Tree::Scan {
  const Visit& visit;
  std::string_view first{};
  std::vector<bool>* claimed = nullptr;
  bool skips_damage = false, has_skipped = false;
};

bool Tree::Place::precedes(std::string_view left, std::string_view right) const {
  if (!has_integer_keys) return left < right;
  return std::lexicographical_compare(left.rbegin(), left.rend(), right.rbegin(), right.rend(),
                                      std::less<unsigned char>());
}

// A branch's first key is not used: its first child has all that precedes the second.
std::size_t Tree::Place::index_for(const Page& branch, std::string_view key) const {
  const auto& nodes = branch.nodes();
  const auto is_past = [&](auto wanted, const auto& node) { return precedes(wanted, node.key); };
  return std::upper_bound(nodes.begin() + 1, nodes.end(), key, is_past) - nodes.begin() - 1;
}

Tree::Place Tree::Place::child(const Page& branch, std::size_t index) const {
  const auto& nodes = branch.nodes();
  return {nodes[index].page, levels - 1, has_integer_keys, index == 0 ? lowest : nodes[index].key,
          index + 1 == nodes.size() ? beyond : nodes[index + 1].key};
}

// No writer changes the pages of the newest commit, and a commit is never the newest again.
void Tree::keep_pages(const std::string& store) {
  struct Kept {
    std::string store;
    Meta meta{};
    std::shared_ptr<Pages> pages;
  };
  Kept& kept = per_thread<Kept>();
  if (kept.store != store || kept.meta != meta_) kept = {store, meta_, pages_};
  pages_ = kept.pages;
}

// LMDB reuses a commit's pages no sooner than in the third commit after it. That one is written
// while the second is the newest. Any other change to this commit's own meta page is a torn read.
bool Tree::is_overtaken() const {
  const Meta newest = Meta::read_newest(fd_);
  return newest != meta_ && newest.commit != meta_.commit + 1;
}

std::optional<Tree::Place> Tree::top(const Meta::Root& root) const {
  require((root.page == no_page) == (root.depth == 0) && root.depth <= most_levels);
  if (root.page == no_page) return std::nullopt;
  return Place{root.page, root.depth, root.flags != 0};
}

std::shared_ptr<const Page> Tree::load(const Place& place) {
  require(place.page >= 2 && place.page <= meta_.last_page);
  const auto known = pages_->find(place.page);
  const bool is_new = known == pages_->end();
  auto page = is_new ? std::make_shared<Page>(fd_, place.page, meta_.page_bytes()) : known->second;
  const auto& nodes = page->nodes();
  const std::size_t first = page->is_leaf() ? 0 : 1;
  require(nodes.size() > first && page->is_leaf() == (place.levels == 1));
  // The bounds also keep a scan from reaching any page twice.
  require(!place.precedes(nodes[first].key, place.lowest) &&
          (place.beyond.empty() || place.precedes(nodes.back().key, place.beyond)));
  if (!is_new) return page;
  for (std::size_t i = first; i < nodes.size(); ++i) {
    require(place.has_integer_keys ? nodes[i].key.size() == 8 : !nodes[i].key.empty());
    require(i == first || place.precedes(nodes[i - 1].key, nodes[i].key));
  }
  if (pages_->size() == most_pages_kept) pages_->clear();
  return (*pages_)[place.page] = page;
}

void Tree::read(std::uint64_t offset, void* to, std::size_t size) const {
  const auto known = pages_->find(offset / meta_.page_bytes());
  const auto start = offset % meta_.page_bytes();
  if (known == pages_->end() || start + size > meta_.page_bytes()) {
    return read_exactly(fd_, offset, to, size);
  }
  known->second->bytes().copy(static_cast<char*>(to), size, start);
}

std::optional<Page::Node> Tree::find(std::string_view key) {
  auto place = top(meta_.records);
  if (!place) return std::nullopt;
  // The bounds of each place point into the pages above it.
  std::vector path{load(*place)};
  while (!path.back()->is_leaf()) {
    place = place->child(*path.back(), place->index_for(*path.back(), key));
    path.push_back(load(*place));
  }
  const auto& nodes = path.back()->nodes();
  const auto found = std::ranges::lower_bound(nodes, key, {}, &Page::Node::key);
  if (found == nodes.end() || found->key != key) return std::nullopt;
  return Page::Node{{}, found->page, found->offset, found->size};
}

bool Tree::scan_from(const Place& place, Scan& scan) {
  std::shared_ptr<const Page> page;
  try {
    page = load(place);
  } catch (const StoreError& error) {
    if (!scan.skips_damage || error.cause != StoreError::damaged) throw;
    scan.has_skipped = true;
    return true;
  }
  if (scan.claimed) claim(*scan.claimed, place.page, 1);
  if (page->is_leaf()) {
    return std::ranges::all_of(page->nodes(), [&](const Page::Node& node) {
      return node.key < scan.first || scan.visit(node);
    });
  }
  for (auto i = place.index_for(*page, scan.first); i < page->nodes().size(); ++i) {
    if (!scan_from(place.child(*page, i), scan)) return false;
  }
  return true;
}

void Tree::scan(std::string_view first, const Visit& visit) {
  Scan scan{visit, first};
  if (const auto place = top(meta_.records)) scan_from(*place, scan);
}

bool Tree::scan_past_damage(const Visit& visit) {
  Scan scan{.visit = visit, .skips_damage = true};
  if (const auto place = top(meta_.records)) scan_from(*place, scan);
  return !scan.has_skipped;
}

std::uint64_t Tree::check_value(const Page::Node& node) const {
  if (node.page == 0) return 0;
  const auto pages = Page::run_length(fd_, node, meta_.page_bytes());
  require(pages > 0 && node.page + pages - 1 <= meta_.last_page);
  return pages;
}

void Tree::check_for_put(std::string_view key) {
  if (const auto node = find(key)) check_value(*node);
}

void Tree::check_for_erase(std::string_view key) {
  check_for_put(key);
  if (const auto place = top(meta_.records)) check_neighbours(*place, key);
}

// A page that becomes too empty takes nodes from the page to its left or right.
void Tree::check_neighbours(const Place& place, std::string_view key) {
  const auto page = load(place);
  if (page->is_leaf()) return;
  const auto index = place.index_for(*page, key);
  for (auto i = index - (index > 0); i <= index + 1 && i < page->nodes().size(); ++i) {
    check_neighbours(place.child(*page, i), key);
  }
}

void Tree::claim(std::vector<bool>& claimed, std::uint64_t first, std::uint64_t count) const {
  for (std::uint64_t i = 0; i < count; ++i) {
    require(first >= 2 && first + i <= meta_.last_page && !claimed[first + i]);
    claimed[first + i] = true;
  }
}

void Tree::claim_tree(std::vector<bool>& claimed, const Meta::Root& root, const Visit& visit) {
  const Visit claim_value = [&](const Page::Node& node) {
    claim(claimed, node.page, check_value(node));
    return visit(node);
  };
  Scan scan{.visit = claim_value, .claimed = &claimed};
  if (const auto place = top(root)) scan_from(*place, scan);
}

// Each value of the free list is a count, and then so many pages' numbers in falling order.
std::vector<bool> Tree::claim_free_pages() {
  struct stat status{};
  ::fstat(fd_, &status);
  if (status.st_size / meta_.page_bytes() <= meta_.last_page) {
    throw StoreError("its file is cut short", StoreError::damaged);
  }
  // LMDB sizes its own work by these counts.
  for (const Meta::Root& root : {meta_.free_list, meta_.records}) {
    require(std::max({root.branch_pages, root.leaf_pages, root.overflow_pages}) <= meta_.last_page);
  }
  require(meta_.last_page >= 1);
  std::vector<bool> claimed(meta_.last_page + 1);
  claim_tree(claimed, meta_.free_list, [&](const Page::Node& node) {
    std::vector<std::uint64_t> list(node.size / sizeof(std::uint64_t));
    read_exactly(fd_, node.offset, list.data(), list.size() * sizeof(std::uint64_t));
    require(!list.empty() && list[0] < list.size());
    for (std::size_t i = 1; i <= list[0]; ++i) {
      require(i == 1 || list[i] < list[i - 1]);
      claim(claimed, list[i], 1);
    }
    return true;
  });
  return claimed;
}

void Tree::check_free_list() {
  claim_free_pages();
}

void Tree::check_all() {
  auto claimed = claim_free_pages();
  claim_tree(claimed, meta_.records, [](const Page::Node&) { return true; });
}

}  // namespace hawk::inline database
