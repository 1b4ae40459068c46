#include "core/pipeline/session.hpp"

#include "core/pipeline/module.hpp"
#include "core/plugin/loader.hpp"
#include "core/settings/ignored.hpp"
#include "exec/installation.hpp"
#include "util/format.hpp"

namespace hawk::inline core::inline pipeline {
namespace {

std::atomic<std::uint64_t> contexts_made = 0;

// These are resolved before the plugins are loaded, when the table is not yet complete.
const SettingsTable* core_settings_starting_with(std::string_view prefix) {
  auto* table = new SettingsTable;
  for (const auto& each : core_settings()) {
    if (each.first.starts_with(prefix)) table->insert(each);
  }
  return table;
}

void check_warning_names(const ResolvedSettings& settings, const PluginSet& plugins) {
  for (const auto& name : settings.at("ignore_warnings").items) {
    auto known = split(
        "cache-relocated cache-repaired cache-too-small cache-unavailable "
        "opt-level-ignored plugin-skipped uncacheable unknown-table",
        " ");
    for (const Module* module : modules()) {
      for (const auto& each : split(module->warnings, " ")) known.push_back(each);
    }
    const auto is_its_own = [&](const Plugin& plugin) {
      return name.starts_with(replace_all(plugin.name, "_", "-") + "-");
    };
    if (contains(known, name) || std::ranges::any_of(plugins.plugins, is_its_own)) continue;
    std::ranges::sort(known);
    throw Error(ErrorKind::setting, format_text("{}: there is no warning {}; did you mean {}?",
                                                settings.describe("ignore_warnings"), quote(name),
                                                quote(nearest(name, known))));
  }
}

}  // namespace

const SettingsTable& builtin_settings() {
  static const auto* const table = [] {
    auto* all = new SettingsTable(core_settings());
    for (const Module* module : modules()) {
      if (!module->settings) continue;
      for (const auto& spec : module->settings()) all->emplace(spec.name, spec);
    }
    return all;
  }();
  return *table;
}

const PluginSet& Services::plugins(const Strings& plugin_path, const SystemView& system,
                                   const Diagnostics& diagnostics) {
  const std::lock_guard lock(mutex_);
  if (!plugin_sets_.contains(plugin_path)) {
    const Span span(diagnostics, "load the plugins");
    plugin_sets_.emplace(plugin_path, load_plugins(plugin_path, builtin_settings(), system));
  }
  const PluginSet& set = plugin_sets_.at(plugin_path);
  system.note_all(set.evidence);
  return set;
}

LocalCache& Storage::cache(const ResolvedSettings& settings, bool may_write) {
  const auto &dir = settings.text("cache.dir"), &mode = settings.text("cache.mode");
  const Strings id = {dir, mode, settings.text("cache.max_size")};
  const std::lock_guard lock(mutex_);
  if (const auto found = caches_.find(id); found != caches_.end()) return found->second;
  return caches_
      .try_emplace(id, mode == "off" ? CacheLocation{} : locate_cache(dir, system_),
                   mode == "on" && may_write ? CacheMode::on : CacheMode::read_only,
                   settings.bytes("cache.max_size"), memo_, diagnostics_,
                   first_hook(&Module::trim_files))
      .first->second;
}

ActionCache& Storage::actions(const ResolvedSettings& settings) {
  Strings id;
  for (const auto& [name, setting] : settings.all) {
    if (name.starts_with("cache.")) id.push_back(settings.text(name));
  }
  LocalCache& local = cache(settings);
  const std::lock_guard lock(mutex_);
  if (const auto found = action_caches_.find(id); found != action_caches_.end())
    return found->second;
  // The settings are copied, because the request that brought them may end before the call does.
  auto open_tiers = [this, settings, &local] {
    ActionCache::Tiers tiers;
    for (const Module* module : modules()) {
      auto tier = module->open_tier ? module->open_tier(settings, local, diagnostics_) : nullptr;
      if (tier) tiers.push_back(std::move(tier));
    }
    return tiers;
  };
  return action_caches_.try_emplace(id, local, std::move(open_tiers), system_, diagnostics_)
      .first->second;
}

void RequestContext::warn(const Warning& warning) const {
  if (contains(settings().at("ignore_warnings").items, warning.name)) return;
  system.note_warning(warning);
  diagnostics.warnings.add(warning);
}

}  // namespace hawk::inline core::inline pipeline

namespace hawk {

Context::State::State(ContextOptions its_options)
    : options(std::move(its_options)), serial_number(++contexts_made) {}

Session::Session(const Context& its_context, BuildOptions hooks)
    : context(its_context),
      options(context.state_->options),
      context_number(context.state_->serial_number),
      services(context.state_->services.get()),
      diagnostics{std::move(hooks)} {
  reserve_standard_streams();
}

ResolvedRequest Session::resolve(const Request& request, Evidence* evidence) {
  static const auto* const first = core_settings_starting_with("plugin_path");
  const SystemView view = system.recording_to(evidence);
  const Layers layers{options, request, view};
  const auto plugin_path = hawk::resolve(*first, layers, nullptr).at("plugin_path").items;
  const PluginSet& plugins = services.plugins(plugin_path, view, diagnostics);
  const auto raise = [&](const std::vector<Warning>& raised) {
    for (const auto& warning : raised) {
      view.note_warning(warning);
      diagnostics.warnings.add(warning);
    }
  };
  raise(plugins.warnings);
  // This comes before the settings, where the plugins' own would be reported as unknown.
  if (plugins.plugins.empty() && !request.sources.empty()) {
    throw Error(ErrorKind::toolchain, format_text("hawk has no plugins in {}; install all of it",
                                                  quote(home() + "/plugins")));
  }

  std::vector<Warning> of_settings;
  ResolvedRequest resolved{plugins,
                           hawk::resolve(plugins.table, layers, &of_settings),
                           project_folder(options, view.cwd()),
                           options.use_environment,
                           {request.headers.begin(), request.headers.end()}};
  raise(of_settings);
  check_warning_names(resolved.settings, plugins);
  for (const auto& item : resolved.settings.at("immutable_include_dirs").items) {
    const auto equals = item.rfind('=');
    const auto folder = item.substr(0, equals);
    resolved.versions.emplace(folder, item.substr(equals + 1));
    add_unique(resolved.settings.all.at("include_dirs").items, folder);
  }
  return resolved;
}

RequestContext Session::context_for(const ResolvedRequest& request, Evidence* evidence) {
  return {request, system.recording_to(evidence), diagnostics, services, storage, toolchains_};
}

LocalCache& Session::cache(const Request& request, bool may_write) {
  static const auto* const table = core_settings_starting_with("cache.");
  return storage.cache(hawk::resolve(*table, {options, request, system}, nullptr), may_write);
}

std::vector<Warning> Session::warnings(std::span<const Request> requests) const {
  auto all = diagnostics.warnings.all();
  drop_ignored(all, options, requests);
  return all;
}

}  // namespace hawk
