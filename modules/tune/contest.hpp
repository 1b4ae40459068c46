#pragma once

#include "modules/tune/findings.hpp"
#include "modules/tune/report.hpp"
#include "modules/tune/runner.hpp"
#include "modules/tune/space.hpp"

namespace hawk::tuning {

/// One search, from the default config to the finalists.
class Contest {
 public:
  Contest(const Context& context, const Setup& setup, const Request& request, Runner& runner,
          Findings& findings, Log& log)
      : context_(context),
        setup_(setup),
        request_(request),
        runner_(runner),
        findings_(findings),
        log_(log) {}

  /// The trials, the winner first. Throws if the default config cannot be built or run.
  std::vector<Trial> run(const Space& space);

 private:
  /// Each is a build, or why there is none.
  std::vector<std::variant<Result, Error>> build(std::span<const Config> configs) const;
  void try_all(std::span<const Config> configs);
  void try_one(const Config& config, const std::variant<Result, Error>& built);
  void add(const Trial& trial);
  void remeasure_finalists(const Config& default_config);

  const Context& context_;
  const Setup& setup_;
  const Request& request_;
  Runner& runner_;
  Findings& findings_;
  Log& log_;
  std::map<Config, Trial> trials_;
  std::vector<Trial> ranking_;
};

/// The request with a config in place of its own.
Request with_config(Request request, const Config& config);
Digest binary_digest(const Result& result);

}  // namespace hawk::tuning
