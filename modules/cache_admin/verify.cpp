#include "modules/cache_admin/verify.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "hawk/ext.hpp"

namespace hawk::cache {
namespace {

// The results of a child process. They are in shared memory, so they survive a crash of the child.
struct Tally {
  std::uint64_t entries = 0;
  int next = 0;  // The second key byte at which `salvage` should resume.
  bool is_finished = false;
  char trouble[200] = "";  // The message of a failure that is not caused by damage.
};

Tally in_child(const std::function<void(Tally&)>& work) {
  void* page =
      ::mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw StoreError(last_error());
  const auto unmap = [](Tally* shared) { ::munmap(shared, sizeof(Tally)); };
  const std::unique_ptr<Tally, decltype(unmap)> tally(new (page) Tally, unmap);
  const pid_t child = ::fork();
  if (child < 0) throw StoreError(last_error());
  if (child == 0) {
    for (const int crash : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE}) {
      std::signal(crash, [](int) { ::_exit(1); });
    }
    try {
      work(*tally);
      tally->is_finished = true;
    } catch (const StoreError& error) {
      if (!error.damaged)
        std::string_view(error.what()).copy(tally->trouble, sizeof Tally::trouble - 1);
    } catch (...) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (tally->trouble[0]) throw StoreError(tally->trouble);
  return *tally;
}

void check(const StoreFolder& folder, Tally& tally) {
  const auto store = folder.open();
  if (!store) return;
  bool damaged = false;
  {
    const Transaction txn(*store);
    txn.for_each_key("", [&](std::string_view key) {
      const bool is_entry = key.starts_with(record_type::entry);
      const bool is_whole = txn.get(key).has_value();
      tally.entries += is_entry && is_whole;
      damaged |= !is_whole;
    });
  }
  if (damaged) throw StoreError("a record is damaged", true);
  store->check_pages();
}

// Copies the intact records whose keys start with `type`. The search for each second byte starts
// from the root of the tree, so a damaged page loses only the few keys that are behind it.
void salvage(const StoreFolder& folder, const std::string& dir, char type, int first,
             Tally& tally) {
  const auto from = folder.open();
  Store to(dir, "");
  for (int second = first; second < 256; ++second) {
    tally.next = second + 1;
    const Transaction source(*from);
    const std::string prefix = {type, static_cast<char>(second)};
    std::vector<std::pair<std::string_view, std::string_view>> records;
    std::uint64_t bytes = 0;
    source.for_each_key(prefix, [&](std::string_view key) {
      const auto value = source.get(key);
      if (value) records.emplace_back(key, *value);
      bytes += value.value_or("").size() + 512;
    });
    if (records.empty()) continue;
    Transaction copy(to, bytes);
    for (const auto& [key, value] : records) put_record(copy, key, value);
    copy.commit();
    if (type == record_type::entry) tally.entries += records.size();
  }
}

// Records of the other types can be made again at little cost.
std::string types_worth_saving() {
  std::string types = {record_type::entry, record_type::history, record_type::run,
                       record_type::digest};
  for (const Module* module : modules()) types += module->result_types;
  return types;
}

}  // namespace

std::uint64_t count_entries(const StoreFolder& folder) {
  const auto count = [&](Tally& tally) {
    const std::string prefix(1, record_type::entry);
    if (const auto store = folder.open()) {
      Transaction(*store).for_each_key(prefix, [&](auto) { ++tally.entries; });
    }
  };
  return in_child(count).entries;
}

Report verify_store(const StoreFolder& folder, bool repair) {
  const auto before = in_child([&](Tally& tally) { check(folder, tally); });
  if (before.is_finished || !repair)
    return {.kept = before.entries, .damaged = !before.is_finished};

  Report report{.damaged = true};
  const auto writer = folder.lock_writer();
  folder.replace([&](const std::string& dir) {
    Store::create(dir);
    for (const char type : types_worth_saving()) {
      // No progress means that the store does not even open.
      for (int next = 0, last = -1; next < 256 && next > last;) {
        const auto copied =
            in_child([&](Tally& tally) { salvage(folder, dir, type, next, tally); });
        report.kept += copied.entries;
        last = std::exchange(next, copied.next);
      }
    }
  });
  return report;
}

}  // namespace hawk::cache
