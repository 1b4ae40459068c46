// Reports what GPU code a binary holds and where it will run. No toolkit or GPU is needed.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "hawk/context.hpp"

namespace hawk {

/// How a device gets its code.
enum class Verdict {
  native,  ///< The binary has machine code for the device.
  jit,     ///< The driver compiles an image when it is first loaded.
  none,    ///< The binary cannot run on the device.
};

/// The verdict's name, as in JSON.
std::string_view to_string(Verdict verdict);

/// The answer for one device.
struct Coverage {
  std::string device;  ///< The name as requested. For `native`, it is a visible device's arch.
  std::string arch;    ///< The device's arch.
  Verdict verdict = Verdict::none;
  std::string image;  ///< The image that would run, if any.
  std::string reason;
  std::string add;  ///< The arch to add to get native code for the device, if any.
};

/// What to ask about a binary.
struct InspectOptions {
  /// Archs, product names or `native`. By default, the common GPUs of the binary's vendors.
  std::vector<std::string> on{};
  /// An NVIDIA driver's version, such as "535.104.05", or its CUDA version, such as "12.2".
  std::string driver{};
};

/// The answer of `inspect`.
struct Inspection {
  std::string format;       ///< Such as "fatbin" or "shared library".
  std::size_t fatbins = 0;  ///< HIP bundles and standalone images also count as fatbins.
  std::vector<std::string> images;
  std::vector<Kernel> kernels;
  std::vector<Coverage> devices;
};

/// Reads a file, a wheel, a folder, or bytes with a name. The context only finds the `native`
/// devices. Throws Error.
Inspection inspect(const Source& binary, const InspectOptions& options = {},
                   const Context& context = Context());

}  // namespace hawk
