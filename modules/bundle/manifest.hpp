#pragma once

#include <filesystem>

#include "modules/bundle/entry_json.hpp"

namespace hawk::bundle {

inline constexpr int format = 1;
inline constexpr const char* manifest_name = "manifest.json";

inline Json empty_manifest() {
  return {{"hawk_bundle", format}, {"artifacts", Json::array()}};
}

/// Throws an input error, which ends with `mend`, unless it is a manifest.
Json read_manifest(const std::filesystem::path& dir, const char* mend);

}  // namespace hawk::bundle
