// The settings that fail a build whose result is not good enough. They are not in any cache key.
#include <algorithm>

#include "gpu/read/scan.hpp"
#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"
#include "modules/checks/complaints.hpp"
#include "util/quantities.hpp"

namespace hawk::checks {
namespace {

// The type for sizes starts at 1 MiB, and many a fatbin is smaller.
Strings read_size(std::string_view text) {
  if (trim(text).empty()) return {};
  if (!parse_size(trim(text))) {
    throw Error(ErrorKind::setting, quote(text.substr(0, 200)) + " is not a size such as 100MB");
  }
  return {std::string(trim(text))};
}

std::vector<SettingSpec> specs() {
  using enum SettingType;
  return {
      {.name = "must_run_on",
       .type = list,
       .help = "GPUs, by product name or arch. A build or an inspection fails unless its code runs "
               "on each.",
       .split = gpu::split_devices},
      {.name = "must_run_on_except",
       .type = list,
       .help = "Patterns for the kernels, files or fatbins that need not run on every GPU.",
       .split = split_patterns},
      {.name = "max_size",
       .help = "A build or an inspection fails if a GPU binary, a wheel or a folder is larger.",
       .split = read_size},
      {.name = "max_registers",
       .type = integer,
       .help = "A build or an inspection fails if a GPU kernel uses more registers per thread."},
      {.name = "max_spill_bytes",
       .type = integer,
       .help = "A build or an inspection fails if a GPU kernel spills more bytes per thread."},
  };
}

bool is_for_gpu(const Finished& built) {
  return built.target == "cuda" || built.target == "hip";
}

std::string title(const Finished& built) {
  return built.artifact + " (" + built.target + ")";
}

void check_budget(const Finished& built, const char* setting,
                  std::optional<std::int64_t> Kernel::* count, const char* what,
                  Strings& complaints) {
  Budget budget(built.context.settings(), setting, complaints);
  for (const Kernel& kernel : built.entry.kernels)
    budget.check(title(built), kernel, kernel.*count, what);
  if (const auto warning = budget.unchecked(title(built))) built.context.warn(*warning);
}

// The binary itself is read, since a link may have brought in more than was compiled.
std::vector<gpu::Fatbin> fatbins_of(const Finished& built) {
  try {
    auto contents = gpu::scan(built.entry.binary);
    contents.except(built.context.settings().at("must_run_on_except").items, built.artifact);
    return std::move(contents.fatbins);
  } catch (const Error& error) {
    throw Error(ErrorKind::check, title(built) + " cannot meet " +
                                      built.context.settings().describe("must_run_on") + ": " +
                                      error.what());
  }
}

std::vector<gpu::Device> required_devices(const Finished& built) {
  try {
    return gpu::resolve_devices(built.context.settings().at("must_run_on").items, built.devices);
  } catch (const Error& error) {
    throw Error(error.kind(),
                built.context.settings().describe("must_run_on") + ": " + error.what());
  }
}

void check_devices(const Finished& built, Strings& complaints) {
  const auto devices = required_devices(built);
  if (devices.empty()) return;
  const auto setting = built.context.settings().describe("must_run_on");
  const auto is_built_for = [&](const gpu::Device& device) {
    return built.is_built_for(gpu::target_of(device.arch));
  };
  // A list that names both vendors' GPUs must not prevent a build for only one vendor.
  const bool has_other_duty = std::ranges::any_of(devices, is_built_for);
  const auto fatbins = fatbins_of(built);
  for (const auto& device : devices) {
    const auto target = gpu::target_of(device.arch);
    const auto verdict = gpu::judge(fatbins, device.arch);
    if (verdict.passes() || (target != built.target && is_built_for(device))) continue;
    if (target != built.target && has_other_duty) {
      built.context.warn({"not-checked", setting + " names " + device.name + ", but " +
                                             built.artifact + " was not built for " + target});
    } else {
      complaints.push_back(title(built) + " does not run on " + device.name + ", which " + setting +
                           " names: " + verdict.reason + "; " +
                           (target == built.target ? "" : "build it for " + target + " and ") +
                           "add " + verdict.add + " to " + target + ".arch");
    }
  }
}

void check(const Finished& built) {
  if (!is_for_gpu(built)) return;
  Strings complaints;
  check_devices(built, complaints);
  check_budget(built, "max_registers", &Kernel::registers, "registers", complaints);
  check_budget(built, "max_spill_bytes", &Kernel::spill_bytes, "bytes of spills", complaints);
  check_size(built.context.settings(), title(built), built.entry.binary.size(), complaints);
  if (const auto error = error_of(std::move(complaints))) throw Error(*error);
}

}  // namespace

extern constexpr Module module{.settings = specs, .warnings = "not-checked", .check = check};

}  // namespace hawk::checks
