// An artifact that was a hit, as a shortcut stores it.
#pragma once

#include "cache/store.hpp"
#include "hawk/result.hpp"
#include "util/text.hpp"

namespace hawk {

/// A binary that one of the `entries` holds is not stored again.
std::string encode_artifact(const Artifact& artifact, const Strings& entries,
                            const Transaction& txn);
/// Throws UnreadableRecord, also if such a binary is gone or damaged.
Artifact decode_artifact(std::string_view bytes, const Transaction& txn);

}  // namespace hawk
