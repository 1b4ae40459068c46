// From what a wrapped command's tools were seen to do, to what their result rests on.
#pragma once

#include "modules/launcher/command.hpp"

namespace hawk::launcher {

/// Why a result is not stored.
struct Refusal {
  std::string reason;  ///< One of a few names, under which it is counted.
  std::string detail{};
};

Site site_of(const WrappedCommand& command, const std::string& work_dir, Roots roots);
/// Adds the inputs and conditions to `record`, which may have some already.
std::optional<Refusal> record_run(const WrappedCommand& command, FileAccesses seen,
                                  const std::string& work_dir, InputChecker& checker,
                                  Record& record);

/// If the command uses the times of files, adds a condition for each source or header that was seen
/// in this way.
void add_file_times(const WrappedCommand& command, const FileAccesses& seen, AccessKind kind,
                    const std::string& work_dir, Record& record);
/// Adds the inputs and conditions of `part`.
void add_inputs_of(const Record& part, Record& whole);

}  // namespace hawk::launcher
