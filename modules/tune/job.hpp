// What the tuner tells the program that runs one candidate. The folder that they share holds:
//
//   job        this
//   bundle/    the candidate
//   outcome    what the trial found
//
// and the arrays, as array_files.hpp says.
#pragma once

#include "hawk/tune.hpp"
#include "modules/tune/array_files.hpp"

namespace hawk::tuning {

struct Job {
  std::string kernel{};
  Launch launch{};  ///< Its `device` is always set.
  LaunchAttributes attributes{};
  std::string
      driver{};  ///< The file of the GPU's driver, which only the caller may be able to find.
  /// An array's `data` is its offset in its block.
  std::vector<Argument> arguments{};
  std::vector<std::size_t> blocks{};    ///< The block number of each argument.
  std::vector<std::size_t> compared{};  ///< The positions of the arrays that must be right.
  std::string tolerance{};
  std::vector<DataSet> sets{};
  bool records = false;  ///< The outputs are saved, and not compared with those that were saved.
  bool is_timed = true;
};

/// What a trial is dropped as if its process cannot use the GPU, whatever the candidate is.
inline constexpr const char* no_device = "no-device";

/// Only the same build of hawk reads an encoded job.
std::string encode(const Job& job);
Job decode_job(std::string_view bytes);
std::string encode(const Trial& trial);
Trial decode_trial(std::string_view bytes);

}  // namespace hawk::tuning
