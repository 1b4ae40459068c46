#pragma once

#include "plugin/module.hpp"

namespace hawk::bundle {

/// The first entry on `bundle_path` that was built for this request and fits this machine. If there
/// is none, the draft's setup is told why.
std::optional<Entry> find_prebuilt(const Draft& draft, const std::string& target);

}  // namespace hawk::bundle
