#pragma once

#include "modules/cluster/mirror.hpp"

namespace hawk::cluster {

/// Runs a worker's jobs, one after another.
class JobRunner {
 public:
  explicit JobRunner(const Context& context) : context_(context) {}

  /// Returns the frame of the job's Reply, whatever goes wrong.
  std::string answer(Job job, const std::function<bool()>& cancelled);

 private:
  Reply run(Job job, const std::function<bool()>& cancelled);
  Strings arrange(Job& job, LocalCache& cache, Mirror& mirror);

  const Context& context_;
  std::optional<Mirror> mirror_;
  // The contents that have come and gone lately. One step's output is often the next one's input.
  std::map<Digest, std::string> recent_;
};

}  // namespace hawk::cluster
