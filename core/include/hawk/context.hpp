#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "hawk/request.hpp"
#include "hawk/result.hpp"
#include "hawk/settings.hpp"

namespace hawk {

/// This library's version, such as "0.1.0".
std::string_view version();

/// What all calls on one Context share.
struct ContextOptions {
  /// Settings under each call's own.
  Settings settings{};
  /// Defaults under the environment. The library never looks for a project file by itself.
  std::optional<Project> project{};
  /// False ignores HAWK_* and the variables that steer compilers, such as CPATH.
  bool use_environment = true;
};

/// How far the compiles of one call have come.
struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
  std::string current;
};

/// A stretch of a call's work. Those of one thread nest.
struct TraceEvent {
  std::string name;
  std::chrono::steady_clock::time_point start{}, end{};
};

/// Hooks for one call. They may be called from any thread, and must not throw.
struct BuildOptions {
  /// Polled while compilers run, by the calling thread too. True stops them, and the call fails as
  /// `cancelled`.
  std::function<bool()> cancelled{};
  /// Called, one call at a time, when a compile starts or ends. A hit reports nothing.
  std::function<void(const Progress&)> progress{};
  /// Called on the thread that did the work, as it ends, and so perhaps on several at once.
  std::function<void(const TraceEvent&)> trace{};
  /// Takes what `print_output_code` and the autotuner have to say, which else goes to stderr.
  std::function<void(std::string_view text)> print{};
};

/// What a call's results were made from, as a build system must know it. The paths are absolute.
struct BuildInputs {
  /// Every file that was read, with the sources, the project file and the compilers' programs.
  std::set<std::string> files;
  /// The paths in the user's folders where a header or a library was looked for in vain.
  std::set<std::string> missing;
  /// False if a result could not be cached, and so may rest on more than these.
  bool is_complete = true;
};

/// A plugin, and the toolchain that it found.
struct PluginInfo {
  std::string name;
  std::string target;
  std::filesystem::path file;
  bool accepts_opt_level = false;
  std::vector<std::string> extensions;
  std::vector<std::string> emits;
  std::string sample;  ///< A source that it can compile, given the macro SAMPLE_VALUE.
  bool available = false;
  std::string reason;  ///< Why it is not available.
  std::string toolchain;
  std::vector<std::string> archs;
};

/// The answer of Context::plugins.
struct PluginList {
  std::vector<PluginInfo> plugins;
  std::vector<Warning> warnings;
};

/// The answer of Context::settings.
struct SettingList {
  std::map<std::string, Setting> settings;
  std::vector<Warning> warnings;
};

/// The entry point of the library. It is safe from several threads and across fork. Each call reads
/// the environment and the working directory anew, and throws Error on failure.
class Context {
 public:
  explicit Context(ContextOptions options = {});

  /// Returns the binaries, compiling only what the cache lacks. Throws BuildError.
  Result build(const Request& request, const BuildOptions& options = {}) const;
  /// The same for several requests, whose compiles run in parallel.
  Result build(std::span<const Request> requests, const BuildOptions& options = {}) const;
  /// The same, and adds what the results were made from to `inputs`.
  Result build(std::span<const Request> requests, const BuildOptions& options,
               BuildInputs& inputs) const;
  /// Says what `build` would compile and why. Compiles nothing and returns no binaries.
  Result explain(std::span<const Request> requests) const;

  /// The optimisation level in force, "O0" to "O3". A given `level` wins.
  std::string opt_level(std::string_view level = {}) const;
  /// The target's archs in force, in canonical form. Given `archs` win.
  std::vector<std::string> arch(std::string_view target, std::string_view archs = {}) const;
  /// The archs of the target's visible devices.
  std::vector<std::string> devices(std::string_view target) const;
  /// The targets that a request would be built for.
  std::vector<std::string> targets(const Request& request) const;
  /// Every setting, with the value and origin that it has for a request. Without `probe`, archs
  /// are as they were given.
  SettingList settings(const Request& request = {}, bool probe = true) const;
  /// Every plugin, by target and then priority. Without `find_toolchains`, only what each declares.
  PluginList plugins(bool find_toolchains = true) const;

 private:
  friend class Session;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hawk
