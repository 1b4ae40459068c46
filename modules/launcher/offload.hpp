#pragma once

#include "modules/cluster/cluster.hpp"
#include "modules/launcher/command.hpp"

namespace hawk::launcher {

/// Hands the tools of one wrapped command to a cluster's workers. It is safe from several threads.
class Offload {
 public:
  /// Returns null if there is no cluster, or the command is not for one.
  static std::unique_ptr<Offload> of(const WrappedCommand& command);
  Offload(const WrappedCommand& command, cluster::Cluster& cluster);

  /// `scratch` is the steps' folder.
  Outcome run(const Command& tool, RunLimits limits, const std::string& scratch,
              const std::function<Outcome()>& run_here);
  /// Where the tools ran, for people. It is empty if none has been handed over.
  std::string outcome();

 private:
  bool is_users(const std::string& path) const;

  const WrappedCommand& command_;
  cluster::Cluster& cluster_;
  std::map<std::string, Digest> programs_;
  std::string toolchain_folder_;
  Strings words_;

  std::mutex mutex_;
  bool has_used_worker_ = false;
  std::string problem_;
};

}  // namespace hawk::launcher
