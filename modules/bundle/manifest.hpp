#pragma once

#include <filesystem>

#include "modules/bundle/entry_json.hpp"
#include "util/system_view.hpp"

namespace hawk::bundle {

inline constexpr int format = 1;
inline constexpr const char* manifest_name = "manifest.json";
inline constexpr const char* build_again = "build the bundle again";

inline Json empty_manifest() {
  return {{"hawk_bundle", format}, {"artifacts", Json::array()}};
}

/// Reads the manifest in `dir`. If it is not valid, throws an input error that ends with `hint`.
Json read_manifest(const std::filesystem::path& dir, const char* hint, const SystemView& system);
/// The error for a manifest that is not as hawk writes them.
Error damaged_manifest(const std::filesystem::path& dir, const char* hint);
/// Reads one manifest entry and verifies its binary. Throws an input error or a Json exception.
Entry read_entry(const std::filesystem::path& dir, const Json& manifest, const Json& json,
                 const SystemView& system);

}  // namespace hawk::bundle
