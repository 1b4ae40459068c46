#pragma once

#include <optional>

#include "cache/inputs.hpp"
#include "plugin/loader.hpp"
#include "process/process.hpp"
#include "process/work_dir.hpp"

namespace hawk {

struct Setup;

/// The variables that a plugin's tools see and that enter its keys, with their values.
std::map<std::string, std::string> keyed_variables(const Setup& setup, const Plugin& plugin);

/// Runs and watches the tools of one plugin operation, which share one time limit.
class ToolRunner {
 public:
  ToolRunner(const Setup& setup, const Plugin& plugin);

  /// Made on first use.
  const std::string& work_dir();
  /// The flags are those of hawk_command.
  Outcome run(const Strings& argv, const Strings& extra_environment, std::uint32_t flags);
  /// Like `run`, but in a folder of its own, and only if the answer is not remembered.
  Outcome ask(const Strings& argv, const Strings& extra_environment, std::uint32_t flags);

  /// The file system as it is since the last tool ran. Questions share most of their inputs.
  FileView& files();
  /// What `run` saw.
  Observations& seen() { return seen_; }
  Site site(Roots roots);
  /// The programs and libraries behind the answers of `ask`, by path.
  const std::map<std::string, Digest>& programs() const { return programs_; }

  std::chrono::steady_clock::duration time_left;

 private:
  Strings environment(const Strings& extra) const;

  const Setup& setup_;
  const Plugin& plugin_;
  std::optional<WorkDir> work_dir_;
  std::optional<FileView> files_;
  Observations seen_;
  std::map<std::string, Digest> programs_;
};

}  // namespace hawk
