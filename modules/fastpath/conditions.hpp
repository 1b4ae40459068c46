// Lists of conditions, as they are stored:
//
//   list := (kind:(name NUL expected))*
#pragma once

#include <unordered_set>

#include "hawk/ext.hpp"
#include "util/environment.hpp"
#include "util/evidence.hpp"

namespace hawk::fastpath {

std::string encode_conditions(const std::set<Condition>& conditions);
/// The latest change time among the stamps.
std::uint64_t newest_change_ns(const std::set<Condition>& conditions);
/// Whether all of a list holds now, apart from the conditions that are `known` to.
bool conditions_hold(std::string_view list, const Environment& environment,
                     const std::unordered_set<std::string>& known = {});

/// Checks lists that are records of their own, and each of their conditions only once.
class ListChecker {
 public:
  /// False too if the record is missing or damaged.
  bool holds(const std::string& key, const Reader& reader, const Environment& environment);

 private:
  std::unordered_set<std::string> lists_, known_;
  std::string latest_;  // Not yet in `known_`, which most processes never need.
};

}  // namespace hawk::fastpath
