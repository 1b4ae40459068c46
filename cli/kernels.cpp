#include "cli/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "modules/inspect/short_names.hpp"

namespace hawk::cli {
namespace {

constexpr std::size_t most_lines = 10;

// A kernel, and the archs on which its resource usage is the same.
struct Group {
  const Kernel* kernel;
  Strings archs;
};

std::string counts_text(const Kernel& kernel) {
  if (!kernel.registers) return {};
  return fmt::format(": {} registers, {} B shared, {} B spilled", *kernel.registers,
                     kernel.shared_bytes.value_or(0), kernel.spill_bytes.value_or(0));
}

}  // namespace

Strings kernel_names(const std::vector<const Kernel*>& kernels) {
  return inspection::short_names(inspection::distinct_names(kernels), longest_name);
}

Strings kernel_lines(const std::vector<Kernel>& kernels) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> places;
  for (const auto& kernel : kernels) {
    const auto [place, is_new] = places.emplace(kernel.symbol + counts_text(kernel), groups.size());
    if (is_new) groups.push_back({&kernel, {}});
    add_unique(groups[place->second].archs, kernel.arch);
  }
  if (groups.size() > most_lines) {
    std::ranges::stable_sort(groups, std::greater(), [](const Group& group) {
      return std::pair(group.kernel->spill_bytes, group.kernel->registers);
    });
  }
  std::vector<const Kernel*> shown;
  for (const Group& group : groups) {
    if (shown.size() < most_lines) shown.push_back(group.kernel);
  }
  Strings lines = kernel_names(shown);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lines[i] += fmt::format(" ({}){}", join(groups[i].archs, " "), counts_text(*shown[i]));
  }
  if (groups.size() > most_lines) {
    lines.push_back(fmt::format("and {} more; --json lists them all", groups.size() - most_lines));
  }
  return lines;
}

}  // namespace hawk::cli
