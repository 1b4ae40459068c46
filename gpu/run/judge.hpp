#pragma once

#include <optional>

#include "gpu/run/driver.hpp"

namespace hawk::gpu {

/// Whether a file's code runs on one device.
struct Judgement {
  enum Verdict { native, jit, none };  ///< From best to worst.

  Verdict verdict = none;
  std::string image{};  ///< The image that would run.
  std::string reason{};
  std::string add{};  ///< The arch to add for a native verdict, if there is one.
};

/// Returns the worst verdict among the fatbins for the device's vendor. `driver` matters only for
/// NVIDIA devices.
Judgement judge(const std::vector<Fatbin>& fatbins, const Arch& device,
                const std::optional<Driver>& driver = {});

}  // namespace hawk::gpu
