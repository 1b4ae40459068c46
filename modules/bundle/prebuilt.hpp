#pragma once

#include "hawk/ext.hpp"

namespace hawk::bundle {

/// The first entry on `bundle_path` that was built for this request and fits this machine. If there
/// is none, the draft's setup is told why.
std::optional<Entry> find_prebuilt(const TargetRequest& wanted);

}  // namespace hawk::bundle
