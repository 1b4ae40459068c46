#pragma once

#include <functional>

#include "gpu/read/contents.hpp"

namespace hawk::gpu {

/// Returns the bytes of a thin archive's member. They stay valid until the next call.
using MemberLoader = std::function<std::string_view(std::string_view path)>;

/// Finds the GPU code in a cubin, PTX, fatbin, code object, HIP bundle, object, library or
/// executable. Throws an input error for any other file, or for a damaged one.
Contents scan(std::string_view bytes, const MemberLoader& load_member = {});

/// The images of a cubin, PTX, fatbin, code object or HIP bundle, with their code.
Fatbin unpack(std::string_view bytes);

}  // namespace hawk::gpu
