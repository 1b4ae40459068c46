#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "database/page.hpp"

namespace hawk::inline database {

/// The B-tree of one commit. It is read with `pread`, takes no lock, and checks each page before it
/// follows it. So a damaged file gives a StoreError, where LMDB would crash. It is for one thread.
class Tree {
 public:
  /// Returns false to end a scan. The node's key lives only for the call.
  using Visit = std::function<bool(const Page::Node&)>;

  explicit Tree(int fd) : fd_(fd), meta_(Meta::read_newest(fd)) {}

  /// Shares checked pages with this thread's earlier trees of the same commit of `store`. Such a
  /// tree does not see damage to those pages, so it cannot vouch for the file.
  void keep_pages(const std::string& store);

  const Meta& meta() const { return meta_; }
  /// Whether a writer may have reused this commit's pages, so that what was read proves nothing.
  bool is_overtaken() const;

  /// The result's key is empty.
  std::optional<Page::Node> find(std::string_view key);
  /// Fills `to` from the file, or from a page that has been read already.
  void read(std::uint64_t offset, void* to, std::size_t size) const;
  /// Visits the records from `first` on, in order.
  void scan(std::string_view first, const Visit& visit);
  /// Visits every record that can be reached. Returns false if it had to skip a damaged page.
  bool scan_past_damage(const Visit& visit);
  /// Checks the run of pages that holds a large value, and returns its length.
  std::uint64_t check_value(const Page::Node& node) const;

  // These check what LMDB reads when it writes.
  void check_for_put(std::string_view key);
  void check_for_erase(std::string_view key);
  void check_free_list();
  /// Checks every page, and that none is used twice.
  void check_all();

 private:
  // A page, with the keys that its parent allows in it. An empty bound is open.
  struct Place {
    std::uint64_t page;
    int levels;
    bool has_integer_keys;
    std::string_view lowest{}, beyond{};

    bool precedes(std::string_view left, std::string_view right) const;
    std::size_t index_for(const Page& branch, std::string_view key) const;
    Place child(const Page& branch, std::size_t index) const;
  };
  struct Scan;
  using Pages = std::unordered_map<std::uint64_t, std::shared_ptr<const Page>>;

  std::optional<Place> top(const Meta::Root& root) const;
  std::shared_ptr<const Page> load(const Place& place);
  bool scan_from(const Place& place, Scan& scan);
  void check_neighbours(const Place& place, std::string_view key);
  void claim(std::vector<bool>& claimed, std::uint64_t first, std::uint64_t count) const;
  void claim_tree(std::vector<bool>& claimed, const Meta::Root& root, const Visit& visit);
  std::vector<bool> claim_free_pages();

  int fd_;
  Meta meta_;
  std::shared_ptr<Pages> pages_ = std::make_shared<Pages>();
};

}  // namespace hawk::inline database
