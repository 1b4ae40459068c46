#pragma once

#include <functional>

#include "hawk/tune.hpp"
#include "util/text.hpp"

namespace hawk::tuning {

/// A condition on a config, written with the integer operators of C or Python.
class Constraint {
 public:
  /// A 64-bit integer, or text that can only be compared for equality.
  using Operand = std::variant<std::int64_t, std::string_view>;
  using Node = std::function<Operand(const Config&)>;

  /// Throws a setting error if `text` is malformed or uses a name that is not in `names`.
  Constraint(std::string text, const Strings& names);

  /// Also returns false if the expression divides by zero or overflows.
  bool holds_for(const Config& config) const;
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  Node root_;
};

/// Returns nullopt unless the whole text is a decimal or hexadecimal integer.
std::optional<std::int64_t> integer_in(const std::string& text);

}  // namespace hawk::tuning
