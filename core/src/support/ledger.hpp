#pragma once

#include <functional>
#include <set>
#include <vector>

#include "hawk/error.hpp"
#include "util/files.hpp"

namespace hawk {

/// Something about the world that is quick to check.
struct Condition {
  /// The values are stored.
  enum Kind : char {
    stamp = 's',   ///< The path has this stamp.
    folder = 'd',  ///< It is a folder.
    absent = 'a',  ///< Nothing is there.
    vouched =
        'w',  ///< Its folder is there and it is not, as is sure while the folder has this stamp.
    links = 'l',     ///< It resolves to this path.
    text = 't',      ///< This file of the kernel's holds this text.
    variable = 'v',  ///< It is unset, or has the value that follows an equals sign.
  };

  std::string name;
  Kind kind;
  std::string expected{};

  auto operator<=>(const Condition&) const = default;
};

/// All that some work learnt from outside the process. While none of it changes, the same work
/// gives the same answer.
class Ledger {
 public:
  /// Has this thread write in a ledger, or with null in none, while it lives.
  class Scope {
   public:
    /// `is_users` picks the paths that are the user's. Without it, all are the toolchain's.
    explicit Scope(Ledger* ledger, std::function<bool(const std::string&)> is_users = {});
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    friend Ledger;
    Ledger* ledger_;
    std::function<bool(const std::string&)> is_users_;
    Scope* outer_;
    Onlooker onlooker_;
  };

  // Each of these writes in the thread's ledger, if it has one.
  static bool is_open();
  static void add(Condition condition);
  /// `stamp` is null if there is nothing at the path.
  static void add_status(const std::string& path, const Stamp* stamp, bool only_as_folder);
  static void add_warning(const Warning& warning);
  static void add_record(const std::string& key);
  static void add_all(const Ledger& other);
  /// For an answer that rests on something that no condition can tell.
  static void spoil();

  std::set<Condition> toolchain, users;
  std::vector<Warning> warnings;
  std::set<std::string> records;  ///< The keys of those that were used.
  Strings immutable;              ///< Folders whose files the user vouches for.
  bool is_spoilt = false;
};

}  // namespace hawk
