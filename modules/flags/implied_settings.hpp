// Turns flags such as -std=c++20 into the settings that mean the same. So a library's own list of
// flags can be passed as it is, and gets the keys, checks and precompiled headers of the settings.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::flags {

/// Returns the request with what the plugin finds in its flags. Throws a setting error if a flag
/// and a setting cannot both hold.
ResolvedRequest with_implied_settings(const RequestContext& context, const Plugin& plugin);

}  // namespace hawk::flags
