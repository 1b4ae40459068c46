// An artifact, as a shortcut stores it.
#pragma once

#include "hawk/ext.hpp"
#include "hawk/result.hpp"
#include "util/text.hpp"

namespace hawk::fastpath {

/// The stored values that may hold an artifact's binaries, by their keys.
using StoredValues = std::map<std::string, std::string_view>;

/// Encodes it as a hit would give it. A binary that one of the `entries` holds is not stored again.
std::string encode_artifact(const Artifact& artifact, const StoredValues& entries);
/// Throws UnreadableRecord, also if such a binary is gone or damaged.
Artifact decode_artifact(std::string_view bytes, const Transaction& txn);

}  // namespace hawk::fastpath
