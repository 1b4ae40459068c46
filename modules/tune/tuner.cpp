// Decides whether to search, and what a search is stored by.
#include "modules/tune/tuner.hpp"

#include <algorithm>

#include "build/pipeline.hpp"
#include "modules/kernel/portable.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/runtime/function.hpp"
#include "modules/tune/contest.hpp"
#include "modules/tune/upgrade.hpp"
#include "modules/tune/workload.hpp"
#include "settings/ignored.hpp"
#include "util/machine.hpp"
#include "util/parallel.hpp"

namespace hawk {
namespace tuning {
namespace {

void check_allowed(const ResolvedSettings& settings) {
  if (settings.text("disallow_autotuning") != "true") return;
  throw Error(ErrorKind::setting,
              settings.describe("disallow_autotuning") +
                  " forbids a search; give a config, or set use_default_config");
}

std::string cpu_identity() {
  // The first release did not see version 1 control groups, and its keys must stay.
  std::string identity = std::to_string(threads_for(usable_cores(false)));
  Strings fields = {"model name", "cpu family", "model", "CPU implementer", "CPU part"};
  for (const auto& line : split(read_start("/proc/cpuinfo"), "\n")) {
    if (std::erase(fields, trim(line.substr(0, line.find(':')))) > 0) identity += line;
  }
  return identity;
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
    const Setup setup(session_, request_);
    is_portable_ = is_portable(setup, read_sources(session_, request_));
    is_command() ? choose_target_for_command() : choose_target_for_call(setup);
    if (setup.settings.text("static_shapes") == "true" && !is_command()) fix_sizes();
    if (is_portable_ && is_forced(setup) && setup.settings.at("tunables").items.empty()) {
      request_.settings["tunables"] =
          target() == "host" ? "unroll=1,2,4,8" : "block_size=256,64,128,512,1024";
    }
    const auto all_macros = join(setup.settings.at("tunables").items, " ") +
                            join(setup.settings.at("config").items, " ");
    if (holds(all_macros, "warp_specialize") &&
        !std::ranges::all_of(device_archs(), can_specialize_warps)) {
      request_.settings["allow_warp_specialize"] = false;
    }
  }

  Tuned run(std::string* summary_text) {
    const Setup setup(session_, request_);
    const Space space(setup.settings, is_portable_);
    Log log(setup, artifact_name(request_));
    Tuned tuned = choose(setup, space, log);
    if (summary_text || !tuned.trials.empty()) {
      const auto text = summary(tuned, tuned.trials.empty() ? Config() : space.default_config());
      summary_text ? void(*summary_text = text) : log.say(Log::info, "done\n" + text);
    }
    for (auto& warning : session_.warnings.all()) {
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
  static bool is_forced(const Setup& setup) {
    return setup.settings.text("force_autotune") == "true" &&
           setup.settings.text("use_default_config") != "true";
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

  void choose_target_for_call(const Setup& setup) {
    device_ = runtime::device_of(workload_.arguments);
    if (workload_.launch)
      device_ =
          workload_.launch(Space(setup.settings, is_portable_).chosen()).device.value_or(device_);
    request_.targets = {runtime::target_name(device_.target)};
    request_.settings[target() + ".emit"] =
        std::array{"shared", "fatbin", "codeobject"}.at(device_.target);
  }

  void fix_sizes() {
    Strings sizes;
    for (const Argument& argument : workload_.arguments) {
      const auto* array = std::get_if<Array>(&argument);
      sizes.push_back(std::to_string(array ? array->shape.count() : 1));
    }
    // Among the project's lines, it adds up with the defines of every layer.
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

  // What a build of the default config would be, or would have been with that plugin version.
  Entry explain_default(const Space& space, std::optional<std::string> plugin_version = {}) const {
    auto request = with_config(request_, space.default_config());
    request.settings.erase("cache_remote_mode");
    request.settings["cache.remote_mode"] = "off";
    Session session(context_);
    session.plugin_version = std::move(plugin_version);
    return run_pipeline(session, {&request, 1}, Goal::explain)
        .artifacts.front()
        .entries.at(target());
  }

  // The default config's key stands for the sources, the toolchain and the settings that count.
  Digest key_of(const Setup& setup, const Space& space, const Entry& of_default) const {
    Sha256 key;
    key.add_field(of_default.key);
    key.add_field(space.identity())
        .add_field(workload_.kernel)
        .add_field(join(workload_.command, "\n"));
    key.add_field(setup.settings.text("autotune_tolerance"));
    // A plain kernel is told its sizes by integers.
    key.add_field(shapes_of(workload_.arguments, !is_portable_))
        .add_field(join(device_archs(), " "));
    const bool is_on_host = target() == "host" || is_command();
    return key
        .add_field(is_on_host ? cpu_identity()
                              : runtime::Driver::of(device_.target).name(device_.index))
        .finish();
  }

  Tuned build(const Config& config, const char* origin) const {
    return {config, origin, {}, context_.build(with_config(request_, config), session_.hooks)};
  }

  // Empty if a changed header or a new budget keeps it from being built.
  std::optional<Tuned> rebuild(const Remembered& winner) const try {
    return build(winner.trial.config, "stored");
  } catch (const BuildError& error) {
    if (error.kind() != ErrorKind::compile && error.kind() != ErrorKind::check) throw;
    return std::nullopt;
  }

  // The winner under the latest earlier version of the plugin that has one. A new version may
  // make other bytes of the same source, so the config is taken over whatever its binary is now.
  std::optional<Tuned> inherit(const Setup& setup, const Space& space,
                               const std::string& plugin_name, Findings& findings) const {
    const auto plugin = std::ranges::find(setup.plugins.plugins, plugin_name, &Plugin::name);
    if (plugin == setup.plugins.plugins.end()) return std::nullopt;
    std::optional<Tuned> stored;
    const auto take_over = [&](const Remembered& winner) {
      stored = rebuild(winner);
      if (stored) findings.set_winner({winner.trial, binary_digest(stored->result)});
      return stored.has_value();
    };
    for (const auto& version : earlier_versions(plugin->api.version)) {
      Findings earlier(setup, key_of(setup, space, explain_default(space, version)));
      if (earlier.find_winner(take_over)) break;
    }
    return stored;
  }

  Tuned choose(const Setup& setup, const Space& space, Log& log) const {
    const bool is_given = space.is_given();
    if (space.tunables().empty() || setup.settings.text("use_default_config") == "true" ||
        (is_given && !is_forced(setup))) {
      return build(space.chosen(), is_given ? "given" : "default");
    }
    const Entry of_default = explain_default(space);
    Findings findings(setup, key_of(setup, space, of_default));
    bool has_winner = false;
    const auto recall = [&] {
      std::optional<Tuned> stored;
      // A changed header may have made the winner another kernel.
      const auto holds = [&](const Remembered& winner) {
        stored = rebuild(winner);
        if (stored && !is_digest_of(winner.binary, stored->result)) stored.reset();
        return stored.has_value();
      };
      if (!is_forced(setup)) has_winner = findings.find_winner(holds);
      return stored;
    };
    if (auto stored = recall()) return std::move(*stored);
    if (!has_winner && !is_forced(setup)) {
      if (auto stored = inherit(setup, space, of_default.plugin, findings))
        return std::move(*stored);
    }
    check_allowed(setup.settings);
    const auto lock = findings.lock();
    Tier::Lease lease;
    do {
      lease = findings.lease();
      // Whoever went before may have found it.
      if (auto stored = recall()) return std::move(*stored);
    } while (lease.state != Tier::Lease::granted);

    const auto runner =
        is_command() ? command_runner(setup, workload_) : call_runner(setup, workload_, device_);
    auto trials = Contest(context_, setup, request_, *runner, findings, log).run(space);
    auto tuned = build(trials.front().config, "search");
    findings.set_winner({trials.front(), binary_digest(tuned.result)});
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
  Session session(context);
  tuning::check_allowed(Setup(session, request).settings);
}

}  // namespace hawk
