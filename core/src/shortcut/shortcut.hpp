// A shortcut is the answer that a request got as a hit, with a ledger of all that the hit looked
// at. While `stat` shows none of it changed, the hit would go the same way, so it is skipped: no
// plugin is loaded, no setting resolved and no file read.
//
// Only a real hit makes one. In any doubt a shortcut is not taken, and the request goes the long
// way, which compares contents.
#pragma once

#include "build/session.hpp"

namespace hawk {

/// The request's artifact, if a shortcut still holds. Its warnings are raised again.
std::optional<Artifact> take_shortcut(Session& session, const Request& request);
/// Stores one, unless that would mean waiting for a writer.
void offer_shortcut(Session& session, const Request& request, const Artifact& artifact,
                    const Ledger& ledger);

}  // namespace hawk
