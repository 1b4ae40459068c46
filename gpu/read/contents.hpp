#pragma once

#include <set>

#include "gpu/elf.hpp"
#include "gpu/run/image.hpp"
#include "hawk/result.hpp"

namespace hawk::gpu {

/// The GPU code in a file.
class Contents {
 public:
  std::string format;  ///< Such as "fatbin" or "shared library".
  std::vector<Fatbin> fatbins;
  std::vector<Kernel> kernels;  ///< A symbol appears once for each arch.
  bool keeps_code = false;

  /// Begins a fatbin, which the functions below add to.
  Fatbin& begin_fatbin() { return fatbins.emplace_back(); }
  /// Adds an image whose code was not read.
  void add_opaque(const Image& image) { add(image, {}, {}, true); }
  void add_ptx(const Image& image, std::string_view ptx);
  /// Adds a cubin or an AMD code object. `arch` is the arch that its container states, if any.
  void add_elf(const Elf& elf, const std::optional<Arch>& arch = {});

 private:
  void add(const Image& image, std::string_view code, std::vector<Kernel> found,
           bool defines_anything);

  std::set<std::pair<std::string, std::string>> known_;
};

}  // namespace hawk::gpu
