// Says why a wrapped command missed, and keeps what later misses are compared with.
#pragma once

#include "modules/explain/other_machines.hpp"
#include "modules/launcher/events.hpp"
#include "modules/launcher/stored_run.hpp"

namespace hawk::launcher {

class MissCauses {
 public:
  /// `facts` are the command's key in words.
  MissCauses(const WrappedCommand& command, std::vector<Fact> facts)
      : command_(command), facts_(std::move(facts)) {}

  /// The event of a miss, with its causes and any advice.
  Event event(const ActionKey& key, const std::optional<InputSet>& unfit,
              std::vector<Change> unmet_conditions) const;
  /// The records that let this machine compare its later misses with this command.
  std::vector<Put> history(const Digest& key) const;
  /// Lets other machines do so.
  void share() const;

 private:
  std::string history_prefix() const;
  explain::Note note() const;
  std::vector<Change> compare_with_commands(const ActionKey& key,
                                            const std::optional<InputSet>& unfit) const;
  std::string advice_on_folders() const;

  const WrappedCommand& command_;
  const std::vector<Fact> facts_;
};

}  // namespace hawk::launcher
