#pragma once

#include "cli/commands.hpp"

namespace hawk::cli {

/// The file that a binary is written to.
std::string path_of(const Artifact& artifact, const std::string& target, const Options& options);

/// A build, with what --embed and --depfile add to it.
class BuildStep {
 public:
  BuildStep(const Invocation& invocation, const std::vector<Request>& requests)
      : invocation_(invocation), requests_(requests) {}

  Result build(const BuildOptions& hooks);
  /// Only after a success, so that a failure leaves the files out of date.
  void write(const Result& result) const;

 private:
  void refuse_if_input(const std::string& output) const;
  void write_depfile(const Result& result) const;

  const Invocation& invocation_;
  const Options& options_ = invocation_.options;
  const std::vector<Request>& requests_;
  BuildInputs inputs_;
};

}  // namespace hawk::cli
