// An artifact, as a shortcut stores it.
#pragma once

#include "hawk/ext.hpp"
#include "hawk/result.hpp"
#include "util/text.hpp"

namespace hawk::fastpath {

/// Encodes it as a hit would give it. A binary that the record of one of the `entries` holds is not
/// stored again. Returns nothing if any other binary is larger than `most_bytes`.
std::string encode_artifact(const Artifact& artifact, const Strings& entries = {},
                            const Reader* reader = nullptr, std::uint64_t most_bytes = -1);
/// Throws UnreadableRecord, also if such a binary is gone or damaged.
Artifact decode_artifact(std::string_view bytes, const Reader& reader);

}  // namespace hawk::fastpath
