#pragma once

#include "modules/cluster/protocol.hpp"

namespace hawk::cluster {

/// A command that may run on a worker, and what is known of the files that it needs. A wrong guess
/// about those only costs time.
struct Task {
  const RequestContext& context;
  const Command& command;
  RunLimits& limits;                ///< Time spent on the way to a worker moves its deadline.
  SystemView::PathFilter is_users;  ///< The toolchain's files are not sent.
  const std::map<std::string, Digest>& programs;  ///< The toolchain, as far as it is known.
  /// Tasks with the same subject tend to need the same files.
  std::string subject;
  Strings words{};        ///< These may name files and folders, as the command's own words do.
  Strings folders{};      ///< The headers and sources in these are sent.
  std::string output{};   ///< The file that it replaces, which need not be sent.
  std::string scratch{};  ///< The folder in which steps hand files to each other.
  bool uses_cpu = false, uses_file_times = false;
  /// While all of the call's workers are busy, it waits this long before it has another started.
  Clock::duration patience{};
};

}  // namespace hawk::cluster
