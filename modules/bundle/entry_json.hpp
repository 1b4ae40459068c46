// The JSON that a manifest and the command share.
#pragma once

#include <nlohmann/json.hpp>

#include "hawk/result.hpp"

namespace hawk {

using Json = nlohmann::ordered_json;

/// Describes an entry, leaving out its binary and whether it was a hit.
Json describe_entry(const Entry& entry);
Json describe_kernel(const Kernel& kernel);

/// Returns indented JSON text. Bytes that are not valid UTF-8 become U+FFFD.
std::string json_text(const Json& json);

}  // namespace hawk
