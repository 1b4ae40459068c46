// What the tuner tells the program that runs one candidate. The folder that they share holds:
//
//   job        this
//   block<N>   the memory of arrays that overlap, as the user had it
//   after<N>   the same after the default config has run, which its trial writes
//   bundle/    the candidate
//   outcome    what the trial found
#pragma once

#include "hawk/tune.hpp"

namespace hawk::tuning {

struct Job {
  std::string kernel{};
  Launch launch{};  ///< Its `device` is always set.
  /// An array's `data` is its offset in its block.
  std::vector<Argument> arguments{};
  std::vector<std::size_t> blocks{};  ///< The block number of each argument.
  std::optional<double> tolerance{};
  bool is_reference = false;
};

/// Only the same build of hawk reads an encoded job.
std::string encode(const Job& job);
Job decode_job(std::string_view bytes);
std::string encode(const Trial& trial);
Trial decode_trial(std::string_view bytes);

}  // namespace hawk::tuning
