#include "hawk/context.hpp"

#include <array>

#include "build/choose.hpp"
#include "build/pipeline.hpp"
#include "settings/ignored.hpp"
#include "shortcut/recent.hpp"

namespace hawk {
namespace {

Value to_value(const Row& row, const Strings& items) {
  if (row.is_list()) return items;
  if (items.empty()) return "";
  return row.censor ? row.censor(items.front()) : items.front();
}

Setting to_setting(const Resolved& resolved) {
  const Row& row = *resolved.row;
  // A plugin's rows choose the units and the compiler, and enter the key in that form.
  const bool steers = !row.plugins.empty() || row.steers || row.is_macro;
  return {to_value(row, resolved.items),
          resolved.from,
          resolved.where,
          std::string(to_string(row.type)),
          to_value(row, row.default_value.empty() ? Strings{} : Strings{row.default_value}),
          row.choices,
          row.effect != Effect::none || steers,
          row.help};
}

PluginInfo describe(const Plugin& plugin) {
  PluginInfo info;
  info.name = plugin.name;
  info.target = plugin.target;
  info.file = plugin.file;
  info.accepts_opt_level = plugin.accepts_opt_level;
  info.extensions = plugin.extensions;
  for (const auto& output : plugin.outputs) info.emits.push_back(output.emit);
  if (plugin.api.sample) info.sample = plugin.api.sample;
  return info;
}

void add_toolchain(PluginInfo& info, const Setup& setup, const Plugin& plugin) {
  try {
    const Toolchain& toolchain = find_toolchain(setup, plugin);
    info.available = true;
    info.toolchain = toolchain.version;
    info.archs = toolchain.archs;
  } catch (const Error& error) {
    info.reason = error.what();
  }
}

}  // namespace

std::string_view version() {
  return HAWK_VERSION;
}

std::string_view to_string(ErrorKind kind) {
  constexpr std::array names = {"compile", "timeout",   "check",     "usage",  "setting",
                                "input",   "toolchain", "cancelled", "runtime"};
  return names.at(static_cast<std::size_t>(kind));
}

Context::Context(ContextOptions options) : state_(std::make_shared<State>(std::move(options))) {}

Result Context::build(const Request& request, const BuildOptions& options) const {
  return build(std::span(&request, 1), options);
}

Result Context::build(std::span<const Request> requests, const BuildOptions& options) const {
  if (requests.size() == 1 && !options.trace) {
    if (const Recent* recent =
            find_recent(state_->question(requests.front()), *Environment::current())) {
      return recent->result;
    }
  }
  Session session(*this, options);
  return run_pipeline(session, requests, Goal::build);
}

Result Context::explain(std::span<const Request> requests) const {
  Session session(*this);
  return run_pipeline(session, requests, Goal::explain);
}

std::string Context::opt_level(std::string_view level) const {
  Session session(*this);
  return Setup(session, {.settings = {{"opt_level", std::string(level)}}})
      .settings.text("opt_level");
}

std::vector<std::string> Context::arch(std::string_view target, std::string_view archs) const {
  Session session(*this);
  speaker_for(Setup(session, {}), target);  // Refuses an unknown target as such.
  const Setup setup(session, {.settings = {{std::string(target) + ".arch", std::string(archs)}}});
  return choose_archs(setup, speaker_for(setup, target)).items;
}

std::vector<std::string> Context::devices(std::string_view target) const {
  Session session(*this);
  const Setup setup(session, {});
  return probe_devices(setup, speaker_for(setup, target));
}

std::vector<std::string> Context::targets(const Request& request) const {
  Session session(*this);
  return choose_targets(Setup(session, request).plugins, request);
}

SettingList Context::settings(const Request& request, bool probe) const {
  Session session(*this);
  const Setup setup(session, request);
  SettingList list;
  for (const auto& [name, resolved] : setup.settings.all) {
    list.settings.emplace(name, to_setting(resolved));
  }
  for (const auto& target : probe ? setup.plugins.targets() : Strings()) {
    list.settings[target + ".arch"] = to_setting(choose_archs(setup, speaker_for(setup, target)));
  }
  if (auto& dir = list.settings.at("cache.dir"); dir.from == Origin::built_in) {
    dir.value = default_cache_dir(session.environment);
  }
  if (auto& jobs = list.settings.at("jobs"); jobs.from == Origin::built_in)
    jobs.value = setup.jobs();
  list.warnings = session.warnings.all();
  drop_ignored(list.warnings, session.options, {&request, 1});
  return list;
}

PluginList Context::plugins(bool find_toolchains) const {
  Session session(*this);
  const Setup setup(session, {});
  PluginList list;
  for (const auto& plugin : setup.plugins.plugins) {
    list.plugins.push_back(describe(plugin));
    if (find_toolchains) add_toolchain(list.plugins.back(), setup, plugin);
  }
  list.warnings = session.warnings.all();
  drop_ignored(list.warnings, session.options);
  return list;
}

}  // namespace hawk
