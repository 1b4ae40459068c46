#pragma once

#include <deque>
#include <optional>

#include "core/plugin/resolved_request.hpp"
#include "exec/executor.hpp"

namespace hawk::inline core::inline plugin {

/// The services of an operation that need the cache or a process, and so lie above this folder.
class Tools {
 public:
  Tools() = default;
  Tools(const Tools&) = delete;
  Tools& operator=(const Tools&) = delete;
  virtual ~Tools() = default;

  /// It is made on first use.
  virtual const std::string& work_dir() = 0;
  /// The flags are those of hawk_command.
  virtual Outcome run(const Strings& argv, const Strings& environment, std::uint32_t flags) = 0;
  /// Like `run`, but in a folder of its own, and only if the answer is not remembered.
  virtual Outcome ask(const Strings& argv, const Strings& environment, std::uint32_t flags) = 0;
  virtual void warn(const Warning& warning) = 0;

  FileAccesses accesses;  ///< What `run` has seen, and what the plugin has reported.
};

/// One operation of a plugin: the services that it is lent, and the answers that it gives.
class Call : hawk_call {
 public:
  Call(const ResolvedRequest& request, SystemView system, Tools& tools, const Plugin& plugin,
       const Toolchain* found, Phase phase);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// Runs the operation, and throws its failure.
  template <class... Arguments>
  void invoke(void (*operation)(hawk_call*, Arguments...),
              std::type_identity_t<Arguments>... arguments) {
    operation(this, arguments...);
    if (failure_) throw Error(failure_->kind(), failure_->what(), printed + failure_->log());
  }

  /// Has the plugin make a file that it wants prepared. False if it
  /// could not, which fails the operation only if that was cancelled.
  bool make(const hawk_preparation& wanted, const Strings& fixed_defines);
  bool has_failed() const { return failure_.has_value(); }
  /// A C copy that lasts as long as the call.
  hawk_strings lend(Strings strings);

  std::map<std::string, Strings, std::less<>> overrides;  ///< Settings as this operation sees them.
  std::function<std::optional<Strings>(const hawk_preparation&)> preparer;

  std::optional<Toolchain> found_toolchain;
  Strings archs;
  std::vector<PlannedUnit> units;
  std::map<std::string, std::string> details;
  bool wants_link = false;
  std::vector<Blob> blobs;
  std::vector<Kernel> kernels;
  std::string printed;  ///< The log.

 private:
  template <class Result, class Action>
  static Result serve(hawk_call* call, Result on_failure, const Action& action) noexcept;
  template <class Action>
  static void serve(hawk_call* call, const Action& action) noexcept;
  void lend_services();
  void lend_answers();
  const char* lend_text(std::string text);
  std::string bytes_of(const hawk_blob& blob);
  void note_look(const std::string& path) const;
  int run_tool(const hawk_command& command, const char** output);

  const ResolvedRequest& request_;
  const SystemView system_;
  Tools& tools_;
  const Plugin& plugin_;
  Phase phase_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  hawk_toolchain toolchain_{};
  std::deque<Strings> lent_strings_;
  std::deque<std::vector<const char*>> lent_arrays_;
  std::optional<Error> failure_;
};

}  // namespace hawk::inline core::inline plugin
