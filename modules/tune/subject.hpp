#pragma once

#include "hawk/ext.hpp"
#include "hawk/tune.hpp"

namespace hawk::tuning {

/// The `where` of an arch setting that was taken from the device of a call.
inline constexpr const char* arch_of_call = "the arrays' GPU";

/// What is tuned: a request that has been fitted to a workload and to the device that runs it.
class Subject {
 public:
  /// Throws a usage error if the workload does not suit the request.
  Subject(const Context& context, Session& session, Request request, const Workload& workload,
          const TuneOptions& options);

  const Request& request() const { return request_; }
  const Workload& workload() const { return workload_; }
  const TuneOptions& options() const { return tuning_; }
  const Device& device() const { return device_; }
  const std::string& target() const { return request_.targets.front(); }
  bool is_command() const { return !workload_.command.empty(); }
  bool is_portable() const { return is_portable_; }
  Strings device_archs() const;
  /// The model of the processor on which candidates are timed.
  std::string device_model() const;

 private:
  void choose_target_for_command();
  void choose_target_for_call(const ResolvedSettings& settings);
  void fit_to_gpu(const ResolvedSettings& settings);
  void fix_sizes();

  const Context& context_;
  Request request_;
  const Workload& workload_;
  const TuneOptions& tuning_;
  Device device_;
  bool is_portable_ = false;
};

inline bool is_forced(const ResolvedSettings& settings) {
  return settings.is_on("force_autotune") && !settings.is_on("use_default_config");
}

}  // namespace hawk::tuning
