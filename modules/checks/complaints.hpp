// The words of a failed check, which are the same for a build and for `hawk inspect`.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::checks {

/// Holds one count of each kernel to a setting, which may be unset.
class Budget {
 public:
  Budget(const ResolvedSettings& settings, const char* setting, Strings& complaints);

  /// `what` follows the count in a complaint, as in "40 registers".
  void check(const std::string& title, const Kernel& kernel, std::optional<std::int64_t> used,
             const char* what);
  /// Returns a warning if the setting has a value, and no kernel had the count.
  std::optional<Warning> unchecked(const std::string& title) const;

 private:
  const std::string text_, setting_;
  Strings& complaints_;
  bool is_known_ = false;
};

/// Complains if `bytes` is over the setting max_size.
void check_size(const ResolvedSettings& settings, const std::string& title, std::uint64_t bytes,
                Strings& complaints);
/// The error that lists the first few, or nullopt if there are none.
std::optional<Error> error_of(Strings complaints);
/// Splits a list of patterns at the commas and semicolons that lie outside brackets.
Strings split_patterns(std::string_view text);

}  // namespace hawk::checks
