#pragma once

#include "modules/launcher/command.hpp"

namespace hawk::launcher {

using Duration = std::chrono::microseconds;

/// The type of a step's record. It is no entry, since it is of no use by itself.
inline constexpr char step_type = 'i';

/// How long the compiler took to make a result.
Duration duration_of(const Record& record);
void set_duration(Record& record, Duration duration);

/// The entry of a wrapped command, or of one of its steps. It holds while its inputs and its
/// conditions do.
class StoredRun : public RecordAction {
 public:
  StoredRun(const WrappedCommand& its_command, char type, Digest digest);

  bool accept(std::string value, Source from, InputChecker& checker) override;
  /// A step is run by its plugin, and only then handed to the cache.
  bool compute() override { return false; }
  std::vector<Put> records() override;
  SystemView::PathFilter users_paths() const override { return command.is_users(); }

  /// Completes a record that has its inputs, and makes it the result.
  void set_result(Record inputs, std::vector<Blob> outputs, Duration duration);

  const WrappedCommand& command;
  /// The conditions that kept an entry from being used although its inputs held.
  std::vector<Change> unmet;
};

}  // namespace hawk::launcher
