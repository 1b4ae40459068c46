#pragma once

#include "core/action/action_cache.hpp"
#include "core/pipeline/services.hpp"
#include "core/plugin/resolved_request.hpp"

namespace hawk::inline core::inline pipeline {

/// The caches that one call has opened, by the settings that name them. It is safe from several
/// threads.
class Storage {
 public:
  Storage(Memo& memo, SystemView system, Diagnostics& diagnostics)
      : memo_(memo), system_(std::move(system)), diagnostics_(diagnostics) {}

  /// Unless it `may_write`, the cache is neither made nor repaired.
  LocalCache& cache(const ResolvedSettings& settings, bool may_write = true);
  ActionCache& actions(const ResolvedSettings& settings);

  ObjectTable module_state;  ///< What modules keep for this call.

 private:
  Memo& memo_;
  const SystemView system_;
  Diagnostics& diagnostics_;
  std::mutex mutex_;
  std::map<Strings, LocalCache> caches_;
  std::map<Strings, ActionCache> action_caches_;
};

/// The toolchains that one call has found, each with its evidence. Only the calling thread uses it.
using Toolchains = std::map<Digest, std::pair<Toolchain, Evidence>>;

/// All that work on one request may use. It reaches files and variables only through `system`.
struct RequestContext {
  const ResolvedRequest& request;
  SystemView system;
  Diagnostics& diagnostics;
  Services& services;
  Storage& storage;
  Toolchains& toolchains;

  const ResolvedSettings& settings() const { return request.settings; }
  LocalCache& cache() const { return storage.cache(request.settings); }
  ActionCache& actions() const { return storage.actions(request.settings); }
  RequestContext with(SystemView view) const {
    return {request, std::move(view), diagnostics, services, storage, toolchains};
  }
  RequestContext with(const ResolvedRequest& other) const {
    return {other, system, diagnostics, services, storage, toolchains};
  }
  /// Raises a warning, unless the request ignores it. A fast hit raises it again.
  void warn(const Warning& warning) const;
};

}  // namespace hawk::inline core::inline pipeline

// The public Context names this class as its friend.
namespace hawk {

/// One call on a Context. It owns what the call's requests and threads share.
class Session {
 public:
  explicit Session(const Context& its_context, BuildOptions hooks = {});

  /// Both note what they learn in `evidence`, if it is given.
  ResolvedRequest resolve(const Request& request, Evidence* evidence = nullptr);
  RequestContext context_for(const ResolvedRequest& request, Evidence* evidence = nullptr);
  /// A request's cache, found with no plugin loaded.
  LocalCache& cache(const Request& request, bool may_write = true);
  /// The warnings so far, less those that all of the requests ignore.
  std::vector<Warning> warnings(std::span<const Request> requests = {}) const;

  const Context& context;
  const ContextOptions& options;
  const std::uint64_t context_number;
  Services& services;
  // Unrecorded, as this is the snapshot that every view of the call reads.
  const std::shared_ptr<const Environment> environment = Environment::current();
  const SystemView system{*environment};
  Diagnostics diagnostics;
  Storage storage{services.memo, system, diagnostics};

 private:
  Toolchains toolchains_;
};

}  // namespace hawk
