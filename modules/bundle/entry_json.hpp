// The JSON that a manifest and the command share.
#pragma once

#include <nlohmann/json.hpp>

#include "hawk/result.hpp"

namespace hawk {

using Json = nlohmann::ordered_json;

/// What an entry is, apart from its bytes and from whether it was a hit.
Json describe_entry(const Entry& entry);
Json describe_kernels(const std::vector<Kernel>& kernels);

/// Indented, with U+FFFD for bytes that are not UTF-8.
std::string json_text(const Json& json);

}  // namespace hawk
