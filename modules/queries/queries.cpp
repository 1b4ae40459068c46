// The Context methods that report its settings, plugins and devices. They build nothing.
#include "modules/queries/queries.hpp"

#include <array>

namespace hawk {
namespace {

Value to_value(const SettingSpec& spec, const Strings& items) {
  if (spec.is_list()) return items;
  if (items.empty()) return "";
  return spec.redact ? spec.redact(items.front()) : items.front();
}

Setting to_setting(const Resolved& resolved) {
  const SettingSpec& spec = *resolved.spec;
  // A plugin's settings choose the units and the compiler, and enter the key in that form.
  const bool is_keyed = !spec.plugins.empty() || spec.affects_key || spec.is_macro;
  return {to_value(spec, resolved.items),
          resolved.from,
          resolved.where,
          std::string(type_name(spec.type)),
          to_value(spec, spec.default_value.empty() ? Strings{} : Strings{spec.default_value}),
          spec.choices,
          spec.effect != Effect::none || is_keyed,
          spec.help};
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

void add_toolchain(PluginInfo& info, const RequestContext& context, const Plugin& plugin) {
  try {
    const Toolchain& toolchain = find_toolchain(context, plugin);
    info.available = true;
    info.toolchain = toolchain.version;
    info.archs = toolchain.archs;
  } catch (const Error& error) {
    info.reason = error.what();
  }
}

}  // namespace

Strings read_archs(Session& session, const std::string& target, const std::string& text,
                   Evidence* evidence) {
  // Look up the target first, so that a bad one is not reported as an unknown setting.
  session.resolve({}, evidence).plugins.of_target(target);
  const Request request{.settings = {{target + ".arch", text}}};
  const auto resolved = session.resolve(request, evidence);
  return choose_archs(session.context_for(resolved, evidence), preferred_plugin(resolved, target))
      .items;
}

std::string_view type_name(SettingType type) {
  constexpr std::array names = {"text",    "boolean", "integer",         "path", "program", "list",
                                "choice",  "choice",  "seconds",         "size", "paths",   "flags",
                                "defines", "archs",   "versioned paths", "words"};
  return names.at(static_cast<std::size_t>(type));
}

std::string Context::opt_level(std::string_view level) const {
  const Request request{.settings = {{"opt_level", std::string(level)}}};
  return Session(*this).resolve(request).settings.text("opt_level");
}

std::vector<std::string> Context::arch(std::string_view target, std::string_view archs) const {
  Session session(*this);
  return read_archs(session, std::string(target), std::string(archs));
}

std::vector<std::string> Context::devices(std::string_view target) const {
  Session session(*this);
  const auto resolved = session.resolve({});
  return probe_devices(session.context_for(resolved), preferred_plugin(resolved, target));
}

std::vector<std::string> Context::targets(const Request& request) const {
  return choose_targets(Session(*this).resolve(request).plugins, request);
}

SettingList Context::settings(const Request& request, bool probe) const {
  Session session(*this);
  const auto resolved = session.resolve(request);
  SettingList list;
  for (const auto& [name, setting] : resolved.settings.all)
    list.settings.emplace(name, to_setting(setting));
  for (const auto& target : probe ? resolved.plugins.targets() : Strings()) {
    list.settings[target + ".arch"] =
        to_setting(choose_archs(session.context_for(resolved), preferred_plugin(resolved, target)));
  }
  if (auto& dir = list.settings.at("cache.dir"); dir.from == Origin::built_in) {
    dir.value = default_cache_dir(session.system);
  }
  if (auto& jobs = list.settings.at("jobs"); jobs.from == Origin::built_in)
    jobs.value = resolved.jobs();
  list.warnings = session.warnings({&request, 1});
  return list;
}

PluginList Context::plugins(bool find_toolchains) const {
  Session session(*this);
  const auto resolved = session.resolve({});
  PluginList list;
  for (const auto& plugin : resolved.plugins.plugins) {
    list.plugins.push_back(describe(plugin));
    if (find_toolchains) add_toolchain(list.plugins.back(), session.context_for(resolved), plugin);
  }
  list.warnings = session.warnings();
  return list;
}

}  // namespace hawk
