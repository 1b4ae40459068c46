// What it takes to recognise a search's winner that was stored before an upgrade.
#pragma once

#include "hawk/ext.hpp"
#include "hawk/result.hpp"
#include "util/sha256.hpp"
#include "util/text.hpp"

namespace hawk::tuning {

/// The versions that a plugin may have had before, the latest first. Empty unless `version` is a
/// whole number.
Strings earlier_versions(std::string_view version);

/// Whether hawk 0.1 may have given other bytes under the same key. It made the internal names in
/// nvcc's objects from the source's content.
bool has_new_bytes(const Entry& entry);

/// Whether `digest` is that of the result's binary, as this hawk or an earlier one packed it.
bool is_digest_of(const Digest& digest, const Result& result);

/// A portable kernel's request as hawk 0.1 keyed it: with its own headers, and with no macro for a
/// precision that was set to the default.
std::optional<ResolvedRequest> with_released_headers(const TargetRequest& request);

}  // namespace hawk::tuning
