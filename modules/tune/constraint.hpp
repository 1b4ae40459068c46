#pragma once

#include <functional>

#include "hawk/tune.hpp"
#include "util/text.hpp"

namespace hawk::tuning {

/// A condition on a config, in the words that C and Python have for integers.
class Constraint {
 public:
  /// A 64-bit integer, or text that can only be compared for equality.
  using Operand = std::variant<std::int64_t, std::string_view>;
  using Node = std::function<Operand(const Config&)>;

  /// Throws a setting error, also for a name that is not among `names`.
  Constraint(std::string text, const Strings& names);

  /// False also if it divides by zero or overflows.
  bool holds_for(const Config& config) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  Node root_;
};

/// Empty unless all of the text is a decimal or hexadecimal integer.
std::optional<std::int64_t> integer_in(const std::string& text);

}  // namespace hawk::tuning
