#pragma once

#include <deque>
#include <optional>

#include "plugin/tool_runner.hpp"

namespace hawk {

/// What a plugin's find_toolchain() found.
struct Toolchain {
  std::string version;
  Strings archs, files, roots, notes;
  std::vector<std::pair<std::string, Digest>> tools;  ///< By file name: its identity.
  bool is_last_resort = false;
};

/// A unit that plan() asked for.
struct PlannedUnit {
  std::size_t source;
  std::string kind;
  Strings archs;
};

/// Which settings an operation may see.
enum class Phase { other, compile, link };

/// Whether a step of this plugin and phase sees a setting. For a compile or link, these are exactly
/// the settings in its key, so no plugin can depend on one that the key lacks.
bool is_visible(const Row& row, const Plugin& plugin, Phase phase);

/// One operation of a plugin: the services that it is lent, and the answers that it gives.
class Call : hawk_call {
 public:
  Call(const Setup& setup, const Plugin& plugin, const Toolchain* found = nullptr,
       Phase phase = Phase::other);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// Runs the operation, and throws its failure.
  template <class... Arguments>
  void invoke(void (*operation)(hawk_call*, Arguments...),
              std::type_identity_t<Arguments>... arguments) {
    operation(this, arguments...);
    if (failure_) throw Error(failure_->kind(), failure_->what(), record.log + failure_->log());
  }

  /// Has the plugin make a file that it wants prepared, under a time limit of its own. False if it
  /// could not, which fails the operation only if that was cancelled.
  bool make(const hawk_preparation& wanted, const Strings& fixed_defines);
  bool has_failed() const { return failure_.has_value(); }
  /// A C copy that lasts as long as the call.
  hawk_strings lend(Strings strings);

  ToolRunner tools;
  std::map<std::string, Strings, std::less<>> overrides;  ///< Settings as this operation sees them.
  std::function<std::optional<Strings>(const hawk_preparation&)> preparer;

  std::optional<Toolchain> found_toolchain;
  Strings archs;
  std::vector<PlannedUnit> units;
  std::map<std::string, std::string> details;
  bool wants_link = false;
  Record record;  ///< The blobs, kernels and log.

 private:
  template <class Result, class Action>
  static Result serve(hawk_call* call, Result on_failure, const Action& action) noexcept;
  template <class Action>
  static void serve(hawk_call* call, const Action& action) noexcept;
  void lend_services();
  void lend_answers();
  const char* lend_text(std::string text);
  std::string bytes_of(const hawk_blob& blob);
  int run_tool(const hawk_command& command, const char** output);

  const Setup& setup_;
  const Plugin& plugin_;
  Phase phase_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  hawk_toolchain toolchain_{};
  std::deque<Strings> lent_strings_;
  std::deque<std::vector<const char*>> lent_arrays_;
  std::optional<Error> failure_;
};

}  // namespace hawk
