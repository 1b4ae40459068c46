#pragma once

#include "modules/tune/report.hpp"
#include "modules/tune/runner.hpp"
#include "modules/tune/space.hpp"
#include "modules/tune/tuning_store.hpp"
#include "modules/tune/workload.hpp"

namespace hawk::tuning {

/// One search, from the default config to the finalists.
class TuningRun {
 public:
  TuningRun(const Context& context, const RequestContext& resolved, const Request& request,
            Runner& runner, Journal& journal, Log& log)
      : context_(context),
        settings_(resolved.settings()),
        hooks_(resolved.diagnostics.hooks),
        request_(request),
        runner_(runner),
        journal_(journal),
        log_(log) {}

  /// The trials, the winner first. A search that is not exhaustive starts with `hints`. Throws if
  /// the default config cannot be built or run.
  std::vector<Trial> run(const Space& space, const std::vector<Config>& hints);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_out_of_time() const { return deadline_ && Clock::now() > *deadline_; }
  std::size_t read_budget();
  Result build_default(const Config& config) const;
  /// Returns, for each config, its build or the error that prevented it.
  std::vector<std::variant<Result, Error>> build(std::span<const Config> configs) const;
  void try_all(std::span<const Config> configs);
  void try_one(const Config& config, const std::variant<Result, Error>& built);
  void add(const Trial& trial);
  void remeasure_finalists(const Config& default_config);

  const Context& context_;
  const ResolvedSettings& settings_;
  const BuildOptions& hooks_;
  const Request& request_;
  Runner& runner_;
  Journal& journal_;
  Log& log_;
  std::map<Config, Trial> trials_;
  std::vector<Trial> ranking_;
  std::optional<Clock::time_point> deadline_;
};

/// The request with a config in place of its own.
Request with_config(Request request, const Config& config);

}  // namespace hawk::tuning
