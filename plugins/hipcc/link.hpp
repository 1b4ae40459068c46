// Linking, and finding the device code in what hipcc makes.
#pragma once

#include "gpu/offload_bundle.hpp"
#include "plugins/common/host.hpp"

namespace hawk::plugin::hipcc {

inline constexpr const char* device_link = "hip.device_link";
/// The kind of a unit whose device code is bitcode, and its blob.
inline constexpr const char* relocatable = "relocatable";
inline constexpr const char* relocatable_blob = "relocatable.o";

using Bundles = std::vector<std::vector<gpu::AmdImage>>;

/// Returns the offload bundles in a host file, up to the first compressed one.
Bundles bundles_in(std::string_view file);
void add_kernels(const Host& host, const gpu::AmdImage& image);

void link_output(const Host& host, const hawk_join* join);

}  // namespace hawk::plugin::hipcc
