#pragma once

#include <filesystem>

#include "modules/bundle/entry_json.hpp"

namespace hawk::bundle {

inline constexpr int format = 1;
inline constexpr const char* manifest_name = "manifest.json";
inline constexpr const char* build_again = "build the bundle again";

inline Json empty_manifest() {
  return {{"hawk_bundle", format}, {"artifacts", Json::array()}};
}

/// Throws an input error, which ends with `mend`, unless it is a manifest.
Json read_manifest(const std::filesystem::path& dir, const char* mend);
/// The error for a manifest that is not as hawk writes them.
Error damaged_manifest(const std::filesystem::path& dir, const char* mend);
/// One of a manifest's entries, with its checked binary. Throws an input error, or Json's.
Entry read_entry(const std::filesystem::path& dir, const Json& manifest, const Json& json);

}  // namespace hawk::bundle
