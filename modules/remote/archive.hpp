// A cache's entries and tuning results as one file.
#pragma once

#include <cstdint>

#include "hawk/context.hpp"

namespace hawk::remote {

/// What an archive holds.
struct Archived {
  std::uint64_t entries = 0, tuning_results = 0;
  std::uint64_t bytes = 0;  ///< The size of the archive file.
  std::vector<Warning> warnings{};
};

/// Writes the archive, replacing `file` atomically. Throws Error.
Archived export_archive(const Context& context, const std::string& file);
/// Checks the whole archive first, and only then adds its records to the cache. Throws Error.
Archived import_archive(const Context& context, const std::string& file);

}  // namespace hawk::remote
