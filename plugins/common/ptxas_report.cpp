#include "plugins/common/ptxas_report.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace hawk::plugin::cuda {
namespace {

// The number in "Used 24 registers" or "256 bytes smem".
std::int64_t number_before(const std::string& line, std::string_view unit) {
  const auto end = line.find(unit);
  if (end == std::string::npos || end == 0) return 0;
  return std::strtoll(&line[line.find_last_not_of("0123456789", end - 1) + 1], nullptr, 10);
}

bool is_report(std::string_view line) {
  constexpr std::array signs = {"bytes gmem", "Compiling entry function", "Function properties for",
                                ": Used ", "Compile time ="};
  // CUDA 13.5 announces each LTO unit, whether or not it was asked for a report.
  return holds(line, "bytes stack frame") || holds(line, "LTOIR Container created") ||
         (line.starts_with("ptxas info") &&
          std::ranges::any_of(signs, [&](const auto& sign) { return holds(line, sign); }));
}

bool asks_for_report(const Strings& flags) {
  const auto words = split(join(flags, " "), " ,=");
  return contains(words, "-v") || contains(words, "--verbose") || contains(words, "-res-usage") ||
         contains(words, "--resource-usage");
}

}  // namespace

bool is_relocatable(const Strings& flags) {
  const auto words = split(join(flags, " "), " =");
  bool is_on = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    is_on |= words[i] == "-dc" || words[i] == "--device-c";
    const bool is_switch = words[i] == "-rdc" || words[i] == "--relocatable-device-code";
    if (is_switch && i + 1 < words.size()) is_on = words[i + 1] == "true";
  }
  return is_on;
}

void read_ptxas_report(const std::string& log, const Strings& user_flags,
                       std::vector<Kernel>& kernels) {
  if (is_relocatable(user_flags)) return;
  std::map<Strings, Kernel*> by_name;
  for (auto& kernel : kernels) by_name[{kernel.symbol, kernel.arch}] = &kernel;
  Kernel* kernel = nullptr;
  bool is_its_own = false;  // The log also lists the properties of the kernel's callees.
  for (const auto& line : split(log, "\n")) {
    if (const auto parts = split(line, "'"); holds(line, "Compiling entry") && parts.size() > 3) {
      kernel = by_name[{parts[1], parts[3]}];
      // For a family's image from plain PTX, nvcc gives ptxas the plain arch.
      if (!kernel) kernel = by_name[{parts[1], parts[3] + "f"}];
    } else if (kernel && holds(line, "Function properties for")) {
      is_its_own = line.ends_with(" " + kernel->symbol);
    } else if (kernel && is_its_own && holds(line, "bytes spill stores")) {
      kernel->spill_bytes = number_before(line, " bytes spill stores");
    } else if (kernel && holds(line, ": Used ")) {
      kernel->registers = number_before(line, " registers");
      kernel->shared_bytes = number_before(line, " bytes smem");
    }
  }
}

void read_spills(const std::string& log, gpu::Spills& spills) {
  std::string function;
  for (const auto& line : split(log, "\n")) {
    if (holds(line, "Function properties for ")) function = line.substr(line.rfind(' ') + 1);
    if (!holds(line, "bytes spill stores")) continue;
    spills[function] = std::max(spills[function], number_before(line, " bytes spill stores"));
  }
}

std::string spill_report(const std::string& log) {
  std::string report;
  for (const auto line : lines_of(log)) {
    if (holds(line, "Function properties for ") || holds(line, "bytes spill stores"))
      report += line;
  }
  return report;
}

std::string without_ptxas_report(const std::string& log, const Strings& user_flags) {
  if (asks_for_report(user_flags)) return log;
  std::string rest;
  for (const auto line : lines_of(log)) {
    if (!is_report(line)) rest += line;
  }
  return trim(rest).empty() ? "" : rest;
}

}  // namespace hawk::plugin::cuda
