// All that `hawk inspect` and hawk.inspect find out.
#pragma once

#include "modules/inspect/kernel_list.hpp"

namespace hawk::inspection {

struct Question {
  Strings on{};  ///< These devices are shown in place of the common ones, and must run the code.
  std::string driver{};
  Strings except{};  ///< These add to the setting must_run_on_except.
  KernelChoice kernels{};
};

/// Its parts point into its inventory, so it can be moved and not copied.
struct Survey {
  std::unique_ptr<const Inventory> inventory;
  std::vector<DeviceCoverage> devices;
  Strings required;  ///< The names of the devices that must run the code.
  std::vector<KernelRow> kernels;
  Strings problems;  ///< The checks that fail.
  std::vector<Warning> warnings;
};

/// Throws Error for a bad question or input, and not for a check that fails.
Survey survey(std::span<const Source> sources, const Question& question, const Context& context);
/// Returns the surveys of both, for the same devices.
std::pair<Survey, Survey> survey_both(const Source& before, const Source& after,
                                      const Question& question, const Context& context);
std::optional<Error> failure_of(const Survey& survey);

}  // namespace hawk::inspection
