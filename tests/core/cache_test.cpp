// The store and its upkeep. A plugin that only copies makes entries quickly.
#include "hawk/cache.hpp"

#include <fcntl.h>
#include <lmdb.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "database/store_folder.hpp"
#include "tests/support/sandbox.hpp"

namespace hawk::test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

Request numbered(int number, std::size_t size = 16) {
  auto text = std::to_string(number);
  text.resize(size, '.');
  return {.sources = {{std::to_string(number) + ".echo", text}}};
}

long times_slept() {
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

struct Filling : Sandbox {
  Context limited(const char* max_size) const {
    return context({{"plugin_path", FAKES_DIR}, {"cache.max_size", max_size}});
  }

  static bool hits(const Context& hawk, const Request& request) {
    const auto result = hawk.build(request);
    const auto entry = only_entry(result);
    for (const auto& warning : result.warnings) FAIL_CHECK(warning.message);
    CHECK((entry.binary == request.sources[0].bytes));
    return entry.hit;
  }

  // Files, and their bytes.
  std::pair<int, std::uint64_t> disk_use() const {
    std::pair<int, std::uint64_t> use;
    for (const auto& item : std::filesystem::recursive_directory_iterator(path("cache"))) {
      use = {use.first + 1, use.second + (item.is_regular_file() ? item.file_size() : 0)};
    }
    return use;
  }

  const Context roomy = limited("1GiB"), small = limited("2MiB");
};

// The first release keeps a store open, and reads it through LMDB's map.
class MappedReader {
 public:
  explicit MappedReader(const std::string& dir)
      : table_(::open((dir + "/lock.mdb").c_str(), O_RDWR | O_CLOEXEC)) {
    const bool is_open = mdb_env_create(&env_) == 0 && mdb_env_set_maxreaders(env_, 4096) == 0 &&
                         mdb_env_open(env_, dir.c_str(), MDB_NOTLS, 0666) == 0 &&
                         mdb_txn_begin(env_, nullptr, MDB_RDONLY, &txn_) == 0;
    if (!is_open || !set_lock(table_.get(), F_RDLCK, 0)) std::abort();
  }
  MappedReader(const MappedReader&) = delete;
  MappedReader& operator=(const MappedReader&) = delete;
  ~MappedReader() {
    mdb_txn_abort(txn_);
    mdb_env_close(env_);
  }

  std::string_view get(std::string key) const {
    MDB_dbi table = 0;
    MDB_val name{key.size(), key.data()}, value{};
    REQUIRE(mdb_dbi_open(txn_, nullptr, 0, &table) == 0);
    REQUIRE(mdb_get(txn_, table, &name, &value) == 0);
    return payload_of({static_cast<const char*>(value.mv_data), value.mv_size});
  }

 private:
  Fd table_;
  MDB_env* env_ = nullptr;
  MDB_txn* txn_ = nullptr;
};

}  // namespace

TEST_CASE_FIXTURE(Filling,
                  "10,000 tiny results stay within the limit, and the one in use survives") {
  hits(small, numbered(0));
  std::uint64_t most = 0;
  for (int i = 1; i <= 10'000; ++i) {
    hits(small, numbered(i));
    if (i % 100 != 0) continue;
    REQUIRE(hits(small, numbered(0)));
    most = std::max(most, disk_use().second);
  }
  CHECK(most < 3 * mebibyte);
  CHECK(disk_use().first == 6);
  CHECK(hits(small, numbered(10'000)));
  CHECK(!hits(small, numbered(1)));
}

TEST_CASE_FIXTURE(Filling, "an eviction keeps most of the tiny results, though they share pages") {
  std::uint64_t before = 0;
  for (int i = 0, evictions = 0; evictions < 3; ++i) {
    REQUIRE(i < 5'000);
    hits(small, numbered(i, 600));
    if (i % 20 != 0) continue;
    const auto entries = cache::stats(small).entries;
    if (entries < before) ++evictions;
    REQUIRE(entries >= before / 2);
    before = entries;
  }
}

TEST_CASE_FIXTURE(
    Filling, "ten times the limit goes through, and an oversized result is returned unstored") {
  for (int i = 0; i < 100; ++i) {
    hits(small, numbered(i, 20'000 + (i * 3'700)));
    REQUIRE(disk_use().second < 3 * mebibyte);
  }
  const auto result = small.build(numbered(100, 3 * mebibyte));
  CHECK(only_entry(result).binary.size() == 3 * mebibyte);
  CHECK(result.warnings.at(0).name == "cache-too-small");
  CHECK(cache::clear(small).removed > 0);
  CHECK(cache::stats(small).entries == 0);
  CHECK(!hits(small, numbered(0)));
  CHECK(hits(small, numbered(0)));
}

TEST_CASE_FIXTURE(Filling, "a miss after eviction says so") {
  for (int i = 0; i < 24; ++i) hits(small, numbered(i, 100'000));
  CHECK(only_entry(small.build(numbered(0, 100'000))).changed ==
        std::vector<Change>{{"evicted", "0.echo"}});
}

TEST_CASE_FIXTURE(Filling, "the map grows, also under another process") {
  hits(roomy, numbered(0));
  const pid_t child = ::fork();
  if (child == 0) {
    for (int i = 1; i <= 40; ++i) roomy.build(numbered(i, 7 * mebibyte));
    ::_exit(0);
  }
  ::waitpid(child, nullptr, 0);
  CHECK(hits(roomy, numbered(40, 7 * mebibyte)));
}

TEST_CASE_FIXTURE(Filling, "prune keeps the most recent, and gives the space back") {
  for (int i = 0; i < 50; ++i) hits(roomy, numbered(i, 200'000));
  CHECK(cache::list(roomy).front().source == "49.echo");
  CHECK(cache::prune(roomy, std::chrono::hours(1)).removed == 0);
  const auto report = cache::prune(small);
  CHECK(report.kept + report.removed == 50);
  CHECK(report.freed_bytes > 7 * mebibyte);
  CHECK(disk_use().second < 3 * mebibyte);
  CHECK(hits(roomy, numbered(49, 200'000)));
  CHECK(cache::prune(roomy, std::chrono::seconds(0)).kept == 0);
}

TEST_CASE_FIXTURE(Filling, "prune keeps most of the tiny results when little has to go") {
  for (int i = 0; i < 1'200; ++i) hits(roomy, numbered(i, 300));
  const auto limit = cache::stats(roomy).disk_bytes / 5 * 4;
  const auto report = cache::prune(limited(std::to_string(limit).c_str()));
  CHECK(report.removed > 0);
  CHECK(report.kept > 2 * report.removed);
  CHECK(cache::stats(roomy).disk_bytes < limit);
}

TEST_CASE_FIXTURE(Filling, "a hit does not wait for a writer, even when it has a use to note") {
  for (int i = 0; i < 5; ++i) hits(small, numbered(i, 100'000));
  const StoreFolder folder(path("cache"));
  const auto writer = folder.lock_writer();
  const auto store = folder.open();
  const Transaction writing(*store, 0);
  // Each wait for a writer that runs out ends in a warning, and each long one is announced.
  const BuildOptions hooks{.print = [](std::string_view text) { FAIL_CHECK(text); }};
  const auto sleeps_before = times_slept();
  const auto result = small.build(numbered(0, 100'000), hooks);
  // A silent wait would sleep once in each millisecond.
  CHECK(times_slept() - sleeps_before < 20);
  CHECK(only_entry(result).hit);
  CHECK(result.warnings.empty());
  CHECK_THROWS_AS(folder.lock_writer(std::chrono::seconds(0)), StoreError);
}

TEST_CASE_FIXTURE(Filling, "a call leaves no descriptor open, however many caches it has used") {
  hits(roomy, numbered(0));
  const auto before = list_folder("/proc/self/fd").size();
  for (int i = 0; i < 20; ++i) {
    hits(context({{"plugin_path", FAKES_DIR}, {"cache.dir", path(std::to_string(i))}}),
         numbered(0));
  }
  CHECK(list_folder("/proc/self/fd").size() == before);
}

TEST_CASE_FIXTURE(Filling,
                  "200 readers at once, then killed in mid-read, leave room and no growth") {
  hits(small, numbered(0));
  std::array<int, 2> ready{};
  REQUIRE(::pipe(ready.data()) == 0);
  std::vector<pid_t> readers;
  while (readers.size() < 200) {
    readers.push_back(::fork());
    if (readers.back() != 0) continue;
    const MappedReader reading(path("cache/v1/current"));
    if (::write(ready[1], "x", 1) == 1) ::sleep(60);
    ::_exit(0);
  }
  for (std::size_t i = 0; i < readers.size(); ++i)
    REQUIRE(::read(ready[0], std::array<char, 1>{}.data(), 1) == 1);
  CHECK(hits(small, numbered(0)));
  for (const pid_t reader : readers) {
    ::kill(reader, SIGKILL);
    ::waitpid(reader, nullptr, 0);
  }
  for (int i = 1; i < 200; ++i) hits(roomy, numbered(i));
  CHECK(disk_use().second < mebibyte);
}

TEST_CASE_FIXTURE(
    Filling, "writers leave a mapped snapshot alone, and a reader that they overtake reads again") {
  hits(roomy, numbered(0));
  const StoreFolder folder(path("cache"));
  const auto overwrite = [&](Store& store, char filling, const char* key = "Zkey") {
    const auto writer = folder.lock_writer();
    Transaction txn(store, 50'000);
    txn.put(key, std::string(50'000, filling));
    txn.commit();
  };
  const auto store = folder.open();
  overwrite(*store, 'a');
  {
    const MappedReader reading(store->dir());
    const auto snapshot = reading.get("Zkey");
    for (int i = 0; i < 20; ++i) overwrite(*store, 'b');
    CHECK((snapshot == std::string(50'000, 'a')));
  }
  // It has the old value if those pages are still there, and otherwise the new one.
  const Reader overtaken(*store);
  for (int i = 0; i < 60; ++i) overwrite(*store, 'c');
  const auto value = overtaken.get("Zkey");
  CHECK((value == std::string(50'000, 'b') || value == std::string(50'000, 'c')));

  // The old pages cannot prove that a key is missing.
  const Reader asks_for_more(*store);
  for (int i = 0; i < 3; ++i) overwrite(*store, 'd', "Zlater");
  CHECK((asks_for_more.get("Zlater") == std::string(50'000, 'd')));
}

TEST_CASE_FIXTURE(Filling,
                  "pages that a thread has kept hide no commit, and no damage from verify") {
  hits(roomy, numbered(0));
  const StoreFolder folder(path("cache"));
  const auto store = folder.open();
  const std::string first = "the first value", second = "the later value";
  for (const auto& value : {first, second}) {
    const auto writer = folder.lock_writer();
    Transaction txn(*store, 100);
    txn.put("Zkey", value);
    txn.commit();
    CHECK(Reader(*store, Reader::keeping_pages).get("Zkey") == value);
  }
  const auto file = store->dir() + "/data.mdb";
  const auto node = Tree(store->fd()).find("Zkey").value_or(Page::Node{});
  const Fd writable(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
  REQUIRE(::pwrite(writable.get(), "?", 1, static_cast<off_t>(node.offset + node.size / 2)) == 1);
  CHECK(Reader(*store, Reader::keeping_pages).get("Zkey") == second);
  CHECK(cache::verify(roomy).damaged);
}

TEST_CASE_FIXTURE(Filling, "a store that is cut short or zeroed while open is replaced") {
  for (const off_t length : {0, 100, 3 * 4096, -1}) {
    for (int i = 0; i < 5; ++i) hits(roomy, numbered(i, 50'000));
    const auto file = path("cache/v1/current/data.mdb");
    const auto whole = static_cast<off_t>(std::filesystem::file_size(file));
    REQUIRE(::truncate(file.c_str(), std::max<off_t>(length, 0)) == 0);
    if (length < 0) REQUIRE(::truncate(file.c_str(), whole) == 0);
    const auto result = roomy.build(numbered(0, 50'000));
    CHECK(!only_entry(result).hit);
    CHECK(result.warnings.size() == 1);
    CHECK(hits(roomy, numbered(0, 50'000)));
  }
}

}  // namespace hawk::test
