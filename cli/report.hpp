#pragma once

#include <optional>

#include "hawk/error.hpp"
#include "modules/bundle/entry_json.hpp"
#include "util/text.hpp"

namespace hawk::cli {

/// What a command has to say. It is printed once, as text or as JSON.
struct Report {
  std::string text;
  Json json = Json::object();
  std::string log;  ///< Compilers' output.
  std::vector<Warning> warnings;
  std::optional<Error> error;
  int status = 0;  ///< The exit status, unless there is an error.

  void warn(const std::vector<Warning>& more);
  /// Prints the report, and returns the exit status.
  int print(bool as_json);
};

/// Formats a size, as in "1.5 GiB".
std::string size_text(std::uint64_t bytes);

}  // namespace hawk::cli
