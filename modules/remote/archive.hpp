// A cache's entries and tuning results as one file.
#pragma once

#include <cstdint>

#include "hawk/context.hpp"

namespace hawk::remote {

/// What an archive holds.
struct Archived {
  std::uint64_t entries = 0, tuning_results = 0;
  std::uint64_t bytes = 0;  ///< Of the file.
  std::vector<Warning> warnings{};
};

/// Replaces the file whole or not at all. Throws Error.
Archived export_archive(const Context& context, const std::string& file);
/// Adds to the cache, and only once all of the file has been checked. Throws Error.
Archived import_archive(const Context& context, const std::string& file);

}  // namespace hawk::remote
