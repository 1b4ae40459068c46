#pragma once

#include <array>
#include <optional>
#include <set>

#include "gpu/run/driver.hpp"

namespace hawk::gpu {

/// Whether a file's code runs on one device.
struct Judgement {
  enum Verdict { native, jit, none };  ///< From best to worst.

  Verdict verdict = none;
  std::string image{};  ///< The image that would run.
  std::string reason{};
  std::string add{};  ///< The arch to add for a native verdict, if there is one.

  std::array<std::size_t, 3> counts{};   ///< The number of fatbins with each verdict.
  std::vector<const Fatbin*> missing{};  ///< Those whose verdict is `none`.
  std::set<std::string> used{};          ///< The images that would run, of any fatbin.

  /// Whether it runs, if the fatbins that are excepted are never used there.
  bool passes() const;
};

/// Returns the worst verdict among the fatbins for the device's vendor. `driver` matters only for
/// NVIDIA devices.
Judgement judge(const std::vector<Fatbin>& fatbins, const Arch& device,
                const std::optional<Driver>& driver = {});

}  // namespace hawk::gpu
