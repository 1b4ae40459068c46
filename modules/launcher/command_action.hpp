#pragma once

#include "modules/launcher/launcher.hpp"
#include "modules/launcher/run_inputs.hpp"
#include "modules/launcher/runner.hpp"

namespace hawk::launcher {

/// A whole wrapped command on its way through the cache.
class CommandAction : public StoredRun {
 public:
  CommandAction(const WrappedCommand& its_command, Digest digest, std::vector<Fact> facts);

  std::string title() const override { return command.label; }
  /// Runs the command, in steps if its plugin can.
  bool compute() override;
  /// Its facts are stored too, for explaining later misses.
  std::vector<Put> records() override;

  std::vector<Change> explain_miss();

  Launched computed;  ///< What `compute` came to.

 private:
  std::string history_prefix() const;
  std::optional<Refusal> check_subject(const Run& run) const;
  std::optional<Refusal> keep(const Run& run, Record inputs, const std::string& work_dir,
                              bool is_text_free);
  // What the result's tools read beside its sources.
  InputSet headers();

  const std::vector<Fact> facts_;
};

}  // namespace hawk::launcher
