// The tests compare these rules with the toolkit's cuda_occupancy.h.
#include "gpu/run/occupancy.hpp"

#include <array>

#include "gpu/cubin_attributes.hpp"

namespace hawk::gpu {
namespace {

struct Multiprocessor {
  int capability;
  std::int64_t warps, blocks, shared_kibibytes;
};

constexpr auto multiprocessors = std::to_array<Multiprocessor>({
    {70, 64, 32, 96},
    {72, 64, 32, 96},
    {75, 32, 16, 64},
    {80, 64, 32, 164},
    {86, 48, 16, 100},
    {87, 48, 16, 164},
    {89, 48, 24, 100},
    {90, 64, 32, 228},
    {100, 64, 32, 228},
    {101, 48, 24, 228},
    {103, 64, 32, 228},
    {110, 48, 24, 228},
    {120, 48, 24, 100},
    {121, 48, 24, 100},
});
constexpr std::int64_t warp_threads = 32, largest_block = 1024;

std::int64_t rounded_up(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit * unit;
}

// The register file is in four parts, and each warp lies in one of them.
std::int64_t warps_by_registers(std::int64_t registers) {
  constexpr std::int64_t parts = 4, part_registers = 16384, unit = 256;
  return part_registers / rounded_up(std::max<std::int64_t>(registers, 1) * warp_threads, unit) *
         parts;
}

std::int64_t blocks_by_shared_memory(const KernelUsage& kernel, const Multiprocessor& device) {
  const auto stated = kernel.shared_bytes.value_or(0);
  const auto own = stated - reserved_part(stated, CudaCode::from_name(kernel.arch).image);
  const auto taken = device.capability >= 80 ? rounded_up(own + 1024, 128) : rounded_up(own, 256);
  return taken == 0 ? device.blocks : device.shared_kibibytes * 1024 / taken;
}

}  // namespace

std::optional<Occupancy> occupancy_of(const KernelUsage& kernel, const CudaArch& device) {
  const auto* found =
      std::ranges::find(multiprocessors, device.capability, &Multiprocessor::capability);
  if (found == multiprocessors.end() || !kernel.registers) return std::nullopt;
  const auto by_registers = warps_by_registers(*kernel.registers);
  const auto by_shared = blocks_by_shared_memory(kernel, *found);
  const auto largest = kernel.most_threads > 0 ? kernel.most_threads : largest_block;

  Occupancy best{0, found->warps, largest, by_shared == 0 ? "shared memory" : "registers"};
  for (auto block_warps = rounded_up(largest, warp_threads) / warp_threads; block_warps > 0;
       --block_warps) {
    const auto by_size = std::min(found->warps / block_warps, found->blocks);
    const auto blocks = std::min({by_size, by_registers / block_warps, by_shared});
    if (blocks * block_warps > best.warps) {
      best = {blocks * block_warps, found->warps, std::min(block_warps * warp_threads, largest),
              ""};
      if (best.warps < best.most_warps) {
        best.limit = blocks == by_registers / block_warps && by_registers < found->warps
                         ? "registers"
                     : blocks < by_size ? "shared memory"
                                        : "block size";
      }
    }
    if (kernel.needs_most_threads) break;
  }
  return best;
}

}  // namespace hawk::gpu
