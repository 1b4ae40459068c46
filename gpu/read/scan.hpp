#pragma once

#include "gpu/read/contents.hpp"

namespace hawk::gpu {

/// How a scan reaches and lets go of files.
struct ScanHooks {
  /// Returns the bytes of a thin archive's member. They stay valid until the next call.
  std::function<std::string_view(std::string_view path)> load_member{};
  std::function<void(std::string_view)> release{};  ///< See Contents::release.
};

/// Whether a file that starts like this is of a format that `scan` reads.
bool is_scannable(std::string_view start);

/// Finds the GPU code in a cubin, PTX, fatbin, code object, HIP bundle, object, library or
/// executable. Throws an input error for any other file, or for a damaged one.
Contents scan(std::string_view bytes, const ScanHooks& hooks = {});

/// The images of a cubin, PTX, fatbin, code object or HIP bundle, with their code.
Fatbin unpack(std::string_view bytes);

}  // namespace hawk::gpu
