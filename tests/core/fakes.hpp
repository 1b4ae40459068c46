// Stand-ins for the machine, with which a test decides what happens and when.
#pragma once

#include <map>

#include "core/action/tier.hpp"
#include "exec/executor.hpp"
#include "util/file_system.hpp"

namespace hawk::test {

/// Files in memory, all on one device. A file is settled unless a test says otherwise.
class FakeFileSystem : public FileSystem {
 public:
  struct File {
    FileStatus status;
    std::string text;
  };

  FakeFileSystem() { touch("/", FileStatus::folder); }

  File& write(const std::string& path, const std::string& text) {
    File& file = touch(path, FileStatus::regular);
    file.text = text;
    file.status.stamp.size = text.size();
    return file;
  }
  void remove(const std::string& path) {
    files_.erase(path);
    touch(parent_of(path), FileStatus::folder);
  }

  std::optional<FileStatus> status(const std::string& path) const override {
    return files_.contains(path) ? std::optional(files_.at(path).status) : std::nullopt;
  }
  bool is_absent(const std::string& path) const override { return !files_.contains(path); }
  bool is_executable(const std::string&) const override { return false; }
  std::string link_text(const std::string&) const override { return {}; }
  std::string real_path(const std::string& path) const override {
    return is_absent(path) ? "" : path;
  }
  Strings list(const std::string& folder) const override {
    Strings names;
    for (const auto& [path, file] : files_) {
      if (path != "/" && parent_of(path) == folder) names.push_back(name_of(path));
    }
    return names;
  }
  std::string read(const std::string& path, std::uint64_t, std::string_view) const override {
    return files_.at(path).text;
  }
  bool read_unchanged(const std::string& path, const Stamp& stamp,
                      const std::function<void(std::string_view)>& consume) const override {
    ++reads;
    consume(files_.at(path).text);
    return files_.at(path).status.stamp == stamp;
  }

  mutable int reads = 0;

 private:
  // A new name changes its folder's stamp too.
  File& touch(const std::string& path, FileStatus::Type type) {
    const bool is_new = !files_.contains(path);
    if (is_new && path != "/") touch(parent_of(path), FileStatus::folder);
    FileStatus& status = files_[path].status;
    ++clock_;
    const auto time = clock_ * 1'000'000'000;
    status = {type, {1, is_new ? clock_ : status.stamp.inode, 0, time, time}, true};
    return files_[path];
  }

  std::map<std::string, File> files_;
  std::uint64_t clock_ = 0;
};

/// Its one program prints the first of its arguments that names a file, as a compiler finds a
/// header.
class FakeExecutor : public Executor {
 public:
  explicit FakeExecutor(const FileSystem& files) : files_(files) {}

  Outcome run(const Command& command, const RunLimits&) const override {
    ++runs;
    Outcome outcome{1, ""};
    for (const auto& path : command.argv) {
      const auto status = files_.status(path);
      outcome.accesses.add(path,
                           status ? FileAccess{AccessKind::read, status->stamp} : FileAccess{});
      if (!status) continue;
      outcome.status = 0;
      outcome.output = files_.read(path, 0, "");
      break;
    }
    if (meanwhile) meanwhile();
    return outcome;
  }

  mutable int runs = 0;
  std::function<void()> meanwhile;  ///< What happens just before a run ends.

 private:
  const FileSystem& files_;
};

/// What the machines that use one FakeTier share.
struct FakeServer {
  std::multimap<std::string, std::string> values;
  std::map<std::string, std::weak_ptr<void>> leases;
  int gets = 0;
};

class FakeTier : public Tier {
 public:
  explicit FakeTier(FakeServer& server) : server_(server) {}

  void get(const Strings& names, const Accept& accept) override {
    ++server_.gets;
    for (std::size_t i = 0; i < names.size(); ++i) {
      auto [each, end] = server_.values.equal_range(names[i]);
      while (each != end && !accept(i, each->second)) ++each;
    }
  }
  void put(const std::string& name, std::string_view value) override {
    server_.values.emplace(name, value);
  }
  Lease lease(const std::string& name) override {
    if (!server_.leases[name].expired()) {
      has_waited_ = true;
      return {Lease::busy};
    }
    if (std::exchange(has_waited_, false)) return {Lease::ended};
    const auto hold = std::make_shared<int>();
    server_.leases[name] = hold;
    return {Lease::granted, hold};
  }

 private:
  FakeServer& server_;
  bool has_waited_ = false;
};

}  // namespace hawk::test
