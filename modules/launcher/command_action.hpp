#pragma once

#include "modules/launcher/launcher.hpp"
#include "modules/launcher/miss_causes.hpp"
#include "modules/launcher/run_inputs.hpp"
#include "modules/launcher/runner.hpp"

namespace hawk::launcher {

/// A whole wrapped command on its way through the cache.
class CommandAction : public StoredRun {
 public:
  CommandAction(const WrappedCommand& its_command, Digest digest, std::vector<Fact> facts);

  std::string title() const override { return command.title(); }
  /// Runs the command, in steps if its plugin can.
  bool compute() override;
  /// Its facts are stored too, for explaining later misses.
  std::vector<Put> records() override;

  Event explain_miss() const;

  Launched computed;  ///< What `compute` came to.

 private:
  std::optional<Refusal> check_subject(const Run& run) const;
  std::optional<Refusal> keep(const Run& run, Record inputs, const std::string& work_dir,
                              bool is_text_free);
  // What the result's tools read beside its sources.
  InputSet headers();

  const MissCauses causes_;
};

}  // namespace hawk::launcher
