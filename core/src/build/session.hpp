#pragma once

#include <map>
#include <mutex>

#include "cache/cache.hpp"
#include "cache/tier.hpp"
#include "hawk/context.hpp"
#include "plugin/call.hpp"
#include "process/job_slots.hpp"
#include "settings/resolve.hpp"
#include "shortcut/conditions.hpp"
#include "util/per_process.hpp"

namespace hawk {

/// The toolchain's files that have been checked within the last second.
struct Trusted {
  std::mutex mutex;
  std::chrono::steady_clock::time_point until;
  std::shared_ptr<const Environment> environment;
  ListChecker lists;
};

struct Context::State {
  /// What a Context keeps between calls.
  struct Lasting {
    std::mutex mutex;
    std::map<Strings, PluginSet> plugin_sets;  ///< By `plugin_path`.
    Memo memo;
    JobSlots job_slots;
    Trusted trusted;
    std::map<std::string, std::string> answers;  ///< Of answer_once, not yet stored.
  };

  explicit State(ContextOptions its_options);
  /// A request as this thread's recent shortcuts know it.
  std::string question(const Request& request) const;

  const ContextOptions options;
  const Digest options_digest;
  const std::uint64_t serial_number;
  PerProcess<Lasting> lasting;
};

/// What a call's results were made from, for a build system.
struct Dependencies {
  std::set<std::string> files;
  std::set<std::string> missing;  ///< Paths in the user's folders that were looked for in vain.
  bool is_complete = true;
};

struct Setup;

/// One call on a Context, and what its requests and threads share.
class Session {
 public:
  explicit Session(const Context& context, BuildOptions build_options = {});

  const PluginSet& plugins(const Strings& plugin_path);
  Cache& cache(const ResolvedSettings& settings);
  /// The same, found with no plugin loaded. Unless it `may_write`, it is neither made nor mended.
  Cache& cache(const Request& request, bool may_write = true);
  /// Null if the settings name none.
  Tier* tier(const Setup& setup);
  Context::State::Lasting& lasting() { return lasting_; }
  void print(std::string_view text) const;
  bool is_cancelled() const { return hooks.cancelled && hooks.cancelled(); }

  const Context::State& state;
  const ContextOptions& options = state.options;
  const BuildOptions hooks;
  const std::shared_ptr<const Environment> snapshot = Environment::current();
  const Environment& environment = *snapshot;
  const std::string project_dir = project_folder(options, environment);
  Warnings warnings;
  // Only the calling thread uses these.
  std::map<std::string, std::pair<Toolchain, Ledger>> toolchains;
  ListChecker checked_lists;
  std::optional<Dependencies> dependencies;  ///< They are gathered if the caller puts one here.
  /// Stands for the plugin's own version in keys, to learn what an earlier version's keys were.
  std::optional<std::string> plugin_version;

 private:
  Cache& open_cache(const ResolvedSettings& settings, bool may_write);

  Context::State::Lasting& lasting_;
  std::mutex mutex_;
  std::map<Strings, Cache> caches_;
  std::mutex tiers_mutex_;
  std::map<Strings, std::unique_ptr<Tier>> tiers_;
};

/// Reports the time that it lives to the trace, if there is one.
class [[nodiscard]] Span {
 public:
  Span(const Session& session, std::string_view name);
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

 private:
  const BuildOptions& hooks_;
  TraceEvent event_;
};

/// The plugins and settings that one request has.
struct Setup {
  Setup(Session& owner, const Request& request);

  /// Opened on first use.
  Cache& cache() const { return session.cache(settings); }
  Tier* tier() const { return session.tier(*this); }
  std::uint64_t max_cache_bytes() const;
  unsigned jobs() const;
  /// Where private folders are made. Empty for the system's place.
  std::string temp_dir() const;
  bool may_compile() const { return settings.text("compile") == "true"; }
  /// The error for a miss, where it may not.
  Error refusal_to_compile(const std::string& what, const std::string& why) const;
  /// Unless this request ignores it.
  void warn(const Warning& warning) const;

  Session& session;
  const PluginSet& plugins;
  ResolvedSettings settings;
  double timeout_seconds;
  /// The headers from memory: the request's, and those that modules supply.
  std::map<std::string_view, std::string_view> headers;
  /// The versions of the immutable include folders, by path.
  std::map<std::string, std::string> versions;
  /// Why modules had no answer, with a line break before each reason.
  std::string unanswered;
};

}  // namespace hawk
