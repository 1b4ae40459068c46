#include "modules/inspect/kernel_list.hpp"

#include <algorithm>

#include "gpu/run/rules.hpp"

namespace hawk::inspection {
namespace {

// Of a kernel's images that fit a device, the driver takes the nearest.
void add_occupancy(std::span<KernelRow> rows, const gpu::Device& device) {
  const auto* nvidia = std::get_if<gpu::CudaArch>(&device.arch);
  if (!nvidia) return;
  const auto distance_of = [&](const KernelRow& row) {
    const auto arch = gpu::CudaArch::from_name(row.kernel->arch);
    const bool fits = arch && row.kernel->registers && gpu::why_unfit(*arch, device.arch).empty();
    return fits ? gpu::distance(*arch, device.arch) : gpu::unrelated;
  };
  std::unordered_map<std::string_view, int> nearest;
  for (const KernelRow& row : rows) {
    int& least = nearest.try_emplace(row.kernel->symbol, gpu::unrelated - 1).first->second;
    least = std::min(least, distance_of(row));
  }
  for (KernelRow& row : rows) {
    if (distance_of(row) != nearest.at(row.kernel->symbol)) continue;
    if (const auto found = gpu::occupancy_of(*row.kernel, *nvidia))
      row.occupancy.emplace_back(device.name, *found);
  }
}

bool is_chosen(const gpu::KernelUsage& kernel, const std::string& pattern, const Strings& archs) {
  const auto matches = [&](const std::string& text) {
    return holds(text, pattern) || gpu::matches_pattern(pattern, text);
  };
  return (archs.empty() || contains(archs, kernel.arch)) &&
         (matches(kernel.name) || matches(kernel.symbol));
}

Strings archs_in(const KernelChoice& choice) {
  return gpu::split_arch_list(lower(join(choice.archs, ",")));
}

std::int64_t badness(const KernelRow& row, std::string_view order) {
  const gpu::KernelUsage& kernel = *row.kernel;
  if (order == "size") return static_cast<std::int64_t>(kernel.stored_bytes);
  if (order == "registers") return kernel.registers.value_or(-1);
  if (order == "shared") return kernel.shared_bytes.value_or(-1);
  // Machine code whose stack is not known is recursive.
  if (order == "stack") return kernel.stack_bytes.value_or(kernel.registers ? INT64_MAX : -1);
  std::int64_t idle = -1;
  for (const auto& [device, occupancy] : row.occupancy) {
    idle = std::max(idle, 1000 - (1000 * occupancy.warps / occupancy.most_warps));
  }
  return idle;
}

}  // namespace

void check_choice(const KernelChoice& choice, bool has_devices) {
  const Strings orders(kernel_orders.begin(), kernel_orders.end());
  if (!choice.order.empty() && !contains(orders, choice.order)) {
    throw Error(ErrorKind::usage, "kernels cannot be sorted by " + quote(choice.order) +
                                      ", but by " + join(orders, ", "));
  }
  if (choice.order == "occupancy" && !has_devices) {
    throw Error(ErrorKind::usage, "sorting by occupancy needs a GPU to be named, such as H100");
  }
}

void check_archs(const KernelChoice& choice, const std::set<gpu::Arch>& present) {
  const auto names = arch_names(present);
  for (const auto& arch : archs_in(choice)) {
    if (contains(names, arch)) continue;
    throw Error(ErrorKind::usage, "there is no image for " + quote(arch) +
                                      (names.empty() ? "" : "; there are " + join(names, ", ")));
  }
}

std::vector<KernelRow> list_kernels(const Inventory& inventory, const KernelChoice& choice,
                                    const std::vector<gpu::Device>& devices) {
  const auto archs = archs_in(choice);
  std::vector<KernelRow> rows;
  for (const File& file : inventory.files) {
    const auto first = rows.size();
    for (const auto& kernel : file.contents.kernels) rows.push_back({&file, &kernel});
    for (const auto& device : devices) add_occupancy(std::span(rows).subspan(first), device);
  }
  std::erase_if(
      rows, [&](const KernelRow& row) { return !is_chosen(*row.kernel, choice.pattern, archs); });
  // A list that is cut short must keep its largest kernels.
  if (!choice.order.empty() || choice.most)
    sort_kernels(rows, choice.order.empty() ? "size" : choice.order);
  return rows;
}

void sort_kernels(std::vector<KernelRow>& rows, std::string_view order) {
  if (order == "name") {
    std::ranges::stable_sort(
        rows, {}, [](const KernelRow& row) { return std::string_view(row.kernel->name); });
  } else {
    std::ranges::stable_sort(rows, std::greater(),
                             [&](const KernelRow& row) { return badness(row, order); });
  }
}

}  // namespace hawk::inspection
