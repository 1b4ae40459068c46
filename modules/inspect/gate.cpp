#include "modules/inspect/gate.hpp"

#include <algorithm>

#include "modules/checks/complaints.hpp"
#include "util/format.hpp"

namespace hawk::inspection {
namespace {

std::string partial_problem(const std::string& title, const gpu::Device& device,
                            const gpu::Judgement& whole) {
  const auto is_unexpected = [](const gpu::Fatbin* fatbin) { return !fatbin->is_excepted; };
  const auto [native, jit, none] = whole.counts;
  return format_text(
      "{} does not run on {} with {} of its {} fatbins; if it never uses those there, name them in "
      "must_run_on_except",
      title, device.name, std::ranges::count_if(whole.missing, is_unexpected), native + jit + none);
}

void check_devices(const ResolvedSettings& settings, const Strings& asked, const Strings& set,
                   Survey& survey) {
  const auto title = quote(survey.inventory->title());
  // A list that names both vendors' GPUs must not fail a binary for only one vendor.
  const bool has_other_duty = std::ranges::any_of(survey.devices, [&](const DeviceCoverage& each) {
    return contains(set, each.device.name) && !each.by_file.empty();
  });
  Strings uncovered;
  for (const auto& [device, whole, by_file] : survey.devices) {
    if (whole.passes()) continue;
    if (contains(asked, device.name)) {
      if (verdict_word(whole) == "none") uncovered.push_back(device.name);
      if (verdict_word(whole) == "partial")
        survey.problems.push_back(partial_problem(title, device, whole));
      continue;
    }
    if (!contains(set, device.name)) continue;
    const auto naming = settings.describe("must_run_on") + " names";
    if (by_file.empty() && has_other_duty) {
      survey.warnings.push_back(
          {"not-checked", naming + " " + device.name + ", but " + whole.reason});
    } else {
      survey.problems.push_back(title + " does not run on " + device.name + ", which " + naming +
                                ": " + whole.reason);
    }
  }
  if (!uncovered.empty())
    survey.problems.push_back(title + " does not run on " + join(uncovered, ", "));
}

void check_budgets(const ResolvedSettings& settings, Survey& survey) {
  checks::Budget registers(settings, "max_registers", survey.problems);
  checks::Budget spills(settings, "max_spill_bytes", survey.problems);
  for (const File& file : survey.inventory->files) {
    for (const auto& kernel : file.contents.kernels) {
      registers.check(file.name, kernel, kernel.registers, "registers");
      if (kernel.spill_bytes) {
        spills.check(file.name, kernel, kernel.spill_bytes, "bytes of spills");
      } else if (kernel.registers) {
        spills.check(file.name, kernel, kernel.may_spill ? kernel.stack_bytes : 0,
                     "bytes of stack, which holds its spills,");
      }
    }
  }
  for (const auto* budget : {&registers, &spills}) {
    if (auto warning = budget->unchecked(quote(survey.inventory->title())))
      survey.warnings.push_back(*warning);
  }
}

}  // namespace

void apply_gate(const ResolvedSettings& settings, const Strings& asked, const Strings& set,
                Survey& survey) {
  check_devices(settings, asked, set, survey);
  for (const Input& input : survey.inventory->inputs) {
    checks::check_size(settings, quote(input.name), input.bytes, survey.problems);
  }
  check_budgets(settings, survey);
}

}  // namespace hawk::inspection
