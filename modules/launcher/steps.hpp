#pragma once

#include <list>
#include <thread>

#include "modules/launcher/runner.hpp"
#include "modules/pch/pch_cache.hpp"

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
  bool has_free_folders() const { return has_free_folders_; }
  pch::PchCache& precompiled_header() { return precompiled_header_; }

  /// Adds what a step's result rests on. Returns false if that cannot be stored.
  using Recorder = std::function<bool(FileAccesses seen, Record& inputs)>;
  /// The entries of the steps that ran. Call it only once the inputs of all steps are confirmed,
  /// since a step's key stands for files that it has no record of.
  std::vector<Action*> new_entries(const Recorder& record);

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
  bool prepare_file(const hawk_preparation& wanted);
  std::optional<pch::Made> make_file(const hawk_preparation& wanted);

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
  bool has_free_folders_ = false;
  pch::PchCache precompiled_header_;
  // While a thread makes a prepared file, what its tools use is that file's and not the command's.
  std::map<std::thread::id, FileAccesses> preparing_;
};

}  // namespace hawk::launcher
