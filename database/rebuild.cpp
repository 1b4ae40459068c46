#include "database/rebuild.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <set>

#include "database/record_types.hpp"
#include "database/usage.hpp"

namespace hawk::inline database {
namespace {

constexpr std::uint64_t bytes_per_commit = 16 << 20;

// These cannot be made again at the cost of a compile. Tuning results are such.
bool is_permanent(std::string_view key) {
  return !is_evictable(key) && key.front() != record_type::usage &&
         key.front() != record_type::clock;
}

// Gathers records, and writes them to a store in transactions of a bounded size.
class Copier {
 public:
  explicit Copier(const Store& to) : to_(to) {}

  void add(std::string_view key, std::string value) {
    bytes_ += key.size() + value.size() + 512;
    batch_.emplace(key, std::move(value));
    if (bytes_ > bytes_per_commit) flush();
  }

  void flush() {
    if (batch_.empty()) return;
    Transaction txn(to_, std::exchange(bytes_, 0));
    for (const auto& [key, value] : std::exchange(batch_, {})) txn.put(key, value);
    txn.commit();
  }

 private:
  const Store& to_;
  std::map<std::string, std::string> batch_;
  std::uint64_t bytes_ = 0;
};

using Found = std::function<void(std::string_view key, std::string value)>;

void take_if_whole(const Store& store, const Page::Node& node, const Found& found) {
  std::optional<std::string> value;
  try {
    value = read_sealed(std::bind_front(read_exactly, store.fd()), node.key, node);
  } catch (const StoreError& error) {
    if (error.cause != StoreError::damaged) throw;
  }
  if (value) found(node.key, std::move(*value));
}

// Returns false if damage has hidden any part of the tree.
bool read_tree(const Store& store, const KeyFilter& keeps, const Found& found) {
  try {
    return Tree(store.fd()).scan_past_damage([&](const Page::Node& node) {
      if (keeps(node.key)) take_if_whole(store, node, found);
      return true;
    });
  } catch (const StoreError& error) {
    if (error.cause != StoreError::damaged) throw;
    return false;
  }
}

// A leaf says nothing of its age, so this may find a record's earlier value.
void read_every_leaf(const Store& store, const KeyFilter& keeps, const Found& found) {
  const std::uint64_t page_bytes = std::min(::sysconf(_SC_PAGESIZE), 32L << 10);
  for (auto number = store.disk_bytes() / page_bytes; number-- > 2;) {
    const Page page(store.fd(), number, page_bytes);
    if (!page.is_leaf()) continue;
    for (const Page::Node& node : page.nodes()) {
      if (!node.key.empty() && keeps(node.key)) take_if_whole(store, node, found);
    }
  }
}

void read_whole_records(const StoreFolder& folder, const KeyFilter& keeps, const Found& found) {
  std::shared_ptr<Store> store;
  try {
    store = folder.open();
  } catch (const StoreError& error) {
    if (error.cause != StoreError::damaged) throw;
  }
  std::set<std::string, std::less<>> permanent;
  const Found note = [&](std::string_view key, std::string value) {
    if (is_permanent(key)) permanent.emplace(key);
    found(key, std::move(value));
  };
  if (!store || read_tree(*store, keeps, note)) return;
  const auto is_lost = [&](std::string_view key) {
    return is_permanent(key) && keeps(key) && !permanent.contains(key);
  };
  read_every_leaf(*store, is_lost, note);
}

// A record without its usage would never be evicted, and a usage without its record would be
// listed.
void match_usages(const Store& store) {
  const Reader reader(store);
  Strings unused, unstored;
  for (auto& key : reader.keys("")) {
    if (key.front() == record_type::usage && !reader.contains(key.substr(1))) {
      unstored.push_back(std::move(key));
    } else if (is_evictable(key) && !reader.contains(record_type::usage + key)) {
      unused.push_back(std::move(key));
    }
  }
  if (unused.empty() && unstored.empty()) return;
  Transaction txn(store, 512 * unused.size());
  for (const auto& key : unstored) txn.erase(key);
  for (const auto& key : unused) touch_record(txn, key);
  txn.commit();
}

}  // namespace

void rebuild(const StoreFolder& folder, const KeyFilter& keeps) {
  const auto is_wanted = [&](std::string_view key) {
    return !keeps || keeps(key.substr(key.front() == record_type::usage && key.size() > 1));
  };
  folder.replace([&](const Store& fresh) {
    Copier copier(fresh);
    read_whole_records(folder, is_wanted,
                       [&](auto key, std::string value) { copier.add(key, std::move(value)); });
    copier.flush();
    match_usages(fresh);
  });
}

void repair(const StoreFolder& folder) {
  try {
    return rebuild(folder);
  } catch (const StoreError& error) {
    if (error.cause != StoreError::full) throw;
  }
  try {
    return rebuild(folder, is_permanent);
  } catch (const StoreError& error) {
    if (error.cause != StoreError::full) throw;
  }
  // There is room for one store only, so the records wait in memory while the old one goes.
  std::map<std::string, std::string> kept;
  read_whole_records(folder, is_permanent,
                     [&](auto key, std::string value) { kept.emplace(key, std::move(value)); });
  for (const char* file : {"/current/data.mdb", "/current/lock.mdb"}) {
    remove_tree(folder.path() + file);
  }
  folder.replace([&](const Store& fresh) {
    Copier copier(fresh);
    for (auto& [key, value] : kept) copier.add(key, std::move(value));
    copier.flush();
  });
}

void release_space(const Store& store, const Strings& keys) {
  const Fd file(::open((store.dir() + "/data.mdb").c_str(), O_WRONLY | O_CLOEXEC));
  Tree tree(store.fd());
  const auto page_bytes = tree.meta().page_bytes();
  for (const auto& key : keys) {
    const auto node = tree.find(key);
    if (!node) continue;
    const auto pages = tree.check_value(*node);
    // The first page stays, as it says how many there are.
    if (pages < 2) continue;
    ::fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>((node->page + 1) * page_bytes),
                static_cast<off_t>((pages - 1) * page_bytes));
  }
}

// LMDB reuses free pages but never gives them back, and a large value needs them in one run.
bool is_oversized(const Store& store, std::uint64_t room) {
  return store.disk_bytes() > room / 4 * 5;
}

}  // namespace hawk::inline database
