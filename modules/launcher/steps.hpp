#pragma once

#include <list>

#include "modules/launcher/runner.hpp"

namespace hawk::launcher {

/// A plugin's attempt to do a command's work in steps, some of which the cache may have.
class Steps : hawk_launch {
 public:
  Steps(const WrappedCommand& command, Runner& runner);
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;

  /// Returns what the steps did together, as if they were one run. Empty if the plugin gave up.
  std::optional<Run> run_all();
  /// The inputs and conditions that the accesses of `run_all` do not show, such as those of the
  /// steps that came from the cache.
  const Record& known_inputs() const { return known_inputs_; }
  std::size_t restored_count() const { return restored_count_; }
  Duration saved() const { return saved_; }

  /// The entries of the steps that ran. Call it only once the inputs of all steps are confirmed,
  /// since a step's key stands for files that it has no record of.
  std::vector<Action*> new_entries(InputChecker& checker);

 private:
  struct Result : hawk_step {
    Run run{};
    std::unique_ptr<StoredRun> found{};
  };
  struct Finished {
    const Run& run;
    std::unique_ptr<StoredRun> entry;
    std::vector<Blob> outputs;
    bool names_cwd;
    Strings covered;
  };

  template <class Answer, class Service>
  static Answer serve(hawk_launch* launch, Answer on_failure, const Service& service) noexcept;
  const hawk_step* lend(Run ran, std::unique_ptr<StoredRun> found);
  const hawk_step* run_step(const hawk_command& tool, const std::function<bool()>& is_unwanted);
  const hawk_step* find_step(const Strings& key);
  void restore_step(const Result& step);
  void store_step(const Result& step, const Strings& key, const Strings& covered);

  const WrappedCommand& command_;
  Runner& runner_;
  const std::string folder_;
  const std::vector<const char*> argv_;

  std::mutex mutex_;
  std::list<Result> results_;
  std::list<Finished> finished_;
  Run whole_{};
  Record known_inputs_;
  std::size_t restored_count_ = 0;
  Duration saved_{};
  std::optional<Error> failure_;
};

}  // namespace hawk::launcher
