// Decides whether to search, and computes the key under which a search is stored.
#include "modules/tune/tuner.hpp"

#include <algorithm>

#include "hawk/ext.hpp"
#include "modules/kernel/portable.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/runtime/function.hpp"
#include "modules/tune/tuning_run.hpp"
#include "modules/tune/upgrade.hpp"
#include "modules/tune/workload.hpp"
#include "util/machine.hpp"
#include "util/parallel.hpp"

namespace hawk {
namespace tuning {
namespace {

void check_allowed(const ResolvedSettings& settings) {
  if (!settings.is_on("disallow_autotuning")) return;
  throw Error(ErrorKind::setting,
              settings.describe("disallow_autotuning") +
                  " forbids a search; give a config, or set use_default_config");
}

std::string cpu_identity() {
  // Ignore cgroup v1 limits, as existing keys do, so that stored results stay valid.
  return std::to_string(threads_for(usable_cores(false))) +
         join(cpu_lines({"model name", "cpu family", "model", "CPU implementer", "CPU part"}), "");
}

bool can_specialize_warps(const std::string& arch) {
  const auto nvidia = gpu::CudaArch::from_name(arch);
  return nvidia && nvidia->major() >= 9;
}

class Tuner {
 public:
  Tuner(const Context& context, Request request, const Workload& workload,
        const BuildOptions& options)
      : context_(context),
        request_(std::move(request)),
        workload_(workload),
        session_(context, options) {
    const auto resolved = session_.resolve(request_);
    const ResolvedSettings& settings = resolved.settings;
    is_portable_ =
        kernel::is_portable(resolved, read_sources(session_.context_for(resolved), request_));
    if (is_command()) {
      choose_target_for_command();
    } else {
      choose_target_for_call(settings);
    }
    if (settings.is_on("static_shapes") && !is_command()) fix_sizes();
    if (is_portable_ && is_forced(settings) && settings.at("tunables").items.empty()) {
      request_.settings["tunables"] =
          target() == "host" ? "unroll=1,2,4,8" : "block_size=256,64,128,512,1024";
    }
    const auto all_macros =
        join(settings.at("tunables").items, " ") + join(settings.at("config").items, " ");
    if (holds(all_macros, "warp_specialize") &&
        !std::ranges::all_of(device_archs(), can_specialize_warps)) {
      request_.settings["allow_warp_specialize"] = false;
    }
  }

  Tuned run(std::string* summary_text) {
    const auto request = session_.resolve(request_);
    const auto resolved = session_.context_for(request);
    const Space space(request.settings, is_portable_);
    Log log(resolved, artifact_name(request_));
    Tuned tuned = choose(resolved, space, log);
    if (summary_text || !tuned.trials.empty()) {
      const auto text = summary(tuned, tuned.trials.empty() ? Config() : space.default_config());
      if (summary_text) {
        *summary_text = text;
      } else {
        log.say(Log::info, "done\n" + text);
      }
    }
    for (auto& warning : session_.diagnostics.warnings.all()) {
      auto& known = tuned.result.warnings;
      if (std::ranges::count(known, warning.message, &Warning::message) == 0)
        known.push_back(std::move(warning));
    }
    drop_ignored(tuned.result.warnings, session_.options, {&request_, 1});
    return tuned;
  }

 private:
  bool is_command() const { return !workload_.command.empty(); }
  const std::string& target() const { return request_.targets.front(); }
  static bool is_forced(const ResolvedSettings& settings) {
    return settings.is_on("force_autotune") && !settings.is_on("use_default_config");
  }

  void choose_target_for_command() {
    if (!holds(join(workload_.command, " "), "{}")) {
      throw Error(ErrorKind::usage,
                  "the command must hold {}, which stands for the candidate's binary");
    }
    request_.targets = context_.targets(request_);
    if (request_.targets.size() == 1) return;
    throw Error(ErrorKind::usage, "this kernel is for " + join(request_.targets, " and ") +
                                      ", so say which target to tune");
  }

  void choose_target_for_call(const ResolvedSettings& settings) {
    device_ = runtime::device_of(workload_.arguments);
    if (workload_.launch)
      device_ = workload_.launch(Space(settings, is_portable_).chosen()).device.value_or(device_);
    request_.targets = {runtime::target_name(device_.target)};
    request_.settings[target() + ".emit"] = runtime::loadable_outputs(device_.target).front();
  }

  void fix_sizes() {
    Strings sizes;
    for (const Argument& argument : workload_.arguments) {
      const auto* array = std::get_if<Array>(&argument);
      sizes.push_back(std::to_string(array ? array->shape.count() : 1));
    }
    // As a project setting, this define is merged with the defines of every other layer.
    request_.project_settings.push_back(
        {"defines", Strings{"HAWK_SIZES=" + join(sizes, ",")}, "static_shapes"});
  }

  Strings device_archs() const {
    if (target() == "host") return {"host"};
    if (!is_command())
      return {gpu::arch_name(runtime::Driver::of(device_.target).arch(device_.index))};
    const auto visible = context_.devices(target());
    return visible.empty()
               ? context_.settings(request_).settings.at(target() + ".arch").value.items()
               : visible;
  }

  // Explains a build of the default config, optionally as if the plugin had `plugin_version`.
  Entry explain_default(const RequestContext& resolved, const Space& space,
                        std::optional<std::string> plugin_version = {}) const {
    auto request = with_config(request_, space.default_config());
    request.settings.erase("cache_remote_mode");
    request.settings["cache.remote_mode"] = "off";
    Session session(context_);
    const auto result =
        run_pipeline(session, {&request, 1},
                     {.goal = Goal::explain, .plugin_version = std::move(plugin_version)});
    // A later build raises the other warnings again, but finds nothing left to repair.
    for (const auto& warning : result.warnings) {
      if (warning.name == "cache-repaired") resolved.warn(warning);
    }
    return result.artifacts.front().entries.at(target());
  }

  // The default config's key covers the sources, the toolchain and the settings that affect a
  // build.
  Digest key_of(const ResolvedSettings& settings, const Space& space, const Entry& of_default,
                bool is_earlier = false) const {
    Sha256 key;
    key.add_field(of_default.key);
    if (!is_earlier && has_new_bytes(of_default)) key.add_field("revised");
    key.add_field(space.identity())
        .add_field(workload_.kernel)
        .add_field(join(workload_.command, "\n"));
    key.add_field(settings.text("autotune_tolerance"));
    // A kernel that is not portable gets its sizes as integer arguments, so they enter the key.
    key.add_field(shapes_of(workload_.arguments, !is_portable_))
        .add_field(join(device_archs(), " "));
    const bool is_on_host = target() == "host" || is_command();
    return key
        .add_field(is_on_host ? cpu_identity()
                              : runtime::Driver::of(device_.target).name(device_.index))
        .finish();
  }

  Tuned build(const Config& config, const char* origin) const {
    return {config,
            origin,
            {},
            context_.build(with_config(request_, config), session_.diagnostics.hooks)};
  }

  // Returns nullopt if the winner no longer builds, as after a header change or with a new budget.
  std::optional<Tuned> rebuild(const Remembered& winner) const try {
    return build(winner.trial.config, "stored");
  } catch (const BuildError& error) {
    if (error.kind() != ErrorKind::compile && error.kind() != ErrorKind::check) throw;
    return std::nullopt;
  }

  // Adopts the latest winner that an earlier hawk or plugin stored under another key. A new version
  // may compile the same source to different bytes, so the config is adopted even if its binary has
  // changed.
  std::optional<Tuned> inherit(const RequestContext& resolved, const Space& space,
                               const std::string& plugin_name, SearchAction& search) const {
    const auto& plugins = resolved.request.plugins.plugins;
    const auto plugin = std::ranges::find(plugins, plugin_name, &Plugin::name);
    if (plugin == plugins.end()) return std::nullopt;
    std::optional<Tuned> stored;
    Trial winner;
    const auto is_buildable = [&](const Remembered& found) {
      winner = found.trial;
      stored = rebuild(found);
      return stored.has_value();
    };
    Strings versions = earlier_versions(plugin->api.version);
    versions.insert(versions.begin(), plugin->api.version);
    for (const auto& version : versions) {
      SearchAction earlier(
          resolved,
          key_of(resolved.settings(), space, explain_default(resolved, space, version), true),
          is_buildable);
      if (earlier.find() || earlier.has_met_winner()) break;
    }
    if (stored) search.publish({winner, binary_digest(stored->result)});
    return stored;
  }

  Tuned choose(const RequestContext& resolved, const Space& space, Log& log) const {
    const ResolvedSettings& settings = resolved.settings();
    const bool is_given = space.is_given();
    if (space.tunables().empty() || settings.is_on("use_default_config") ||
        (is_given && !is_forced(settings))) {
      return build(space.chosen(), is_given ? "given" : "default");
    }
    const Entry of_default = explain_default(resolved, space);
    const Digest key = key_of(settings, space, of_default);
    std::optional<Tuned> tuned;
    // After a header change, the winning config may build a different binary from the one measured.
    const auto holds = [&](const Remembered& winner) {
      if (!is_forced(settings)) tuned = rebuild(winner);
      if (tuned && !is_digest_of(winner.binary, tuned->result)) tuned.reset();
      return tuned.has_value();
    };
    SearchAction action(resolved, key, holds, [&] {
      Tuned& found = tuned.emplace(search(resolved, key, space, log));
      return Remembered{found.trials.front(), binary_digest(found.result)};
    });
    if (!is_forced(settings) && !action.find() && !action.has_met_winner()) {
      tuned = inherit(resolved, space, of_default.plugin, action);
    }
    if (!tuned) {
      check_allowed(settings);
      resolved.actions().get_or_compute(action);
    }
    return std::move(tuned).value();  // NOLINT(*-optional-access): the action has set it.
  }

  Tuned search(const RequestContext& resolved, const Digest& key, const Space& space,
               Log& log) const {
    const auto runner = is_command() ? command_runner(resolved, workload_)
                                     : call_runner(resolved, workload_, device_);
    Journal journal(resolved.cache(), key);
    auto trials = TuningRun(context_, resolved, request_, *runner, journal, log).run(space);
    auto tuned = build(trials.front().config, "search");
    tuned.trials = std::move(trials);
    return tuned;
  }

  const Context& context_;
  Request request_;
  const Workload& workload_;
  Session session_;
  Device device_;
  bool is_portable_ = false;
};

}  // namespace

Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options, std::string* summary_text) {
  return Tuner(context, request, workload, options).run(summary_text);
}

}  // namespace tuning

Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options) {
  return tuning::tune(context, request, workload, options, nullptr);
}

void check_autotuning_disabled(const Context& context, const Request& request) {
  tuning::check_allowed(Session(context).resolve(request).settings);
}

}  // namespace hawk
