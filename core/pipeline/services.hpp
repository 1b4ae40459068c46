#pragma once

#include "core/plugin/plugin.hpp"
#include "core/store/local_cache.hpp"
#include "exec/executor.hpp"
#include "exec/job_slots.hpp"
#include "util/diagnostics.hpp"
#include "util/object_table.hpp"
#include "util/per_process.hpp"

namespace hawk::inline core::inline pipeline {

/// What a Context keeps between calls. It is safe from several threads.
class Services {
 public:
  /// They are loaded once for each `plugin_path`.
  const PluginSet& plugins(const Strings& plugin_path, const SystemView& system,
                           const Diagnostics& diagnostics);

  ObjectTable module_state;  ///< What modules keep for this Context.
  Memo memo;
  JobSlots job_slots;
  const LocalExecutor executor{};

 private:
  std::mutex mutex_;
  std::map<Strings, PluginSet> plugin_sets_;
};

}  // namespace hawk::inline core::inline pipeline

namespace hawk {

struct Context::State {
  explicit State(ContextOptions its_options);

  const ContextOptions options;
  const std::uint64_t serial_number;  ///< No other Context of this process has had it.
  PerProcess<Services> services;
};

}  // namespace hawk
