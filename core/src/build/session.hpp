#pragma once

#include <map>
#include <mutex>

#include "cache/cache.hpp"
#include "hawk/context.hpp"
#include "plugin/call.hpp"
#include "process/job_slots.hpp"
#include "settings/resolve.hpp"
#include "support/per_process.hpp"

namespace hawk {

struct Context::State {
  /// What a Context keeps between calls.
  struct Lasting {
    std::mutex mutex;
    std::map<Strings, PluginSet> plugin_sets;  ///< By `plugin_path`.
    Memo memo;
    JobSlots job_slots;
  };

  ContextOptions options;
  PerProcess<Lasting> lasting;
};

/// One call on a Context, and what its requests and threads share.
class Session {
 public:
  explicit Session(const Context& context, BuildOptions build_options = {});

  const PluginSet& plugins(const Strings& plugin_path);
  Cache& cache(const ResolvedSettings& settings);
  JobSlots& job_slots() { return lasting_.job_slots; }

  const ContextOptions& options;
  const BuildOptions hooks;
  const Environment environment = Environment::current();
  const std::string project_dir;
  Warnings warnings;
  /// By plugin and its settings. Only the calling thread uses it.
  std::map<std::string, Toolchain> toolchains;

 private:
  Context::State::Lasting& lasting_;
  std::mutex mutex_;
  std::map<Strings, Cache> caches_;
};

/// The plugins and settings that one request has.
struct Setup {
  Setup(Session& owner, const Request& request);

  /// Opened on first use.
  Cache& cache() const { return session.cache(settings); }
  std::uint64_t max_cache_bytes() const;
  unsigned jobs() const;

  Session& session;
  const PluginSet& plugins;
  ResolvedSettings settings;
  double timeout_seconds;
};

}  // namespace hawk
