// Chooses and orders the kernels that are shown.
#pragma once

#include "gpu/run/occupancy.hpp"
#include "modules/inspect/coverage.hpp"

namespace hawk::inspection {

struct KernelChoice {
  std::string pattern{};  ///< A part of the name or the symbol, or a shell's pattern for all of it.
  Strings archs{};
  std::string order{};  ///< One of `kernel_orders`. If it is empty, the order is the files' own.
  std::optional<std::size_t> most{};
};

inline constexpr std::array kernel_orders = {"size",   "registers", "stack",
                                             "shared", "occupancy", "name"};

struct KernelRow {
  const File* file;
  const gpu::KernelUsage* kernel;
  /// By the name of each device that would run this image of the kernel.
  std::vector<std::pair<std::string, gpu::Occupancy>> occupancy{};
};

/// These throw a usage error if the choice cannot be met.
void check_choice(const KernelChoice& choice, bool has_devices);
void check_archs(const KernelChoice& choice, const std::set<gpu::Arch>& present);
/// All that match, whatever `most` is. The worst come first.
std::vector<KernelRow> list_kernels(const Inventory& inventory, const KernelChoice& choice,
                                    const std::vector<gpu::Device>& devices);
void sort_kernels(std::vector<KernelRow>& rows, std::string_view order);

}  // namespace hawk::inspection
