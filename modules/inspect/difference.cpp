#include "modules/inspect/difference.hpp"

#include <algorithm>

namespace hawk::inspection {
namespace {

// A symbol in an anonymous namespace holds a hash that differs between builds.
class Signatures {
 public:
  const std::string& of(const Kernel& kernel) {
    const auto [place, is_new] = texts_.try_emplace(kernel.symbol);
    if (is_new) place->second = gpu::demangled(kernel.symbol);
    return place->second;
  }

 private:
  std::unordered_map<std::string_view, std::string> texts_;
};

// The file, the signature and the arch.
using KernelKey = std::array<std::string_view, 3>;

std::map<KernelKey, gpu::KernelUsage> kernels_of(const Survey& own, const Survey& other,
                                                 Signatures& signatures) {
  std::set<std::string_view> other_files;
  for (const File& file : other.inventory->files) other_files.insert(file.name);
  std::map<KernelKey, gpu::KernelUsage> kernels;
  for (const KernelRow& row : own.kernels) {
    const gpu::KernelUsage& kernel = *row.kernel;
    const auto file = other_files.contains(row.file->name) ? std::string_view(row.file->name) : "";
    const auto [place, is_new] =
        kernels.try_emplace({file, signatures.of(kernel), kernel.arch}, kernel);
    if (is_new) continue;
    gpu::KernelUsage& sum = place->second;
    sum.registers = std::max(sum.registers, kernel.registers);
    sum.stack_bytes = std::max(sum.stack_bytes, kernel.stack_bytes);
    sum.shared_bytes = std::max(sum.shared_bytes, kernel.shared_bytes);
    sum.unpacked_bytes += kernel.unpacked_bytes;
    sum.stored_bytes += kernel.stored_bytes;
  }
  return kernels;
}

std::vector<const Kernel*> kernels_only_in(const Survey& own, const Survey& other,
                                           Signatures& signatures) {
  std::set<std::string_view> seen;
  for (const KernelRow& row : other.kernels) seen.insert(signatures.of(*row.kernel));
  std::vector<const Kernel*> kernels;
  for (const KernelRow& row : own.kernels) {
    if (seen.insert(signatures.of(*row.kernel)).second) kernels.push_back(row.kernel);
  }
  return kernels;
}

std::int64_t growth(std::uint64_t before, std::uint64_t after) {
  return static_cast<std::int64_t>(after - before);
}

// A larger stack is the worst news, and more registers the next.
std::array<std::int64_t, 4> weight_of(const KernelChange& change, std::string_view order) {
  const auto& [before, after] = change.kernel;
  const auto step = [](const auto& from, const auto& to) {
    return std::abs(to.value_or(0) - from.value_or(0));
  };
  const auto stack = step(before.stack_bytes, after.stack_bytes);
  const auto registers = step(before.registers, after.registers);
  const auto shared = step(before.shared_bytes, after.shared_bytes);
  const auto size = std::abs(growth(before.unpacked_bytes, after.unpacked_bytes));
  if (order == "registers") return {registers, stack, shared, size};
  if (order == "shared") return {shared, stack, registers, size};
  if (order == "size") return {size, stack, registers, shared};
  return {stack, registers, shared, size};
}

std::vector<KernelChange> kernel_changes(const Survey& before, const Survey& after,
                                         std::string_view order, Signatures& signatures) {
  const auto counts = [](const gpu::KernelUsage& kernel) {
    return std::tie(kernel.registers, kernel.stack_bytes, kernel.shared_bytes,
                    kernel.unpacked_bytes);
  };
  const auto earlier = kernels_of(before, after, signatures);
  std::vector<KernelChange> changes;
  for (auto& [key, kernel] : kernels_of(after, before, signatures)) {
    const auto old = earlier.find(key);
    if (old == earlier.end() || counts(old->second) == counts(kernel)) continue;
    changes.push_back({std::string(key.front()), {old->second, std::move(kernel)}});
  }
  if (order == "name") {
    std::ranges::stable_sort(
        changes, {}, [](const auto& each) { return std::string_view(each.kernel.after.name); });
  } else {
    std::ranges::stable_sort(changes, std::greater(),
                             [&](const auto& each) { return weight_of(each, order); });
  }
  return changes;
}

std::vector<ShareChange> share_changes(const Shares& before, const Shares& after) {
  std::map<std::pair<std::string, std::string>, Versions<Size>> sizes;
  for (const auto& [form, arch, size] : before) sizes[{form, arch}].before = size;
  for (const auto& [form, arch, size] : after) sizes[{form, arch}].after = size;
  std::vector<ShareChange> changes;
  for (const auto& [key, size] : sizes) {
    if (size.before != size.after) changes.push_back({key.first, key.second, size});
  }
  std::ranges::stable_sort(changes, std::greater(), [](const ShareChange& each) {
    return std::abs(growth(each.size.before.in_wheel, each.size.after.in_wheel));
  });
  return changes;
}

Strings archs_only_in(const Survey& own, const Survey& other) {
  auto archs = own.inventory->archs();
  for (const auto& arch : other.inventory->archs()) archs.erase(arch);
  return arch_names(archs);
}

}  // namespace

Difference compare(const Survey& before, const Survey& after, std::string_view order) {
  if (order == "occupancy") throw Error(ErrorKind::usage, "changes cannot be sorted by occupancy");
  Signatures signatures;
  Difference difference{{},
                        archs_only_in(after, before),
                        archs_only_in(before, after),
                        share_changes(before.inventory->shares, after.inventory->shares),
                        kernels_only_in(after, before, signatures),
                        kernels_only_in(before, after, signatures),
                        kernel_changes(before, after, order, signatures)};
  for (std::size_t i = 0; i < after.devices.size(); ++i) {
    const Versions<std::string> verdict{verdict_word(before.devices.at(i).whole),
                                        verdict_word(after.devices[i].whole)};
    if (verdict.before != verdict.after)
      difference.devices.emplace_back(after.devices[i].device.name, verdict);
  }
  return difference;
}

}  // namespace hawk::inspection
