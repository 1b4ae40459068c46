// What each NVIDIA driver can load, from the PTX manual's release history and the CUDA
// compatibility guide.
#pragma once

#include "gpu/run/image.hpp"

namespace hawk::gpu {

/// An NVIDIA driver.
class Driver {
 public:
  /// Reads "535.104.05", "r535", or the CUDA version that nvidia-smi shows, such as "12.2". Throws
  /// a setting error.
  explicit Driver(std::string_view version);

  /// Each overload says why the driver is too old, or returns "" if it is new enough.
  std::string too_old_for(const CudaArch& device) const;
  std::string too_old_for(const Image& image) const;
  /// Whether it can load machine code from the toolkit that made this image.
  bool takes_machine_code_beside(const Image& image) const;
  /// The newest toolkit whose PTX it takes, such as "CUDA 12.2".
  std::string toolkit() const;

 private:
  std::string shortfall(int needed) const;

  int release_ = 0;
};

}  // namespace hawk::gpu
