#include "cli/inspect_text.hpp"
#include "cli/kernels.hpp"
#include "cli/report.hpp"
#include "util/files.hpp"
#include "util/format.hpp"

namespace hawk::cli {
namespace {

std::string growth_text(std::uint64_t before, std::uint64_t after) {
  if (before == after) return "";
  return after > before ? "+" + size_text(after - before) : "-" + size_text(before - after);
}

std::string count_change(std::optional<std::int64_t> before, std::optional<std::int64_t> after) {
  const auto text = [](auto count) { return count ? std::to_string(*count) : "?"; };
  return before == after ? "" : text(before) + " -> " + text(after);
}

std::string changed_devices_text(const inspection::Difference& difference) {
  std::vector<Strings> rows = {{"DEVICE", "OLD", "NEW"}};
  for (const auto& [name, verdict] : difference.devices)
    rows.push_back({name, verdict.before, verdict.after});
  return rows.size() > 1 ? "\n" + table(rows) : "";
}

std::string changed_shares_text(const inspection::Difference& difference) {
  std::vector<Strings> rows = {{"ARCH", "FORM", "OLD", "NEW", "CHANGE"}};
  for (const auto& [form, arch, size] : difference.shares) {
    const auto before = size.before.in_wheel, after = size.after.in_wheel;
    if (before != after)
      rows.push_back({arch, form, size_text(before), size_text(after), growth_text(before, after)});
  }
  return rows.size() > 1 ? "\n" + table(rows) : "";
}

std::string names_text(const char* title, std::vector<const Kernel*> kernels, std::size_t most) {
  if (kernels.empty()) return "";
  const auto count = kernels.size();
  kernels.resize(std::min(count, most));
  auto text = format_text("\n{}: {}\n", title, count);
  for (const auto& name : kernel_names(kernels)) text += "    " + name + "\n";
  return text + rest_text(count, kernels.size());
}

std::string changed_kernels_text(const std::vector<inspection::KernelChange>& changes,
                                 std::size_t most) {
  if (changes.empty()) return "";
  std::vector<const Kernel*> kernels;
  for (std::size_t i = 0; i < std::min(changes.size(), most); ++i)
    kernels.push_back(&changes[i].kernel.after);
  const auto names = kernel_names(kernels);
  std::vector<Strings> rows = {{"ARCH", "REGISTERS", "STACK", "SHARED", "UNPACKED", "KERNEL"}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& [before, after] = changes[i].kernel;
    rows.push_back({after.arch, count_change(before.registers, after.registers),
                    count_change(before.stack_bytes, after.stack_bytes),
                    count_change(before.shared_bytes, after.shared_bytes),
                    growth_text(before.unpacked_bytes, after.unpacked_bytes),
                    names[i] + (changes[i].file.empty() ? "" : " in " + name_of(changes[i].file))});
  }
  return format_text("\nKernels changed: {}\n", changes.size()) + table(rows, "    ") +
         rest_text(changes.size(), names.size());
}

}  // namespace

std::string difference_text(const inspection::Difference& difference,
                            const inspection::Versions<const inspection::Survey*>& surveys,
                            std::optional<std::size_t> most_lines) {
  const auto most = most_lines.value_or(usual_lines);
  const auto &before = *surveys.before->inventory, &after = *surveys.after->inventory;
  const auto old_bytes = before.inputs.front().bytes, new_bytes = after.inputs.front().bytes;
  const std::vector<Strings> head = {{"old", size_text(old_bytes), before.title()},
                                     {"new", size_text(new_bytes), after.title()}};
  std::string text;
  if (!difference.archs_gained.empty())
    text += "Archs gained: " + join(difference.archs_gained, " ") + "\n";
  if (!difference.archs_lost.empty())
    text += "Archs lost: " + join(difference.archs_lost, " ") + "\n";
  if (!text.empty()) text.insert(0, "\n");
  text += changed_devices_text(difference) + changed_shares_text(difference) +
          names_text("Kernels gained", difference.kernels_gained, most) +
          names_text("Kernels lost", difference.kernels_lost, most) +
          changed_kernels_text(difference.kernels_changed, most);
  return table(head) +
         (text.empty() ? "Their GPUs, archs, sizes and kernels' counts are the same.\n" : text);
}

}  // namespace hawk::cli
