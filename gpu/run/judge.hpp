#pragma once

#include <optional>

#include "gpu/run/driver.hpp"

namespace hawk::gpu {

/// Whether a file's code runs on one device.
struct Judgement {
  enum Verdict { native, jit, none };  ///< From best to worst.

  Verdict verdict = none;
  std::string image{};  ///< The one that would run.
  std::string reason{};
  std::string add{};  ///< The arch that would make it native, if one would.
};

/// The worst verdict among the fatbins that are for the device's vendor. The driver matters only to
/// NVIDIA's.
Judgement judge(const std::vector<Fatbin>& fatbins, const Arch& device,
                const std::optional<Driver>& driver = {});

}  // namespace hawk::gpu
