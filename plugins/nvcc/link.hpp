#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin::nvcc {

/// The kind of a unit that is an object with relocatable device code, and the name of its blobs.
inline constexpr const char* relocatable_object = "relocatable-object";

/// The plugin's link().
void link_output(const Host& host, const hawk_join* join);

}  // namespace hawk::plugin::nvcc
